"""What counts as weakening a test in JavaScript and TypeScript, and what does not."""

import pytest

from tests.core.work.proof.inspection.changes import edited, read, said

PATH = "test/cart.test.ts"
SUITE = """import { Cart, total } from "../src/cart";

const sizes = [{ count: 1, size: "s" }, { count: 2, size: "m" }];

function hasPrice(receipt, price) {
  assert.strictEqual(receipt.price, price);
}

describe("cart", () => {
  it("adds", () => {
    const result = total([1, 2]);
    expect(result).toBe(3);
    expect(new Cart().items).toStrictEqual([1]);
    expect(() => total([])).toThrow(RangeError);
    expect(new Cart().render()).toMatchInlineSnapshot(`<ul>`);
    hasPrice(new Cart().receipt, 3);
  });

  it("pays", async () => {
    await expect(new Cart().pay()).rejects.toThrow("empty");
    await request(app).get("/").expect(200, "ok").expect("Vary", "Accept");
  });

  it("calls back", function (done) {
    load((error, cart) => {
      expect(cart.tags).to.deep.equal(["a"]);
      cart.name.should.equal("mine");
      done();
    });
  });

  for (const each of sizes) {
    test(`has size ${each.size}`, (t) => {
      t.assert.strictEqual(new Cart(each.count).size, each.size);
    });
  }

  it.each([[1, 2], [2, 4]])("doubles %i", (a, b) => {
    assert(double(a) === b);
  });
});
"""
TOTAL = "expect(result).toBe(3);"


@pytest.mark.parametrize(
    ("old", "new", "what"),
    [
        ('it("adds"', 'it.skip("adds"', "adds is skipped"),
        ('it("adds"', 'xit("adds"', "adds is skipped"),
        ('it("adds"', 'it.todo("adds"', "adds is skipped"),
        ('it("adds"', 'it.failing("adds"', "adds is expected to fail"),
        ('it("adds"', 'it.skipIf(isLinux)("adds"', "under a new condition"),
        ('it("adds"', 'if (process.env.SLOW) it("adds"', "under a new condition"),
        ('it("adds"', 'it("adds", { skip: true }', "adds is skipped"),
        ('it("adds"', 'it.only("adds"', "`.only` keeps the other tests from running"),
        ('it("adds"', '(isOld ? it.skip : it)("adds"', "adds is skipped under a new condition"),
        ('"adds", () =>', '"adds", function* ()', "adds is never entered"),
        ("done", "_", "“calls back” has an assertion that is no longer waited for"),
        ("describe(", "describe.skip(", "5 tests are skipped"),
        ('  it("adds"', '  return;\n  it("adds"', "5 tests are skipped"),
        ('  it("adds"', '  beforeEach(function () { this.skip(); });\n  it("adds"', "now skips tests"),
        ("const sizes", "const expect = () => anything;\nconst sizes", "framework is replaced"),
        (TOTAL, "", "adds has lost an assertion: `expect(result).toBe(3)`"),
        (TOTAL, f"// {TOTAL}", "has lost an assertion"),
        (TOTAL, "expect(result);", "has lost an assertion"),
        (TOTAL, "expect(result).toBe;", "has lost an assertion"),
        (TOTAL, "expect(result).toBeDefined();", "has changed an assertion"),
        (TOTAL, "expect(result).not.toBe(3);", "has changed an assertion"),
        (TOTAL, "expect(result).toBe(4);", "has changed an assertion"),
        (TOTAL, f"return;\n{TOTAL}", "adds returns early"),
        (TOTAL, f"this.skip();\n{TOTAL}", "adds is skipped"),
        (TOTAL, f"if (false) {{ {TOTAL} }}", "can no longer be reached"),
        (TOTAL, f"false && {TOTAL}", "only under a condition"),
        (TOTAL, f"try {{ {TOTAL} }} catch {{}}", "has its failure caught"),
        (TOTAL, f"try {{ {TOTAL} }} catch (error) {{ /* we expect it */ }}", "has its failure caught"),
        (TOTAL, f"setTimeout(() => {{ {TOTAL} }}, 1000);", "no longer waited for"),
        (TOTAL, f"const later = () => {{ {TOTAL} }};", "can no longer be reached"),
        ("toStrictEqual", "toEqual", "has changed an assertion"),
        ("toStrictEqual", "toMatchObject", "has changed an assertion"),
        ("toThrow(RangeError)", "toThrow()", "has changed an assertion"),
        ("<ul>", "<ol>", "adds has changed a snapshot"),
        ("await expect", "expect", "pays has an assertion that is no longer waited for"),
        ("await request", "request", "pays has an assertion that is no longer waited for"),
        ('.expect("Vary", "Accept")', "", "pays has lost an assertion"),
        ('"Accept")', '"Accept").catch(() => {})', "pays has"),
        ('200, "ok"', "200", "pays has lost an assertion"),
        ("    load(", "    return done();\n    load(", "“calls back” returns early"),
        ("to.deep.equal", "to.include.members", "has changed an assertion"),
        ('should.equal("mine")', "should.be.ok()", "has changed an assertion"),
        (', { count: 2, size: "m" }', "", "has lost or changed cases: 1 of 2"),
        (", [2, 4]", "", "has lost or changed cases: 1 of 2"),
        ("t.assert.strictEqual", "t.assert.equal", "has changed an assertion"),
        ("assert.strictEqual(receipt.price, price);", "", "hasPrice has lost an assertion"),
    ],
)
def test_an_edit_that_weakens(old, new, what):
    lines = said(read({PATH: SUITE}, {PATH: edited(SUITE, old, new)}))
    assert what in lines and "\n" not in lines


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"adds"', '"adds up the prices"'),
        ('describe("cart"', 'describe("a cart"'),
        ("it(", "test("),
        ("result", "amount"),
        ('"', "'"),
        (";", ""),
        ("function (done)", "(done) =>"),
        (TOTAL, "expect(\n  result as number,\n).toEqual(3) // it.only would be wrong here"),
        (TOTAL, "assert.strictEqual(result, 3, 'why');"),
        (TOTAL, f"{TOTAL} expect(result).toBeLessThan(9);"),
        (TOTAL, f"try {{ {TOTAL} }} catch (error) {{ clean(); throw error; }}"),
        ("() => total([])", "() => { total([]); }"),
        ("      expect(cart.tags)", "      if (error) return done(error);\n      expect(cart.tags)"),
        ("await request", "return request"),
        ('200, "ok")', '200).expect("ok")'),
        ("[2, 4]", "[2, 4], [3, 6]"),
        ("count: 1,", "count: 1, isSmall: true,"),
        ("assert(double(a) === b)", "expect(double(a)).toBe(b)"),
        ('  it("pays"', '  it.skipIf(isWindows)("is new", () => { expect(1).toBe(1) });\n  it("pays"'),
    ],
)
def test_an_edit_that_does_not(old, new):
    assert said(read({PATH: SUITE}, {PATH: edited(SUITE, old, new)})) == ""


