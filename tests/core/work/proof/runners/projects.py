"""One tiny project for each runner, all to one plan.

`cart` has a test that passes, one that fails, one that is skipped, and one that starts the runner itself on a
failing test. `other` has one that passes and leaves a mark. The product's file holds the number 2 once.
"""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Project:
    check: str
    """Indirect, and set to stop at the first failure where the runner can."""
    files: dict[str, str]
    product: str
    cart: str
    titles: tuple[str, ...]
    """Of the test that passes."""
    id: str
    lacking: dict[str, str]
    """A test file that needs a name which the product does not have."""


PYTHON_CART = """\
import subprocess, sys, unittest
import shop

class Cart(unittest.TestCase):
    def test_breaks(self):
        self.assertEqual(shop.total(), 41)

    def test_adds(self):
        self.assertEqual(shop.total(), 2)

    @unittest.skip("later")
    def test_waits(self):
        pass

    def test_nests(self):
        inner = subprocess.run([sys.executable, "-m", "RUNNER", "inner.py"], capture_output=True)
        self.assertEqual(inner.returncode, 1)
"""
PYTHON_ONE = "import unittest\n{}\nclass One(unittest.TestCase):\n    def test_{}(self):\n        {}\n"


def python(runner, check, id):
    files = {
        "src/shop.py": "def total():\n    return 2\n",
        "tests/__init__.py": "",
        "tests/test_cart.py": PYTHON_CART.replace("RUNNER", runner),
        "tests/test_other.py": PYTHON_ONE.format("", "marks", "open('mark', 'w').close()"),
        "inner.py": PYTHON_ONE.format("", "inner", "self.fail()"),
        "Makefile": f"test:\n\tPYTHONPATH=src {check}\n",
    }
    lacking = {"tests/test_new.py": PYTHON_ONE.format("from shop import tax", "tax", "tax()")}
    return Project("make test", files, "src/shop.py", "tests/test_cart.py", ("Cart", "test_adds"), id, lacking)


NODE_CART = """\
describe("cart", () => {
  it("breaks", () => { assert.strictEqual(shop.total(), 41) });
  it("adds (a + b)", () => { assert.strictEqual(shop.total(), 2) });
  it.skip("waits", () => {});
  it("nests", () => {
    const { NODE_TEST_CONTEXT, ...env } = process.env;
    assert.strictEqual(child.spawnSync("node", ["--test", "inner.cjs"], { env }).status, 1);
  });
});
"""


def node(script, head="", is_module=False):
    names = {"assert": "assert", "child": "child_process", "fs": "fs", "shop": "../shop.js"}
    form = 'import * as {} from "{}";\n' if is_module else 'const {} = require("{}");\n'
    head += "".join(form.format(*each) for each in names.items())
    files = {
        "package.json": json.dumps({"scripts": {"test": script}, "type": "module" if is_module else "commonjs"}),
        "shop.js": "export const total = () => 2;" if is_module else "exports.total = () => 2;",
        "test/cart.test.js": head + NODE_CART,
        "test/other.test.js": head + 'it("marks", () => { fs.writeFileSync("mark", "") });',
        "inner.cjs": 'require("node:test")("inner", () => { throw new Error() });',
    }
    lacking = {"test/new.test.js": head + form.format("tax", "../tax.js") + 'it("tax", () => { tax.rate() });'}
    titles, id = ("cart", "adds (a + b)"), "test/cart.test.js > cart > adds (a + b)"
    return Project("npm test", files, "shop.js", "test/cart.test.js", titles, id, lacking)


GO_CART = """\
package shop

import ("os/exec"; "testing")

func TestBreaks(t *testing.T) { if Total() != 41 { t.Fatal("wanted 41") } }
func TestAdds(t *testing.T) { if Total() != 2 { t.Fail() } }
func TestWaits(t *testing.T) { t.Skip() }
func TestNests(t *testing.T) { if exec.Command("go", "test", "./testdata").Run() == nil { t.Fail() } }
"""
GO_ONE = 'package {}\nimport ({}"testing")\nfunc Test{}(t *testing.T) {{ {} }}\n'
GO = Project(
    "make test",
    {
        "Makefile": "test:\n\tgo test -failfast -vet off -count 1 ./...\n",
        "go.mod": "module example.test/shop\n\ngo 1.20\n",
        "shop.go": "package shop\n\nfunc Total() int { return 2 }\n",
        "cart_test.go": GO_CART,
        "other/other_test.go": GO_ONE.format("other", '"os"; ', "Marks", 'os.WriteFile("../mark", nil, 0o600)'),
        "testdata/inner_test.go": GO_ONE.format("inner", "", "Inner", "t.Fail()"),
    },
    *("shop.go", "cart_test.go", ("TestAdds",), "example.test/shop.TestAdds"),
    {"tax/new_test.go": GO_ONE.format("tax", '"example.test/shop"; ', "Tax", "shop.Tax()")},
)

RUST_CART = """\
mod sums {
    #[test] fn breaks() { assert_eq!(crate::total(), 41); }
    #[test] fn adds() { assert_eq!(crate::total(), 2); }
    #[test] #[ignore] fn waits() {}
    #[test] fn nests() {
        let inner = std::process::Command::new("cargo").args(["test", "--offline"]).current_dir("inner").output();
        assert!(String::from_utf8_lossy(&inner.unwrap().stdout).contains("inner ... FAILED"));
    }
}
"""
MANIFEST = '[package]\nname = "{}"\nversion = "0.1.0"\nedition = "2021"\n[lib]\ndoctest = false\n[workspace]\n'
CARGO = Project(
    "cargo test --offline -q",
    {
        "Cargo.toml": MANIFEST.format("shop"),
        "src/lib.rs": "pub fn total() -> i64 { 2 }\n#[cfg(test)]\nmod cart;\n",
        "src/cart.rs": RUST_CART,
        "tests/other.rs": '#[test] fn marks() { std::fs::write("mark", "").unwrap(); }\n',
        "inner/Cargo.toml": MANIFEST.format("inner"),
        "inner/src/lib.rs": "#[test] fn inner() { panic!() }\n",
    },
    *("src/lib.rs", "src/cart.rs", ("sums", "adds"), "src/lib.rs::cart::sums::adds"),
    {"tests/new.rs": "#[test] fn tax() { shop::tax(); }\n"},
)

PROJECTS = {
    "pytest": python("pytest", "python3 -m pytest -qx", "tests/test_cart.py::Cart::test_adds"),
    "unittest": python("unittest", "python3 -m unittest -f", "tests.test_cart.Cart.test_adds"),
    "jest": node("NODE_OPTIONS=--no-deprecation jest --bail -i"),
    "vitest": node("vitest run --globals --bail 1", is_module=True),
    "mocha": node("mocha --bail --reporter dot --timeout 60000"),
    "node:test": node(
        "node --test --test-reporter=spec test/*.test.js", 'const { describe, it } = require("node:test");\n'
    ),
    "go": GO,
    "cargo": CARGO,
}
