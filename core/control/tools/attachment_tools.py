"""Sending a file to the person, and attaching files to mail and issues."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

from core.base.system.refusal import Refusal
from core.control.tools.file_tools import locate
from core.control.tools.tool import ToolUse, TurnContext
from core.team.workspace import attachment_files, attachment_sync, events


async def send_file(use: ToolUse, path: str, caption: str = "") -> str:
    """Send the person a file or image, up to 50 MB."""
    lease, (copy,) = use.context.lease, await keep_copies(use.context, [path])
    async with lease.writing():
        await events.emit(lease.turn.thread, "file", caption, author=lease.agent.name, path=str(copy))
        return await use.keep(f"Sent {path}.")


async def keep_copies(context: TurnContext, paths: Sequence[str] | None) -> list[Path]:
    targets = [locate(context, path) for path in paths or ()]
    if missing := [path for path, target in zip(paths or (), targets, strict=True) if not target.is_file()]:
        raise Refusal(f"There is no regular file at {missing[0]}.")
    home = context.machine.settings.home
    copies = await asyncio.to_thread(attachment_files.keep_copies, home, context.workspace, targets)
    return await attachment_sync.handed_in(home, context.workspace, copies)
