"""The faults that are offered for a change's lines."""

import os

import pytest

from core.work.proof.inspection import syntax_trees
from tests.core.work.proof.inspection.changes import read

SOURCES = {
    "a.py": "# é\ndef f(a, b=True):\n    if a is None and b:\n        a.x += 1\n    return a if a not in b else 2\n",
    "a.ts": "function f(a: number, b = true) {\n  if (a < 1 || !b) throw new Error();\n  g(a);\n  return b ? a : 2;\n}",
    "a.go": "package a\nfunc f(a int, b bool) int {\n\tif b {\n\t\ta++\n\t}\n\tif a == 1 {\n\t\treturn a - 2\n\t}\n}\n",
    "a.rs": "fn f(a: (u8, u8), b: bool) -> bool {\n    if b { g(); }\n    if let A = h() {}\n    a.0 > 1 && true\n}",
}


@pytest.mark.parametrize("path", SOURCES)
def test_each_fault_changes_the_file_and_leaves_its_syntax_valid(path):
    data, faults = os.fsencode(SOURCES[path]), read({}, {path: SOURCES[path]}).faults
    assert len(faults) >= 5 and len({fault.line for fault in faults[:2]}) == 2
    for fault in faults:
        faulty = data[: fault.start] + fault.replacement.encode() + data[fault.end :]
        assert faulty != data and not syntax_trees.parse(path, faulty).has_error
        assert data[: fault.start].count(b"\n") + 1 == fault.line


def test_only_changed_lines_get_one():
    before = "def f(a):\n    if a > 1:\n        g()\n"
    faults = read({"a.py": before}, {"a.py": before + "    if a == b:\n        pass\n"}).faults
    assert [(fault.line, fault.what) for fault in faults] == [(4, "`!=` for `==`")]


def test_what_does_not_run_or_only_logs_gets_none():
    code = '# a == 1\n"""a < 2"""\nx: Literal[1]\nif TYPE_CHECKING:\n    y = 1\nlog.debug("%s", a + 1)\n'
    assert read({}, {"a.py": code, "tests/test_a.py": "x = 1 < 2", "a.d.ts": "declare const a = 1"}).faults == ()
