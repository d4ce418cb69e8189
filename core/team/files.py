"""Files that people and agents send. Each workspace has a folder of them, which all of its agents may read."""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path

from core.base.system.text import well_formed

LONGEST_NAME = 100


def folder_of(home: Path, workspace_id: int) -> Path:
    return home / "files" / str(workspace_id)


def new_path(home: Path, workspace_id: int, name: str) -> Path:
    """An unused path, ending in as much of `name` as is safe."""
    safe = re.sub(r"[^\w.+-]+", "_", well_formed(name)).encode()[-LONGEST_NAME:].decode(errors="ignore").lstrip(".-")
    folder = folder_of(home, workspace_id) / secrets.token_hex(4)
    folder.mkdir(parents=True)
    return folder / (safe or "file")


def mention(paths: Sequence[Path]) -> str:
    """For a text that has no attachments of its own: agents can read the paths."""
    return "".join(f"\n(Attached: {path})" for path in paths)
