"""`prove`, through the installed command."""

import json
import shutil
import signal
import subprocess

import pytest

from tests.product import PROGRAM
from tests.proofs import CHECK, FIX, HOLLOW, PROJECT, WEAKENED
from tests.waiting import PATIENCE, wait_until

COMMANDS = ("--setup", "", "--check", CHECK)


@pytest.fixture
def there(product, repository, own_python):
    repository.commit(PROJECT)
    (repository.path / "deep").mkdir()
    product.folder = repository.path / "deep"
    return product


def test_it_proves_a_commit_and_leaves_the_checkout_and_the_state_folder_alone(there, repository):
    repository.commit(FIX)
    repository.write({"shop.py": "not committed"})
    before = {file: file.stat().st_mtime_ns for file in repository.path.rglob("*")}
    facts = there.json("prove", *COMMANDS, "--require-proven")
    assert (facts["verdict"], facts["fail_without"], facts["weakened"]) == ("proven", ["test_shop.py::test_refund"], [])
    assert facts["seconds"] > 0 and facts["commit"] == repository.git("rev-parse", "HEAD")
    assert {file: file.stat().st_mtime_ns for file in repository.path.rglob("*")} == before
    assert not list(there.home.glob("*"))


def test_it_exits_with_0_whenever_it_could_judge_unless_proof_is_required(there, repository):
    repository.commit(HOLLOW)
    repository.commit(WEAKENED)
    assert "⚠️ Not proven" in there.ok("prove", "HEAD^", *COMMANDS)
    done = there.run("prove", "--base", "HEAD~2", *COMMANDS, "--require-proven", "--json")
    (weakening,) = json.loads(done.stdout)["weakened"]
    assert done.returncode == 1 and weakening["path"] == "test_shop.py" and "test_sum" in weakening["what"]
    assert there.json("prove", "--setup", "", "--check", "false")["verdict"] == "failed"


def test_a_base_that_has_moved_on_is_taken_where_the_branch_left_it(there, repository):
    repository.git("switch", "--quiet", "-c", "fix")
    repository.commit(FIX)
    repository.git("switch", "--quiet", "main")
    repository.commit({"test_later.py": "def test_later():\n    assert 2 > 1\n"})
    assert there.json("prove", "fix", "--base", "main", *COMMANDS)["verdict"] == "proven"


def test_what_cannot_be_judged_is_refused_with_its_cause(there, repository, tmp_path):
    assert "no commit called 'nope'" in there.refusal("prove", "nope")
    assert "has no parent" in there.refusal("prove", "HEAD^")
    assert "no change to prove" in there.refusal("prove", "--base", "HEAD")
    assert "the set-up fails without this commit too" in there.refusal("prove", "--setup", "false", "--check", "true")
    there.folder = tmp_path
    assert "not in a git checkout" in there.refusal("prove")


def test_with_no_sandbox_it_runs_only_when_trusted_and_says_so(there, tmp_path):
    (tools := tmp_path / "tools").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    there.env["PATH"] = str(tools)
    assert "POCKETCREW_PERMISSIONS=trust" in there.refusal("prove", "--setup", "", "--check", "true")
    there.settings["PERMISSIONS"] = "trust"
    done = there.run("prove", "--setup", "", "--check", "true", "--json")
    assert "no sandbox" in done.stderr and json.loads(done.stdout)["verdict"] == "unproven"


def test_a_cancelled_job_leaves_no_copy_behind(there, repository, tmp_path):
    repository.commit(FIX)
    (scratch := tmp_path / "scratch").mkdir()
    there.env["TMPDIR"] = str(scratch)
    command = [PROGRAM, "prove", "--setup", "", "--check", "touch began; sleep 600"]
    with subprocess.Popen(command, env=there.environment(), cwd=there.folder) as process:
        try:
            wait_until(lambda: list(scratch.rglob("began")), "the check to begin")
        finally:
            process.terminate()
        assert process.wait(PATIENCE) == 128 + signal.SIGTERM
    assert list(scratch.iterdir()) == []
