"""Claude Code writes its transcript a moment late, and what a kill catches unwritten is missing on resume."""

import asyncio
import contextlib
from pathlib import Path

from core.base.engines.claude import claude_images


class Transcript:
    def __init__(self) -> None:
        self._path: Path | None = None
        self._checked = 0

    def locate(self, path: Path) -> None:
        if path != self._path:
            self._path, self._checked = path, path.stat().st_size if path.exists() else 0

    async def written(self, message_id: str) -> None:
        """Wait until that message, and so all before it, is on disk. A transcript that never shows it is let be."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(2):
                while self._path and not self._holds(self._path, message_id):
                    await asyncio.sleep(0.01)

    async def drop_images(self) -> bool:
        """Only once the process has gone. Returns whether there were any."""
        try:
            return self._path is not None and await asyncio.to_thread(claude_images.drop_from, self._path)
        except OSError:
            return False

    def _holds(self, path: Path, message_id: str) -> bool:
        try:
            with path.open("rb") as file:
                file.seek(self._checked)
                whole_lines = file.read().rpartition(b"\n")[0]
        except OSError:
            return False
        self._checked += len(whole_lines)
        return message_id.encode() in whole_lines
