"""The folder in a site's home that one run's reporters lie in, and the lines of shell that lead runners to them.

The folder is put on the PATH, on PYTHONPATH and in NODE_OPTIONS. A runner that finds it there takes it off again
for its tests, so what they start in turn is not reported. A command that loses a variable only loses its reports.
"""

import json
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from core.base.system import folder_removal
from core.work.proof.results import CaseResult
from core.work.proof.runners.untrusted_files import read_plain
from core.work.proof.sites import Site

ASSETS = Path(__file__).with_name("assets")
WRAPPED = ("python", "python3", "pytest", "coverage", "uv", "poetry", "node", "go", "cargo")
"""Go and Cargo have no other way in. The rest get back a variable that the command has set anew."""


@dataclass(frozen=True)
class RunFolder:
    path: Path

    @classmethod
    def make(cls, site: Site, only: Sequence[CaseResult]) -> "RunFolder":
        site.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        path = Path(tempfile.mkdtemp(prefix=".proof-", dir=site.home))
        shutil.copytree(ASSETS, path, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        for name in ("reports", "bin"):
            (path / name).mkdir()
        _announce_to_pytest(path)
        wanted = [{"id": case.id, "path": case.path, "titles": case.titles, "runner": case.runner} for case in only]
        plan = {"root": str(site.folder), "home": str(site.home), "only": wanted or None}
        (path / "plan.json").write_text(json.dumps(plan))
        (path / "wrapper").write_text(_wrapper(path))
        (path / "wrapper").chmod(0o700)
        return cls(path)

    @property
    def reports(self) -> Path:
        return self.path / "reports"

    def script(self, check: str) -> str:
        """Only programs that are there get a wrapper, so that a command which looks for one is not misled."""
        folder = shlex.quote(str(self.path))
        link = f'command -v "$__name" >/dev/null && ln -s ../wrapper {folder}/bin/"$__name"'
        note_last = f'printf %s "$BASH_COMMAND" 2>/dev/null >|{folder}/last || :'
        steps = [
            f"for __name in {' '.join(WRAPPED)}; do {link}; done",
            f'export PATH={folder}/bin:"$PATH"',
            *_exports(self.path),
        ]
        if "&&" in check:
            steps.append(f'[ -z "${{BASH_VERSION-}}" ] || {{ set -T; trap {shlex.quote(note_last)} DEBUG; }}')
        return "; ".join([*steps, check])

    def last_command(self) -> str:
        """Of a check with `&&` in it, the last command that the shell began."""
        return (read_plain(self.path / "last", 100_000) or b"").decode(errors="replace")

    def remove(self) -> None:
        if self.path.is_symlink():
            self.path.unlink()
        else:
            folder_removal.remove(self.path)


def _exports(path: Path) -> list[str]:
    """Each adds to what the variable holds, unless it is there already."""
    folder = shlex.quote(str(path))
    preload = shlex.quote(f"--require {json.dumps(str(path / 'preload.cjs'), ensure_ascii=False)}")
    return [
        f'case "${{PYTHONPATH-}}" in *{folder}*) ;; *) export PYTHONPATH={folder}"${{PYTHONPATH:+:$PYTHONPATH}}"; esac',
        f'case "${{NODE_OPTIONS-}}" in *{folder}*) ;; *) export NODE_OPTIONS={preload}" ${{NODE_OPTIONS-}}"; esac',
    ]


def _wrapper(path: Path) -> str:
    variables = {"folder": str(path), "python": os.path.realpath(sys.executable)}
    lines = [f"__{name}={shlex.quote(value)}" for name, value in variables.items()]
    instrument = f"instrument() {{ {'; '.join(_exports(path))}; }}"
    return "\n".join(["#!/bin/sh", *lines, instrument, (ASSETS / "wrapper.sh").read_text()])


def _announce_to_pytest(path: Path) -> None:
    """As an entry point, since a plugin that PYTEST_PLUGINS names fails the run wherever it cannot be imported."""
    about = path / "pocketcrew_proof-1.dist-info"
    about.mkdir()
    (about / "METADATA").write_text("Metadata-Version: 2.1\nName: pocketcrew-proof\nVersion: 1\n")
    (about / "entry_points.txt").write_text("[pytest11]\npocketcrew_pytest = pocketcrew_pytest\n")
