"""Reads files that a repository's code has written. Its processes have ended, so nothing changes meanwhile."""

from pathlib import Path


def is_plain(path: Path) -> bool:
    """Whether it is a regular file with no link on the way to it."""
    try:
        return path.resolve() == path and path.is_file()
    except (OSError, RuntimeError):
        return False


def read_plain(path: Path, most_bytes: int) -> bytes | None:
    """None for a link, a pipe, a larger file, or one that cannot be read."""
    try:
        return path.read_bytes() if is_plain(path) and path.stat().st_size <= most_bytes else None
    except OSError:
        return None
