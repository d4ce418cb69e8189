from hypothesis import given, settings
from hypothesis import strategies as st

from core.work.proof.failure_report import describe
from core.work.proof.results import CaseResult


def failures(count, error="assert {0} == 0"):
    return [CaseResult(f"t.py::test_{n}", "t.py", (f"test_{n}",), "failed", error.format(n)) for n in range(count)]


def test_every_name_comes_before_the_first_error():
    text = describe(failures(27, "first line {0}\n" + "frame\n" * 600 + "last line {0}"), 6_000)

    names, _, errors = text.partition("\n\n")
    assert names.splitlines() == ["27 tests failed:", *(f"- t.py::test_{n}" for n in range(27))]
    assert errors.startswith("t.py::test_0:\nfirst line 0") and "last line 0" in errors and "last line 1" in errors


def test_thousands_are_counted_and_leave_room_for_an_error():
    assert "- t.py::test_299\nand 4,700 more\n\n" in describe(failures(5_000), 20_000)
    assert "assert 0 == 0" in describe(failures(5_000), 1_000)


def test_colours_and_dots_are_left_out_and_a_shared_error_is_told_once():
    text = describe(failures(2, "tests/t.py ..F.. [ 50%]\n.....F\n\x1b[31mno database\x1b[0m"), 1_000)

    assert text == "2 tests failed:\n- t.py::test_0\n- t.py::test_1\n\nt.py::test_0:\nno database"


@settings(deadline=None, database=None)
@given(st.integers(0, 400), st.integers(0, 3_000), st.integers(0, 9_000))
def test_the_limit_holds(count, length, limit):
    assert len(describe(failures(count, "{0}" + "x" * length), limit)) <= limit
