"""Tells whether any of some files has changed, with no process started."""

import stat
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, eq=False)
class FileWatch:
    """Make it before reading the files, so that a change in between is not missed."""

    files: tuple[Path, ...]
    stamps: tuple[object, ...]

    @staticmethod
    def of(files: Iterable[Path]) -> "FileWatch":
        each_once = tuple(dict.fromkeys(files))
        return FileWatch(each_once, tuple(map(_stamp, each_once)))

    def has_changed(self) -> bool:
        return tuple(map(_stamp, self.files)) != self.stamps


def _stamp(file: Path) -> object:
    """Of a folder, only that it is one: what comes and goes in it is not watched."""
    try:
        facts = file.lstat()
    except OSError:
        return None
    if stat.S_ISDIR(facts.st_mode):
        return facts.st_mode
    return facts.st_mode, facts.st_ino, facts.st_mtime_ns, facts.st_size
