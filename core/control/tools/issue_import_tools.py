"""The CEO's tools for files of issues."""

import asyncio
from typing import Annotated, Literal

from core.base.system.refusal import Refusal
from core.control.tools.arguments import LOOSELY
from core.control.tools.file_tools import locate
from core.control.tools.tool import ToolUse
from core.team.workspace import attachment_files, events
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import issue_index


async def import_issues(
    use: ToolUse,
    path: str,
    dates: Annotated[Literal["day_first", "month_first", "year_first"] | None, LOOSELY] = None,
    encoding: str | None = None,
) -> str:
    """File each row of a CSV or JSON file, such as a Jira or GitHub export. It starts nothing. Give `dates` or
    `encoding` only if the person said which."""
    from core.control.actions.issues import issue_import

    lease, target = use.context.lease, locate(use.context, path)
    if not target.is_file():
        raise Refusal(f"There is no regular file at {path}.")
    reader = await Person.get(lease.turn.person) if lease.turn.person else None
    batch = await issue_import.read(target, reader, dates, encoding or "")
    async with lease.writing():
        imported = await issue_import.store(lease, await Thread.get(lease.turn.thread), batch)
        await use.keep(imported.sentence)
    await issue_index.catch_up(use.context.workspace)
    return imported.sentence


async def export_issues(use: ToolUse, format: Annotated[Literal["csv", "jsonl"] | None, LOOSELY] = None) -> str:
    """Send the person every issue, as a file."""
    from core.control.actions.issues import issue_import

    lease, form = use.context.lease, format or "csv"
    text = await issue_import.export(lease, use.context.workspace, form)
    path = attachment_files.new_path(use.context.machine.settings.home, use.context.workspace, f"issues.{form}")
    await asyncio.to_thread(path.write_bytes, text.encode())
    async with lease.writing():
        await events.emit(lease.turn.thread, "file", author=lease.agent.name, path=str(path))
        return await use.keep("They have the file.")
