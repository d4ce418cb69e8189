"""`inspect`, with real git and its real helper process."""

import os

import pytest

from core.base.system.git import Repository
from core.work.proof.inspection import inspector
from core.work.proof.inspection.findings import Findings
from tests.core.work.proof.inspection.changes import read

BASE = {
    "cart.py": "def total(a, b):\n    return a - b\n",
    "old.py": "",
    "README.md": "",
    "conftest.py": "@pytest.fixture\ndef prices():\n    return [1]\n",
    "test_cart.py": "def test_total():\n    assert total(1, 0) == 1\n",
    "test_prices.py": "def test_prices(prices):\n    assert prices\n",
    "Makefile": "test:\n\tpytest\n",
}


@pytest.fixture
def inspected(tmp_path):
    async def inspected(files):
        git = Repository(tmp_path / "shop")
        await git.begin(BASE, "Begin")
        for path, text in files.items():
            if text is None:
                (git.path / path).unlink()
            else:
                (git.path / path).write_bytes(os.fsencode(text))
        await git.run("add", "--all")
        await git.run("commit", "--quiet", "--allow-empty", "-m", "Change")
        (git.path / "test_cart.py").write_text("what is not committed does not count")
        return await inspector.inspect(git, "HEAD^", await git.resolve("HEAD"), "make test")

    return inspected


async def test_a_fix_with_its_test(inspected):
    test = BASE["test_cart.py"] + "def test_two():\n    assert total(1, 1) == 2\n"
    fix = "# caf\udce9\ndef total(a, b):\n    return a + b\n"
    findings = await inspected({"cart.py": fix, "old.py": None, "test_cart.py": test, "README.md": "More."})
    assert findings.undo == {"cart.py": None, "old.py": None} and findings.changes_tests and not findings.weakened
    assert [(edit.kind, edit.after.titles) for edit in findings.edits] == [("new", ("test_two",))]
    assert os.fsencode(fix)[findings.faults[0].start : findings.faults[0].end] == b"+"


async def test_an_empty_change(inspected):
    assert await inspected({}) == Findings()


async def test_a_changed_fixture_affects_the_files_that_use_it(inspected):
    findings = await inspected({"conftest.py": BASE["conftest.py"].replace("[1]", "[1, 2]")})
    assert findings.changes_tests and findings.affected_files == ("test_prices.py",)


async def test_odd_files_cost_only_their_own_reading(inspected):
    deep = "def test_deep():\n    assert " + "not " * 5000 + "x\n"
    files = {"test_big.py": "#" * (inspector.LARGEST_FILE + 1), "test_broken.py": "def test_(:", "test_deep.py": deep}
    files |= {"logo.png": "\0\udcff" * 99, "caf\udce9 \n.py": "x = 1\n", "test_cart.py": None}
    findings = await inspected(files | {"test_prices.py": deep.replace("test_deep", "test_prices")})
    assert {"test_big.py", "test_broken.py"} <= set(findings.unread)
    assert set(findings.sources) == {"logo.png", "caf\udce9 \n.py"}
    assert "test_cart.py" in [each.path for each in findings.weakened]


async def test_a_file_that_stalls_the_helper_is_left_unread(inspected, monkeypatch):
    monkeypatch.setattr(inspector, "PATIENCE_SECONDS", 0)
    findings = await inspected({"cart.py": "", "test_cart.py": None, "test_new.py": "def test_new(): ..."})
    assert findings.unread == ("cart.py", "test_new.py") and findings.undo == {"cart.py": None}
    assert findings.deleted_files == ("test_cart.py",)


def test_only_an_old_test_file_in_another_language_is_named_as_unread():
    findings = read({"tests/old.sh": "true\n"}, {"tests/old.sh": ":\n", "tests/new.sh": "true\n"})
    assert findings.unread == ("tests/old.sh",) and findings.changes_tests
