"""File locks that the kernel releases when their holder dies, however it dies.

`filelock` cannot share a lock or hand one to a child, and the cluster needs both.
"""

import fcntl
import os
from io import FileIO
from pathlib import Path


def open_private(path: Path, mode: str = "a") -> FileIO:
    return FileIO(path, mode, opener=lambda name, flags: os.open(name, flags, 0o600))


def hold(path: Path, *, shared: bool = False) -> FileIO:
    """Wait for the lock. It lasts until the file is closed, here and in every child that was handed it."""
    file = open_private(path)
    try:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
    except BaseException:
        file.close()
        raise
    return file


def is_held(path: Path) -> bool:
    with open_private(path) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
        # Closing alone would leave it locked in a child that another thread has just forked.
        fcntl.flock(file, fcntl.LOCK_UN)
        return False


def release(file: FileIO) -> None:
    """Give up a lock for certain, even if a forked child has a copy of the file."""
    with file:
        fcntl.flock(file, fcntl.LOCK_UN)
