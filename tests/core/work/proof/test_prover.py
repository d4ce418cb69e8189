"""Verdicts on commits of a small project, with the real pytest in the real sandbox."""

import pytest

from core.base.sandbox.runner import Outcome
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.work.proof import fault_trial, proof_text, standalone, trials
from core.work.proof.checks import Result
from core.work.proof.results import CaseResult, CheckRun
from core.work.proof.standalone import Request
from tests.proofs import CHECK, FIX, MENDED, PROJECT, RED, TESTS


@pytest.fixture
def prove(tmp_path, repository, own_python):
    repository.commit(PROJECT)

    async def run(files, check=CHECK, setup="", junit=""):
        repository.commit(files)
        request = Request(repository.path, setup=setup, check=check, junit=junit)
        return await standalone.prove(Settings(home=tmp_path), request)

    return run


def with_test(body, source=MENDED):
    return {"shop.py": source, "test_new.py": f"import os\n\nimport shop\n\n\ndef test_new():\n    {body}\n"}


async def test_a_test_that_only_lacks_a_name_is_the_weaker_proof(prove):
    proof = await prove(
        {"tax.py": "RATE = 2\n", "test_tax.py": "import tax\n\n\ndef test_rate():\n    assert tax.RATE\n"}
    )
    assert (proof.verdict, proof.without.failed) == ("proven", ("test_tax.py::test_rate",))
    assert proof_text.findings(proof)[0].startswith("✅ Proven, weakly: test_rate")


@pytest.mark.parametrize(
    "body",
    [
        "assert not os.path.exists('been-here'); open('been-here', 'w').close()",
        "import sys; assert 'test_shop' in sys.modules and sys.modules['test_shop'].HAS_RUN",
    ],
    ids=["fails the second time", "fails when run apart"],
)
async def test_a_test_that_fails_for_another_reason_proves_nothing(prove, repository, body):
    repository.commit({"test_shop.py": f"HAS_RUN = []\n{TESTS}    HAS_RUN.append(1)\n"})
    files = with_test(body)
    proof = await prove({"shop.py": MENDED, "test_the_last.py": files["test_new.py"]})
    assert (proof.verdict, proof.failure, proof.without.failed) == ("unproven", "", ())


async def test_an_old_test_that_the_change_mends_proves_it(prove, repository):
    repository.commit({"test_shop.py": FIX["test_shop.py"]})
    proof = await prove({"shop.py": MENDED})
    assert (proof.verdict, proof.without.name) == ("proven", "test_refund")


async def test_a_line_whose_fault_goes_unnoticed_is_named_and_blocks_nothing(prove, monkeypatch):
    monkeypatch.setattr(fault_trial, "box_for", lambda result: 1000)
    source = "def total(prices):\n    if len(prices) > 99:\n        return -1\n" + MENDED.partition("\n")[2]
    proof = await prove(FIX | {"shop.py": source})
    assert proof.verdict == "proven" and proof.faults.tried
    assert {fault.line for fault in proof.faults.missed} <= {2, 3} and proof.faults.missed
    assert any("Unnoticed: " in line and "shop.py:" in line for line in proof_text.findings(proof))


async def test_tests_of_an_installed_copy_prove_a_change_and_say_nothing_of_faults(prove, repository):
    repository.git("mv", "shop.py", "shop_source.py")
    repository.commit({".gitignore": "__pycache__\n/shop.py\n"})
    files = {"shop_source.py": MENDED, "test_shop.py": FIX["test_shop.py"]}
    proof = await prove(files, setup="cp shop_source.py shop.py")
    assert (proof.verdict, proof.faults.tried) == ("proven", 0)


async def test_code_that_ends_the_runner_early_is_not_taken_for_a_pass(prove):
    proof = await prove(FIX | {"shop.py": f"import os\n\nos._exit(0)\n{MENDED}"})
    assert proof.verdict == "weakened"


