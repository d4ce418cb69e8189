"""`forge apply` on a real folder."""

import json
import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest

from core.base.edits import applier, folder
from core.base.system.refusal import Refusal
from tests.core.base.edits.block_text import block


@pytest.fixture
def root(tmp_path):
    (root := tmp_path / "repository").joinpath(".git").mkdir(parents=True)
    for path in (root / "a.py", root / ".git/config", tmp_path / "outside.py"):
        path.write_text("x = 1\n")
    for name, target in {
        "link.py": "a.py",
        "out.py": "../outside.py",
        "up": "..",
        "git": ".git",
        "loop": "loop",
    }.items():
        (root / name).symlink_to(target)
    return root


def apply(root, text):
    folder.write(root, changes := applier.apply(text, partial(folder.read, root)))
    return changes


def everything(root):
    return {path: path.is_file() and path.read_bytes() for path in root.parent.rglob("*")}


@pytest.mark.parametrize(
    "path",
    [
        "../new.py",
        "{outside}/new.py",
        "up/new.py",
        "..\\new.py",
        ".git/hooks/x",
        "b/.GIT/x",
        "git/x",
        "loop/x",
        "a.py/x",
    ],
)
def test_a_path_that_may_not_be_written_changes_no_file(root, path):
    before = everything(root)
    with pytest.raises(Refusal):
        apply(
            root,
            block("x = 1\n", "x = 2\n")
            + block("", "x\n", "new/b.py")
            + block("", "x\n", path.format(outside=root.parent)),
        )
    with pytest.raises(Refusal, match="outside"):
        apply(root, block("x = 1\n", "x = 2\n", "out.py"))
    assert everything(root) == before


def test_a_link_stays_a_link_and_is_the_same_file_as_its_target(root):
    (root / "a.py").chmod(0o750)
    before = everything(root)
    changes = apply(
        root, block("x = 1\n", "x = 2\n", "link.py") + block("x = 2\n", "x = 3\n", "./a.py") + block("", "", "p/q/r.py")
    )
    assert (root / "link.py").is_symlink() and (root / "a.py").read_text() == "x = 3\n" and (root / "p/q/r.py").exists()
    folder.roll_back(root, changes)
    assert everything(root) == before and (root / "a.py").stat().st_mode & 0o777 == 0o750


def test_the_command_applies_all_or_fails_in_one_line_and_makes_no_state(root, tmp_path, monkeypatch):
    monkeypatch.setenv("POCKETCREW_HOME", str(tmp_path / "state"))
    argv = [Path(sys.executable).with_name("pocketcrew"), "forge", "apply", root, "--json"]
    run = partial(subprocess.run, argv, capture_output=True, text=True)
    refused = run(input=block("", "y\n", "b.py") + block("x = 7\n", "x = 2\n"))
    assert (refused.returncode, refused.stdout, refused.stderr.count("\n")) == (1, "", 1) and "x = 1" in refused.stderr
    done = run(input=block("", "y\n", "b.py") + block("x = 1\n", "x = 2\n"))
    assert json.loads(done.stdout) == [{"path": "b.py", "change": "created"}, {"path": "a.py", "change": "edited"}]
    assert (root / "a.py").read_text() == "x = 2\n" and not (tmp_path / "state").exists()
