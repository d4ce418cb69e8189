"""What holds whatever the runner is, and each runner's own corners."""

import json

import pytest

from core.work.proof.runners.check_runs import run
from tests.core.work.proof.runners.conftest import write
from tests.core.work.proof.runners.projects import MANIFEST

PYTEST = "python3 -m pytest -q"
ONE = {"test_one.py": "def test_passes(): pass\ndef test_fails(): assert 0\n"}


def told(result):
    return {case.id: case.status + (", lacks a name" if case.lacks_a_name else "") for case in result.cases}


async def test_a_check_with_no_runner_runs_as_it_would_alone(new_site):
    files = {"lib/sitecustomize.py": "print('their own')", "first.cjs": "console.log('their preload')"}
    site = new_site(files, PYTHONPATH="lib", NODE_OPTIONS="--require ./first.cjs")
    check = "python3 -c 'import unittest' # note\nnode -e 0; command -v poetry; echo \"it's\"; exit 3"

    result, alone = await run(site, check), await site.run(check)

    assert (result.outcome.code, result.cases, result.is_whole) == (3, (), True)
    assert result.outcome.output.replace(str(site.home), "").count("their") == 2
    assert result.outcome.output.splitlines()[:2] == alone.output.splitlines()[:2] == ["their own", "their preload"]


@pytest.mark.parametrize(
    ("check", "ids", "is_whole"),
    [
        (f"cd sub && {PYTEST} -n 2", ["sub/test_one.py::test_fails"], True),
        (f"(cd sub && PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTEST})", ["sub/test_one.py::test_fails"], True),
        (f"{PYTEST}; {PYTEST}", ["sub/test_one.py::test_fails", "sub/test_one.py::test_fails (#2)"], True),
        (f"{PYTEST} && npm test", ["sub/test_one.py::test_fails"], False),
        ("env -u PYTHONPATH PATH=${PATH#*:} pytest", [], True),
    ],
)
async def test_however_the_runner_is_started_ids_are_from_the_root_and_unique(new_site, check, ids, is_whole):
    result = await run(new_site({"sub/test_one.py": ONE["test_one.py"]}), check)

    assert ([case.id for case in result.failed], result.is_whole) == (ids, is_whole)
    assert result.outcome.code == 1 and "1 failed, 1 passed" in result.outcome.output


async def test_pytests_kinds_of_result(new_site):
    conftest = """
import pytest
from _pytest.runner import runtestprotocol

def pytest_runtest_protocol(item):
    if item.name == "test_flaky":
        first = runtestprotocol(item, log=False)[1]
        first.outcome = "rerun"
        item.ihook.pytest_runtest_logreport(report=first)
"""
    tests = """
import os, pytest
tries = []
@pytest.fixture
def untidy():
    yield
    raise OSError
def test_flaky(): tries.append(1); assert len(tries) > 1
@pytest.mark.xfail
def test_known(): assert 0
def test_teardown(untidy): pass
def test_name(): os.new_name()
def test_bug(): None.new_name()
def test_part(subtests):
    with subtests.test(): assert 0
@pytest.mark.parametrize("file", [__file__])
def test_path(file): pass
def test_inner(tmp_path):
    (tmp_path / "test_inner.py").write_text("def test_x(): assert 0")
    assert pytest.main([str(tmp_path)]) == 1
"""
    files = {"conftest.py": conftest, "test_a.py": tests, "test_b.py": "import gone", "test_c.py": "1 / 0"}

    result = await run(new_site(files), PYTEST)

    assert result.is_whole and told(result) == {
        "test_b.py": "failed, lacks a name",
        "test_c.py": "failed",
        "test_a.py::test_flaky": "passed",
        "test_a.py::test_known": "expected_failure",
        "test_a.py::test_teardown": "failed",
        "test_a.py::test_name": "failed, lacks a name",
        "test_a.py::test_bug": "failed",
        "test_a.py::test_part": "failed",
        "test_a.py::test_path[<root>/test_a.py]": "passed",
        "test_a.py::test_inner": "passed",
    }


