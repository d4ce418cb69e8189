"""Tells a long-running process whether its state folder is still where it was, and still the same one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.base.system.refusal import Refusal

MARKER = "in-use"

_held: dict[Path, int] = {}
"""Each file stays open, so that a new one in its place cannot get its inode."""


@contextmanager
def anchored(home: Path) -> Iterator[None]:
    _held[home / MARKER] = os.open(home / MARKER, os.O_RDONLY | os.O_CREAT, 0o600)
    try:
        yield
    finally:
        while _held:
            os.close(_held.popitem()[1])


def hold_too(path: Path) -> None:
    """A part of the folder that nothing could make again."""
    if path not in _held:
        _held[path] = os.open(path, os.O_RDONLY)


def is_in_place() -> bool:
    return all(_is_at(path, descriptor) for path, descriptor in _held.items())


def require_in_place(home: Path) -> None:
    if not is_in_place():
        raise gone(home)


def gone(home: Path) -> Refusal:
    return Refusal(
        f"The state folder {home}, or the database in it, was moved or deleted, so pocketcrew has stopped. If it was "
        "moved, put it back in place of any scraps that are there now. If it was deleted, so were the team's issues "
        "and unmerged work: `pocketcrew restore` brings a backup back, and `pocketcrew up FOLDER` starts afresh."
    )


def _is_at(path: Path, descriptor: int) -> bool:
    try:
        return os.path.samestat(path.stat(), os.fstat(descriptor))
    except (FileNotFoundError, NotADirectoryError):
        return False