async def test_a_failing_test_counts_although_the_command_exits_with_0(prove):
    proof = await prove(with_test("assert False"), check=f"{CHECK} || true")
    assert proof.verdict == "failed" and "test_new" in proof.failure


async def test_what_an_old_failure_keeps_from_running_is_not_ticked(prove, repository):
    repository.commit(RED)
    lines = proof_text.findings(await prove(FIX, check=f"{CHECK} && echo lint"))
    assert any("may not have run" in line for line in lines)


async def test_an_exit_code_alone_proves_nothing_and_says_so(prove):
    proof = await prove(FIX, check="python -c 'import shop'")
    assert proof.verdict == "unproven"
    assert proof_text.findings(proof) == ["✅ Checks passed: python -c 'import shop'", proof_text.ONLY_AN_EXIT_CODE]


async def test_a_check_whose_program_is_missing_gives_no_verdict(prove):
    with pytest.raises(Refusal, match=r"(?s)a program is missing.*no-such-runner"):
        await prove(FIX, check="no-such-runner")


async def test_a_junit_file_that_is_not_written_is_named(prove):
    proof = await prove(FIX, check="true", junit="results.xml")
    assert "ℹ️ The check wrote no test's result to results.xml" in proof_text.findings(proof)


async def test_a_test_that_a_junit_file_has_lost_is_named_with_no_place(prove, repository):
    repository.commit({"cases": "<testcase name='one'/><testcase name='two'/>"})
    check = 'echo "<testsuite>$(cat cases)</testsuite>" > results.xml'
    proof = await prove({"cases": "<testcase name='one'/>"}, check=check, junit="results.xml")
    assert proof_text.alarms(proof) == ["⚠️ Weakened: two is no longer run"]


async def test_an_old_failure_that_needs_the_other_tests_is_not_called_a_second_try(prove, repository):
    late = "import sys\n\n\ndef test_late():\n    assert not getattr(sys, 'has_run', False)\n"
    repository.commit({"test_shop.py": f"import sys\n{TESTS}    sys.has_run = True\n", "test_the_last.py": late})
    proof = await prove({"notes.txt": "More\n"})
    assert (proof.old_failures, proof.warnings) == (("test_the_last.py::test_late",), ())


async def test_a_refactoring_whose_faults_are_caught_is_not_simply_called_uncovered(prove, monkeypatch):
    monkeypatch.setattr(fault_trial, "SHORTEST_BOX", fault_trial.LONGEST_BOX)
    source = "def total(prices):\n    if len(prices) == 0:\n        return 0\n    return sum(prices)\n"
    lines = proof_text.findings(await prove({"shop.py": source}))
    assert lines[0] == "ℹ️ No test covers this change itself, only the code that it touches"


async def test_a_test_in_a_file_that_never_loads_is_not_said_to_pass_without_the_change(prove, repository):
    repository.commit({"test_new.py": "import absent\n"})
    proof = await prove({"shop.py": MENDED, "test_new.py": "import absent\n\n\ndef test_new():\n    assert absent\n"})
    assert (proof.verdict, proof.without.found) == ("unproven", "unknown")


def test_a_test_that_hangs_without_the_change_is_not_given_the_whole_suites_time():
    own, slow = (CaseResult(name, "t.py", (name,), "passed", seconds=time) for name, time in [("a", 1), ("b", 70)])
    result = Result(run=CheckRun(Outcome(0, ""), (own, slow)), seconds=75)
    assert trials._time_of([own], result) == 5


async def test_a_test_that_fails_only_in_a_copy_of_the_bases_set_up_proves_nothing(prove):
    bound = "cat shop.py > /dev/null; mkdir .venv; pwd | md5sum > .venv/place"
    proof = await prove(with_test("assert not os.system('pwd | md5sum | cmp .venv/place')"), setup=bound)
    assert (proof.verdict, proof.without.found) == ("unproven", "passes")