async def test_thousands_of_cases_from_another_checkout_are_selected_and_a_broken_conftest_fails_their_file(new_site):
    files = {"t/test_a.py": "import pytest\n@pytest.mark.parametrize('n', range(1200))\ndef test_n(n): pass", **ONE}
    many = (await run(new_site(files), f"{PYTEST} t")).cases[100:]
    other = new_site(files | {"test_b.py": "import gone"}, "other")

    result = await run(other, f"{PYTEST} t test_b.py test_one.py", only=many)

    assert result.outcome.ok and [case.id for case in result.passed] == [case.id for case in many] != []
    write(other, {"conftest.py": "from os import gone"})
    assert told(await run(other, PYTEST, only=many)) == {"t/test_a.py": "failed, lacks a name"}


async def test_a_crash_fails_the_test_that_ran_and_a_time_out_does_not(new_site):
    site = new_site({"test_a.py": "import os, time\ndef test_a(): pass\ndef test_b(): os._exit(0)\ndef test_c(): pass"})

    crashed, timed_out = await run(site, PYTEST), await run(site, "sleep 60", seconds=0.1)

    assert told(crashed) == {"test_a.py::test_a": "passed", "test_a.py::test_b": "failed"}
    assert not crashed.is_whole and not timed_out.is_whole and timed_out.cases == ()


@pytest.mark.parametrize(
    "spoil",
    [
        'ln -s "$PWD/forged" "$reports/1.jsonl"',
        'mkfifo "$reports/1.jsonl"',
        'echo "[" > "$reports/1.jsonl"',
        'mkdir theirs; cp forged theirs/1.jsonl; rmdir "$reports"; ln -s "$PWD/theirs" "$reports"',
    ],
)
async def test_a_report_that_is_a_link_or_no_report_is_not_read(new_site, spoil):
    case = {"id": "a", "path": "", "titles": [], "status": "passed", "runner": "pytest"}
    site = new_site({"forged": f'{json.dumps(case)}\n{{"whole": true}}\n'})

    result = await run(site, f'reports="${{PATH%%/bin:*}}/reports"; {spoil}')

    assert (result.outcome.code, result.cases, result.is_whole) == (0, (), False)
    assert (site.folder / "forged").exists()


JUNIT = """<testsuite name="all"><testcase classname="Cart" name="adds" file="cart.rb" time="soon"/>
<testcase classname="Cart" name="breaks"><failure message="wanted 41">trace</failure></testcase>
<testsuite name="inner"><testcase classname="Cart" name="waits"><skipped/></testcase></testsuite></testsuite>"""


async def test_only_a_junit_file_that_this_run_wrote_counts(new_site):
    bomb = '<!DOCTYPE a [<!ENTITY b "c">]><testsuite><testcase name="&b;"/></testsuite>'
    site = new_site({"made": JUNIT, "out/committed.xml": JUNIT.replace("Cart", "Old"), "bomb": bomb, **ONE})

    result = await run(site, "cp -p made out/new.xml", junit="out/*.xml")

    assert told(result) == {"Cart.adds": "passed", "Cart.breaks": "failed", "Cart.waits": "skipped"}
    assert (result.cases[0].path, result.failed[0].error) == ("cart.rb", "wanted 41\ntrace")
    for check in ("true", "ln -s ../made out/link.xml", "cp bomb out/bomb.xml"):
        assert (await run(site, check, junit="out/*.xml")).cases == ()
    assert len((await run(site, f"{PYTEST} --junitxml out/same.xml", junit="out/same.xml")).cases) == 2


