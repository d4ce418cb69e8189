"""The CEO's tools for files of issues."""

import asyncio
from typing import Annotated, Literal

from core.base.system.refusal import Refusal
from core.control.tools.arguments import LOOSELY
from core.control.tools.file_tools import locate
from core.control.tools.tool import Use
from core.team.workspace import attachment_files, events
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues import issue_index


async def import_issues(
    use: Use,
    path: str,
    dates: Annotated[Literal["day_first", "month_first", "year_first"] | None, LOOSELY] = None,
    encoding: str | None = None,
) -> str:
    """File each row of a CSV or JSON file, such as a Jira or GitHub export. It starts nothing. Give `dates` or
    `encoding` only if the person said which."""
    from core.control.actions.issues import issue_import

    lease, target = use.desk.lease, locate(use.desk, path)
    if not target.is_file():
        raise Refusal(f"There is no regular file at {path}.")
    reader = await Person.get(lease.turn.person) if lease.turn.person else None
    batch = await issue_import.read(target, reader, dates, encoding or "")
    async with lease.writing():
        summary = await use.keep((await issue_import.store(lease, await Thread.get(lease.turn.thread), batch)).summary)
    await issue_index.catch_up(use.desk.workspace)
    return summary


async def export_issues(use: Use, format: Annotated[Literal["csv", "jsonl"] | None, LOOSELY] = None) -> str:
    """Send the person every issue, as a file."""
    from core.control.actions.issues import issue_import

    lease, form = use.desk.lease, format or "csv"
    text = await issue_import.export(lease, use.desk.workspace, form)
    path = attachment_files.new_path(use.desk.machine.settings.home, use.desk.workspace, f"issues.{form}")
    await asyncio.to_thread(path.write_bytes, text.encode())
    async with lease.writing():
        await events.emit(lease.turn.thread, "file", author=lease.agent.name, path=str(path))
        return await use.keep("They have the file.")