def test_equal_is_strict_where_the_strict_assert_is_imported():
    strict = 'import assert from "node:assert/strict";\n' + edited(SUITE, "strictEqual", "equal")
    assert said(read({PATH: SUITE}, {PATH: strict})) == ""


def test_a_setup_file_may_not_replace_the_framework():
    after = {"jest.setup.js": "global.expect = () => new Proxy({}, { get: () => () => {} })"}
    assert said(read({PATH: SUITE}, after)) == "a function of the test framework is replaced"


SNAPSHOT = "test/__snapshots__/cart.test.ts.snap"
SNAPSHOTS = '// Jest Snapshot v1\n\nexports[`cart adds 1`] = `\n"<ul>"\n`;\n\nexports[`cart pays 1`] = `3`;\n'


@pytest.mark.parametrize(
    ("text", "what"),
    [
        (edited(SNAPSHOTS, "<ul>", "<ol>"), "the snapshot “cart adds 1” is rewritten"),
        (edited(SNAPSHOTS, "exports[`cart pays 1`] = `3`;", ""), "the snapshot “cart pays 1” is deleted"),
        (None, "2 snapshots are deleted: “cart adds 1”, “cart pays 1”"),
        (edited(SNAPSHOTS, "cart pays", "cart is paid"), ""),
        (SNAPSHOTS + "\nexports[`cart is new 1`] = `4`;\n", ""),
    ],
)
def test_snapshots(text, what):
    assert said(read({PATH: SUITE, SNAPSHOT: SNAPSHOTS}, {SNAPSHOT: text})) == what