@pytest.mark.heavy
async def test_a_missing_export_is_told_from_a_bug_and_a_retry_that_passes_counts(new_site):
    tests = """const { tax } = require("./shop.js"), shop = require("./shop.js");
let tries = 0;
describe("a", function () {
  this.retries(1);
  it("flaky", () => { if (!tries++) throw new Error("once") });
});
it("named", () => tax());
it("member", () => shop.tax());
it("bug", () => { const cart = {}; cart.add() });
it("twice", () => {}); it("twice", () => {});
describe("b", () => { before(() => { throw new Error("hook") }); it("unreached", () => {}) });
"""
    result = await run(new_site({"shop.js": "", "a.js": tests}), "mocha -R json a.js")

    assert result.is_whole and json.loads(result.outcome.output)["stats"]["passes"] == 3
    assert told(result) == {
        "a.js > a > flaky": "passed",
        "a.js > named": "failed, lacks a name",
        "a.js > member": "failed, lacks a name",
        "a.js > bug": "failed",
        "a.js > twice": "passed",
        "a.js > twice (#2)": "passed",
        "a.js > b > unreached": "failed",
    }


@pytest.mark.heavy
@pytest.mark.parametrize("check", ["node --test", "node a.test.js"])
async def test_a_selected_node_test_keeps_its_subtests(new_site, check):
    tests = """const test = require("node:test");
test("outer", async (t) => { await t.test("inner", () => { throw new Error("wrong") }) });
test("other", () => { throw new Error("wrong") });
"""
    site = new_site({"a.test.js": tests})
    outer = [case for case in (await run(site, check)).cases if case.name == "outer"]

    result = await run(site, check, only=outer)

    assert told(result) == {"a.test.js > outer > inner": "failed", "a.test.js > outer": "failed"}


@pytest.mark.heavy
async def test_a_panic_in_go_leaves_the_run_unfinished(new_site):
    tests = """package a
import "testing"
func TestTable(t *testing.T) { t.Run("one case", func(t *testing.T) {}) }
func TestPanics(t *testing.T) { panic("here") }
func TestLater(t *testing.T) {}
"""
    result = await run(new_site({"go.mod": "module a\ngo 1.20\n", "a_test.go": tests}), "go test -vet=off")

    assert told(result) == {"a.TestTable/one_case": "passed", "a.TestTable": "passed", "a.TestPanics": "failed"}
    assert not result.is_whole and "panic: here" in result.failed[0].error


@pytest.mark.heavy
async def test_a_cargo_workspace_with_doc_tests_and_tests_that_print(new_site):
    library = """/// ```
/// assert!(a::yes());
/// ```
pub fn yes() -> bool { true }
#[test] fn talks() { println!("test other ... FAILED"); panic!("loud") }
#[test] #[should_panic] fn panics() { panic!() }
"""
    manifest = MANIFEST.format("a").partition("[lib]")[0]
    site = new_site({"Cargo.toml": '[workspace]\nmembers = ["a"]', "a/Cargo.toml": manifest, "a/src/lib.rs": library})

    result = await run(site, "cargo test --offline --workspace")

    assert result.is_whole and told(result) == {
        "a/src/lib.rs::panics": "passed",
        "a/src/lib.rs::talks": "failed",
        "a/src/lib.rs - yes (doc)": "passed",
    }
    assert "loud" in result.failed[0].error
    alone = await run(site, "cargo test --offline --workspace", only=result.cases[-1:])
    assert alone.outcome.ok and told(alone) == {"a/src/lib.rs - yes (doc)": "passed"}


@pytest.mark.heavy
async def test_vitests_own_report_is_still_written_and_a_failed_hook_fails_its_tests(new_site):
    settings = "export default { test: { globals: true, reporters: ['junit'], outputFile: 'their.xml' } }"
    tests = """import { tax } from "./shop.js";
it.fails("known", () => { throw new Error() });
it("named", () => tax());
describe("b", () => { beforeAll(() => { throw new Error("hook") }); it("unreached", () => {}) });
"""
    site = new_site({"vitest.config.mjs": settings, "shop.js": "export const total = 2", "a.test.js": tests})

    result = await run(site, "vitest")

    assert result.is_whole and told(result) == {
        "a.test.js > known": "expected_failure",
        "a.test.js > named": "failed, lacks a name",
        "a.test.js > b": "failed",
        "a.test.js > b > unreached": "failed",
    }
    assert (site.folder / "their.xml").read_text().startswith("<?xml")
