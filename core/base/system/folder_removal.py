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
