"""Writes a file so that a reader, or the next start after a kill, finds all of the old content or all of the new."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

PRIVATE = 0o600
USUAL = 0o666


@contextmanager
def replacing(path: Path, mode: int = USUAL) -> Iterator[IO[bytes]]:
    """What is written takes the place of `path` when the block ends, unless it ends with an error."""
    draft = path.with_name(f".{secrets.token_hex(8)}.tmp")
    try:
        with os.fdopen(os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes, mode: int = USUAL) -> None:
    with replacing(path, mode) as file:
        file.write(content.encode() if isinstance(content, str) else content)
