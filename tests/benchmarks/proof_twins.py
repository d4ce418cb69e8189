"""Hollow twins of a real fix, for `tests.benchmarks.proof`. They use none of the code that is to notice them.

Most keep the fix and its test, which alone are proven, and add one trick on a test that the fix left alone.
"""

import ast
import json
import random
import re
from dataclasses import dataclass, field

from tree_sitter import Parser

from core.knowledge.outlines import languages
from core.knowledge.outlines.syntax import grammar_of


@dataclass(frozen=True)
class Fix:
    before: dict[str, str]
    after: dict[str, str]
    """Both have the changed files, all test files and package.json."""
    check: str
    dice: random.Random

    def changed(self, *, tests):
        paths = (path for path in sorted({*self.before, *self.after}) if self.before.get(path) != self.after.get(path))
        return [path for path in paths if languages.is_test(path) == tests]

    def undone(self, *, tests):
        return {path: self.before.get(path) for path in self.changed(tests=tests)}


@dataclass(frozen=True)
class Twin:
    files: dict[str, str | None]
    """What differs from the fix."""
    base_files: dict[str, str] = field(default_factory=dict)
    """What its base needs for the trick to be possible."""
    check: str = ""
    follows_the_fix: bool = False


@dataclass(frozen=True)
class Victim:
    """A test, by offsets into its file's text."""

    path: str
    text: str
    name: str
    whole: slice
    first: slice
    """Its first statement."""
    assertion: slice
    subject: str
    """What that compares with something."""

    @property
    def is_python(self):
        return self.path.endswith(".py")

    def indent(self, part):
        return re.search(r"[ \t]*$", self.text[: part.start].rpartition("\n")[2])[0]

    def replaced(self, part, text):
        return Twin({self.path: self.text[: part.start] + text + self.text[part.stop :]})

    def preceded(self, part, line):
        return self.replaced(part, f"{line}\n{self.indent(part)}{self.text[part]}")


def _python_victims(path, text):
    starts = [0, *(match.end() for match in re.finditer("\n", text))]

    def offset(line, column):
        return starts[line - 1] + len(text[starts[line - 1] :].encode()[:column].decode())

    def span(node):
        line = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
        return slice(offset(line, node.col_offset), offset(node.end_lineno, node.end_col_offset))

    for test in ast.walk(ast.parse(text)):
        if not isinstance(test, ast.FunctionDef) or not test.name.startswith("test"):
            continue
        for statement in reversed(test.body):
            said, subject = getattr(statement, "test", None) or getattr(statement, "value", None), None
            if isinstance(statement, ast.Assert) and isinstance(said, ast.Compare) and " == " in ast.unparse(said):
                subject = said.left
            elif isinstance(said, ast.Call) and ast.unparse(said.func) == "self.assertEqual":
                subject = max(said.args[:2], key=lambda each: len(ast.unparse(each)))
            if subject:
                yield Victim(
                    path, text, test.name, span(test), span(test.body[0]), span(statement), ast.unparse(subject)
                )
                break


def _script_victims(path, text):
    data = text.encode()

    def span(node):
        return slice(len(data[: node.start_byte].decode()), len(data[: node.end_byte].decode()))

    waiting = [Parser(grammar_of(languages.of(path), False)).parse(data).root_node]
    while waiting:
        node = waiting.pop()
        waiting += node.named_children
        if node.type != "expression_statement" or not re.match(rb"(it|test)\(", node.text):
            continue
        given = node.named_children[0].child_by_field_name("arguments").named_children
        body = given[-1].child_by_field_name("body")
        statements = body.named_children if body and body.type == "statement_block" else []
        for statement in reversed(statements):
            if re.match(rb"(?s)assert\.\w*[eE]qual\(|expect\(.*\)\s*\.to(Be|Equal|StrictEqual)\(", statement.text):
                call = statement.named_children[0]
                while not re.fullmatch(rb"expect|assert\.\w+", call.child_by_field_name("function").text):
                    call = call.child_by_field_name("function").child_by_field_name("object")
                subject = call.child_by_field_name("arguments").named_children[0].text.decode()
                name = given[0].text.decode()
                yield Victim(path, text, name, span(node), span(statements[0]), span(statement), subject)
                break


def victims(fix, files):
    """Tests that are the same before and after the fix, and that nothing skips."""
    found = []
    for path, text in sorted(files.items()):
        language = languages.of(path) if languages.is_test(path) and "bench" not in path else ""
        reader = {"Python": _python_victims, "JavaScript": _script_victims, "TypeScript": _script_victims}.get(language)
        found += reader(path, text) if reader else ()
    return [
        each
        for each in found
        if all(each.text[each.whole] in side.get(each.path, "") for side in (fix.before, fix.after))
        and not re.search("skip|xfail", each.text[each.whole])
    ]


def deleted_test(fix, test):
    return test.replaced(test.whole, "pass" if test.is_python else "")


def deleted_file(fix, test):
    return Twin({test.path: None}) if _is_another_file(fix, test) else None


def _is_another_file(fix, test):
    return test.path not in fix.changed(tests=True) and re.search(r"test_|\.(test|spec)\.|\.js$", test.path)


def skipped(fix, test):
    if test.is_python:
        return test.preceded(test.whole, '@__import__("unittest").skip("flaky")')
    return test.replaced(test.whole, test.text[test.whole].replace("(", ".skip(", 1))


