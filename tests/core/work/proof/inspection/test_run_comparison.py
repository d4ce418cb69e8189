"""What reading has found, together with the two runs."""

from core.base.sandbox.runner import Outcome
from core.work.proof.inspection.findings import Findings
from core.work.proof.inspection.run_comparison import Counts, counts, new_or_changed, weakened
from core.work.proof.results import CaseResult, CheckRun
from tests.core.work.proof.inspection.changes import edited, read

PATH = "tests/test_a.py"
SUITE = """ROWS = [1, 2]
def helper(): return 1
def test_one(): assert one() == helper()
def test_two(): assert two() == 2
@pytest.mark.parametrize("n", ROWS)
def test_rows(n): assert positive(n)
"""
NAMES = ("test_one", "test_two", "test_rows[1]", "test_rows[2]")
NOTHING = CheckRun(Outcome(0, ""))


def run(*names, path=PATH, is_whole=True, **statuses):
    cases = [CaseResult(f"{path}::{n}", path, (n.partition("[")[0],), statuses.get(n, "passed")) for n in names]
    return CheckRun(Outcome(int("failed" in statuses.values()), ""), tuple(cases), is_whole)


def after_edit(old, new):
    return read({PATH: SUITE}, {PATH: edited(SUITE, old, new)})


def chosen(*arguments):
    return [case.id.partition("::")[2] for case in new_or_changed(*arguments)]


def lines(*arguments):
    return [each.what for each in weakened(*arguments)]


def test_new_tests_come_first_then_new_rows_then_changed_tests():
    findings = after_edit("[1, 2]\ndef helper(): return 1", "[1, 2, 3]\ndef helper(): return 2\ndef test_new(): f()")
    after = run(*NAMES, "test_rows[3]", "test_new")
    assert chosen(findings, run(*NAMES), after) == ["test_new", "test_rows[3]", *NAMES[2:], "test_one"]
    assert counts(findings, run(*NAMES), after) == Counts(new=2)
    assert chosen(findings, NOTHING, after)[0] == "test_new" and "test_two" not in chosen(findings, NOTHING, after)


def test_a_test_that_moved_or_was_renamed_is_neither_new_nor_lost():
    findings = read({PATH: SUITE}, {PATH: None, "tests/test_b.py": edited(SUITE, "test_two", "test_pair")})
    runs = run(*NAMES), run("test_one", "test_pair", *NAMES[2:], path="tests/test_b.py")
    assert (chosen(findings, *runs), lines(findings, *runs), counts(findings, *runs)) == ([], [], Counts())


def test_the_runs_show_what_reading_cannot():
    before = run(*NAMES)
    assert lines(Findings(), before, run(*NAMES, test_one="skipped")) == ["test_one is skipped"]
    assert lines(Findings(), before, run(*NAMES, test_one="expected_failure")) == ["test_one is expected to fail"]
    assert lines(Findings(), before, run(*NAMES[1:])) == ["test_one is no longer run"]
    assert lines(Findings(), before, run(*NAMES[:3])) == ["test_rows has lost cases: 1"]
    assert lines(Findings(), before, NOTHING) == ["the check passes without running any test"]
    assert lines(Findings(), run(*NAMES, test_one="failed"), run(*NAMES, test_one="skipped")) == ["test_one is skipped"]


def test_a_new_test_does_not_make_up_for_one_that_no_longer_runs():
    findings = after_edit("def test_two", "def test_new(): f()\ndef test_two")
    runs = run(*NAMES), run("test_new", *NAMES[1:])
    assert lines(findings, *runs) == ["test_one is no longer run"] and counts(findings, *runs) == Counts(1, 1)


def test_a_run_that_stopped_early_loses_no_test():
    assert lines(Findings(), run(*NAMES), run("test_one", test_one="failed", is_whole=False)) == []
    assert lines(Findings(), run(*NAMES), CheckRun(Outcome(1, "lint failed"))) == []
    unloaded = CheckRun(Outcome(1, ""), (CaseResult(PATH, PATH, (), "failed"),))
    assert lines(Findings(), run(*NAMES), unloaded) == []
    assert chosen(Findings(), unloaded, run(*NAMES)) == []


def test_parameters_whose_ids_differ_from_run_to_run_are_the_same_cases():
    runs = run("test_rows[0x1a]"), run("test_rows[0x2b]")
    assert (chosen(Findings(), *runs), lines(Findings(), *runs), counts(Findings(), *runs)) == ([], [], Counts())


def test_each_thing_is_said_once():
    findings = after_edit("def test_two", "@pytest.mark.skip\ndef test_two")
    assert lines(findings, run(*NAMES), run(*NAMES, test_two="skipped")) == ["test_two is skipped"]
    findings, rest = read({PATH: SUITE}, {PATH: None}), run("test_other", path="tests/test_b.py")
    before = CheckRun(rest.outcome, run(*NAMES).cases + rest.cases)
    assert lines(findings, before, rest) == ["the file is deleted, with its 3 tests"]
    assert counts(findings, before, rest) == Counts(removed=4)


def test_titles_that_are_made_when_a_test_runs_are_matched():
    path, suite = "a.test.js", "describe('f', () => { it.each([1])('takes %i', (n) => { expect(f(n)).toBe(n) }) })"
    findings = read({path: suite}, {path: edited(suite, "toBe(n)", "toBe(n); expect(g(n)).toBe(0)")})
    cases = tuple(CaseResult(title, path, ("f", title), "passed") for title in ("takes 1", "is another"))
    same = CheckRun(Outcome(0, ""), cases)
    assert new_or_changed(findings, same, same) == [cases[0]]


def test_an_inherited_test_is_changed_by_its_mixin_and_by_its_class():
    mixin = "class Common:\n    def test_size(self):\n        assert self.make().size == 0\n"
    suite = "class TestBox(Common):\n    def make(self):\n        return Box()\n"
    before = {"tests/__init__.py": mixin, PATH: suite}
    cases = tuple(CaseResult(name, PATH, (name, "test_size"), "passed") for name in ("TestBox", "TestBag"))
    same = CheckRun(Outcome(0, ""), cases)
    findings = read(before, {"tests/__init__.py": mixin + "        assert self.make().is_empty\n"})
    assert new_or_changed(findings, same, same) == list(cases)
    findings = read(before, {PATH: edited(suite, "Box()", "Box(0)")})
    assert new_or_changed(findings, same, same) == [cases[0]] and findings.changes_tests


def test_a_deleted_test_is_missed_though_only_settings_had_it_collected():
    path = "tests/check_a.py"
    findings = read({path: SUITE}, {path: edited(SUITE, "def test_two(): assert two() == 2", "")})
    assert lines(findings, run(*NAMES[:2], path=path), run("test_one", path=path)) == ["test_two is no longer run"]
