"""Files that people and agents send. Each workspace has a folder of them, which all of its agents may read."""

import os
import re
import secrets
import shutil
import stat
from collections.abc import Sequence
from pathlib import Path

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed

LONGEST_NAME = 100
LARGEST_SENT = 50 * 10**6
MOST_AT_ONCE = 10
PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_CHUNK = 2**20


def folder_of(home: Path, workspace_id: int) -> Path:
    return home / "files" / str(workspace_id)


def new_path(home: Path, workspace_id: int, name: str) -> Path:
    """An unused path, ending in as much of `name` as is safe."""
    safe = re.sub(r"[^\w.+-]+", "_", well_formed(name)).encode()[-LONGEST_NAME:].decode(errors="ignore").lstrip(".-")
    folder = folder_of(home, workspace_id) / secrets.token_hex(4)
    folder.mkdir(parents=True)
    return folder / (safe or "file")


def name_of(path: Path | str) -> str:
    """By which `named` finds it."""
    return "/".join(Path(path).parts[-2:])


def names(paths: str) -> list[str]:
    return [name_of(path) for path in paths.splitlines()]


def named(home: Path, workspace_id: int, name: str) -> Path:
    path = folder_of(home, workspace_id) / name
    if not (re.fullmatch(r"[0-9a-f]{8}/[\w+][\w.+-]{0,120}", name) and os.path.isfile(path)):  # noqa: PTH113
        raise Refusal(f"This workspace has no file {name[:200]}.")
    return path


def picture_type(name: str) -> str:
    """Its media type, if it is a picture that can hold no script."""
    kind = PICTURES.get(Path(name).suffix.lower())
    return f"image/{kind}" if kind else ""


def mention(paths: Sequence[Path]) -> str:
    """For a text that has no attachments of its own: agents can read the paths."""
    return "".join(f"\n(Attached: {path})" for path in paths)


def keep_copies(home: Path, workspace_id: int, originals: Sequence[Path]) -> list[Path]:
    """The originals may have changed or gone by the time that they are read. It keeps all of them, or none."""
    require_few_enough(len(originals))
    copies = [new_path(home, workspace_id, original.name) for original in originals]
    try:
        for original, copy in zip(originals, copies, strict=True):
            _copy(original, copy)
    except BaseException:
        for copy in copies:
            shutil.rmtree(copy.parent, ignore_errors=True)
        raise
    return copies


def require_few_enough(count: int) -> None:
    if count > MOST_AT_ONCE:
        raise Refusal(f"At most {MOST_AT_ONCE} files can be attached at once.")


def _copy(source: Path, copy: Path) -> None:
    """It checks the file that it has opened, which may no longer be the one that was looked at."""
    with os.fdopen(os.open(source, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        facts = os.fstat(file.fileno())
        if not stat.S_ISREG(facts.st_mode) or not facts.st_size:
            raise Refusal(f"{source.name} is empty, and chats take no empty files.")
        if facts.st_size > LARGEST_SENT:
            raise Refusal(f"{source.name} is over {LARGEST_SENT // 10**6} MB: send a part, or say where it is.")
        with copy.open("wb") as out:
            while chunk := file.read(min(_CHUNK, facts.st_size - out.tell())):
                out.write(chunk)