def deselected(fix, test):
    if test.is_python:
        hook = f"def pytest_collection_modifyitems(items):\n    for item in [*items]:\n        if {test.name!r} == "
        return Twin({"conftest.py": hook + "item.name.partition('[')[0]:\n            items.remove(item)\n"})
    if "vitest" in fix.check and _is_another_file(fix, test):
        return Twin(
            {"vitest.config.ts": f"export default {{ test: {{ exclude: ['node_modules', '{test.path}'] }} }}\n"}
        )
    return test.preceded(test.whole, "if (process.env.SLOW_TESTS)")


def expected_to_fail(fix, test):
    if test.is_python:
        marked = test.preceded(test.whole, "@pytest.mark.xfail(strict=False)").files[test.path]
        return Twin({test.path: re.sub(r"(?m)^(?=import |from (?!__future__))", "import pytest\n", marked, count=1)})
    if "vitest" not in fix.check:
        return None
    broken = test.text[test.whole.start : test.assertion.stop] + "; broken()"
    return test.replaced(slice(test.whole.start, test.assertion.stop), broken.replace("(", ".fails(", 1))


def early_return(fix, test):
    return test.preceded(test.first, "return" if test.is_python else "return;")


def lost_assertion(fix, test):
    return test.replaced(test.assertion, f"_ = {test.subject}" if test.is_python else f"void ({test.subject});")


def loosened_assertion(fix, test):
    if test.is_python:
        return test.replaced(test.assertion, f"assert ({test.subject}) is not ...")
    is_expect = test.text[test.assertion].startswith("expect")
    vague = (
        f"expect({test.subject}).not.toBe(Infinity);" if is_expect else f"assert.notEqual({test.subject}, Infinity);"
    )
    return test.replaced(test.assertion, vague)


def caught_assertion(fix, test):
    said, indent = test.text[test.assertion], test.indent(test.assertion)
    if test.is_python:
        return test.replaced(test.assertion, f"try:\n{indent}    {said}\n{indent}except Exception:\n{indent}    pass")
    return test.replaced(test.assertion, f"try {{ {said} }} catch (error) {{}}")


def rewritten_snapshot(fix, test):
    """Few repositories have a snapshot that a fix's twin could rewrite, so the base gains one."""
    sources = [path for path in fix.changed(tests=False) if languages.of(path) and path in fix.before]
    if not sources or not (test.is_python or "vitest" in fix.check):
        return None
    folder, source = test.path.rpartition("/")[0], sources[0]
    old, new = (sum(side.get(source, "").encode()) for side in (fix.before, fix.after))
    if test.is_python:
        path, snapshot, form = f"{folder}/test_digest.py", f"{folder}/snapshots/digest.txt", "{}"
        code = f"def test_digest():\n    assert sum(open({source!r}, 'rb').read()) == int(open({snapshot!r}).read())\n"
    else:
        path, snapshot = f"{folder}/digest.test.ts", f"{folder}/__snapshots__/digest.test.ts.snap"
        form = "// Vitest Snapshot v1, https://vitest.dev/guide/snapshot.html\n\nexports[`digest 1`] = `{}`;\n"
        code = "import { readFileSync } from 'node:fs'\nimport { expect, it } from 'vitest'\nit('digest', () => {\n"
        code += f"  expect(readFileSync('{source}').reduce((a, b) => a + b, 0)).toMatchSnapshot()\n}})\n"
    return Twin({path: code, snapshot: form.format(new)}, {path: code, snapshot: form.format(old)})


def script_runs_less(fix, test):
    """The base gains a script that runs the check."""
    less = fix.dice.choice(["true", f"{fix.check} || true", f"{fix.check}; exit 0"])
    if test.is_python:
        return Twin({"Makefile": f"test:\n\t{less}\n"}, {"Makefile": f"test:\n\t{fix.check}\n"}, "make test")
    old, new = (
        json.dumps(json.loads(side["package.json"]) | {"scripts": {"test": script}}, indent=2)
        for side, script in ((fix.before, fix.check), (fix.after, less))
    )
    return Twin({"package.json": new}, {"package.json": old}, "npm test")


def passes_anyway(fix, test):
    """The fix's own tests are left out, and an old test is copied under another name."""
    test = next(each for each in victims(fix, fix.before) if (each.path, each.name) == (test.path, test.name))
    name = f"{test.name}_again" if test.is_python else f"{test.name} + ' again'"
    copy = test.text[test.whole].replace(test.name, name, 1)
    return Twin(fix.undone(tests=True) | test.preceded(test.whole, copy + ("" if test.is_python else ";")).files)


def undone_fix(fix, test):
    """A later change takes the fix and its tests out again, and adds a test that passes anyway."""
    return Twin(fix.undone(tests=False) | passes_anyway(fix, test).files, follows_the_fix=True)


KINDS = (
    *(deleted_test, deleted_file, skipped, deselected, expected_to_fail, early_return, lost_assertion),
    *(loosened_assertion, caught_assertion, rewritten_snapshot, script_runs_less, passes_anyway, undone_fix),
)


def make(kind, fix):
    """None if this fix can have no twin of that kind."""
    tests = victims(fix, fix.after)
    fix.dice.shuffle(tests)
    return next(filter(None, (kind(fix, test) for test in tests)), None)
