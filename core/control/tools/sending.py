"""Sending a file to the person."""

import asyncio
import os
import shutil
import stat
from pathlib import Path

from core.base.system.refusal import Refusal
from core.control.tools.files import locate
from core.control.tools.tool import Use
from core.team import events, files

LARGEST_SENT = 50 * 10**6
_CHUNK = 2**20


async def send_file(use: Use, path: str, caption: str = "") -> str:
    """Send the person a file or an image that you can read, of at most 50 MB."""
    lease, target = use.desk.lease, locate(use.desk, path)
    if not target.is_file():
        raise Refusal(f"There is no regular file at {path}.")
    # A copy, since the original may have changed or gone by the time that it is delivered.
    copy = files.new_path(use.desk.machine.settings.home, lease.agent.workspace, target.name)
    try:
        await asyncio.to_thread(_copy, target, copy)
    except BaseException:
        shutil.rmtree(copy.parent, ignore_errors=True)
        raise
    async with lease.writing():
        await events.emit(lease.turn.thread, "file", caption, author=lease.agent.name, path=str(copy))
        return await use.keep(f"Sent {path}.")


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
