import os
from pathlib import Path

import pytest

from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views
from core.work.proof.sites import Site
from tests.paths import ROOT

TOOLS = (ROOT / ".tools").resolve()
NODE_MODULES = TOOLS / "node-runners/node_modules"
GO_CACHE = TOOLS / "go-cache"
"""Kept, or each test would spend a minute on compiling Go's own library."""


def write(site, files):
    for name, text in files.items():
        (site.folder / name).parent.mkdir(parents=True, exist_ok=True)
        (site.folder / name).write_text(text)


@pytest.fixture
async def new_site(tmp_path, own_python, monkeypatch):
    """In the real sandbox, with the runners that deploy/test installs, and no network."""
    folders = [os.environ["PATH"], NODE_MODULES / ".bin", TOOLS / "go/bin", TOOLS / "cargo/bin"]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, folders)))
    GO_CACHE.mkdir(parents=True, exist_ok=True)
    runner = await Runner.start(tmp_path / "state")
    if runner.problem:
        pytest.skip(runner.problem)

    def make(files, name="checkout", **env):
        folder = Path(tmp_path, "state", name)
        folder.mkdir()
        views = Views(folder, folder.with_name(f"{name} home"), writable=(folder, GO_CACHE))
        site = Site(runner, Command("", views, seconds=240, env={"GOCACHE": str(GO_CACHE), **env}))
        write(site, files)
        return site

    return make
