"""Makes a run see every edit since the last one, however quick or small it was.

Python takes bytecode for current if its source has the same size and second. Cargo and make rebuild only from a
file that is newer than what they built, which one that was put back with its old times is not.
"""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from core.work.proof.sites import Site

_NOT_EDITED = {".git", ".venv", ".tox", "node_modules", "target", "__pycache__"}
_STAMP = ".proof-last-run"


def note_run(site: Site) -> None:
    with suppress(OSError):
        (site.home / _STAMP).unlink(missing_ok=True)
        (site.home / _STAMP).touch(exist_ok=False)


def expire(site: Site) -> None:
    try:
        last_run = (site.home / _STAMP).lstat().st_mtime_ns
    except OSError:
        last_run = 0
    for folder, names in _folders(site.folder):
        with suppress(OSError):
            _drop_bytecode(folder)
        for name in names if last_run else ():
            with suppress(OSError):
                times = os.lstat(f"{folder}/{name}")
                if times.st_mtime_ns < last_run <= times.st_ctime_ns:
                    os.utime(folder / name, follow_symlinks=False)


def _folders(root: Path) -> Iterator[tuple[Path, list[str]]]:
    with suppress(RecursionError):
        for folder, inner, names in os.walk(root):
            inner[:] = [name for name in inner if name not in _NOT_EDITED]
            yield Path(folder), names


def _drop_bytecode(folder: Path) -> None:
    cache = folder / "__pycache__"
    if cache.is_symlink():
        return
    for compiled in cache.iterdir():
        source = folder / f"{compiled.name.partition('.')[0]}.py"
        with suppress(OSError):
            if source.lstat().st_ctime_ns >= compiled.lstat().st_mtime_ns:
                compiled.unlink()
