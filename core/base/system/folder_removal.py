"""Removes a folder in which commands have run."""

import shutil
import subprocess
from contextlib import suppress
from pathlib import Path


def remove(folder: Path) -> None:
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():  # some tools leave read-only folders, and a runaway nests them deeper than Python goes
        subprocess.run(["chmod", "-R", "u+rwx", folder], capture_output=True)
        removal = subprocess.run(["rm", "-rf", folder], capture_output=True, text=True, errors="replace")
        if removal.returncode:
            raise OSError(removal.stderr[-600:].strip())


def remove_large(folder: Path) -> None:
    """A thread that removes files by the thousand would spend its time waiting for Python's lock."""
    if folder.is_dir() and not folder.is_symlink():
        with suppress(OSError):
            subprocess.run(["rm", "-rf", folder], capture_output=True)
    remove(folder)
