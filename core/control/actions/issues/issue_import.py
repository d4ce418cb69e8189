"""Importing and exporting issues. Neither wakes anybody or makes a sound."""

import asyncio
from collections import Counter
from dataclasses import dataclass
from datetime import tzinfo
from pathlib import Path

from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.team.permissions.rights import Actor, as_actor
from core.team.workspace import quiet_hours, sources
from core.team.workspace.people import Person
from core.team.workspace.threads import Thread
from core.work.issues.exchange import export_files, import_store, imported_rows, sheets
from core.work.issues.exchange.dates import Order
from core.work.issues.exchange.import_store import Ties
from core.work.issues.exchange.imported_rows import Arrival
from core.work.issues.exchange.sheets import Sheet


@dataclass(frozen=True)
class Batch:
    arrivals: list[Arrival]
    ties: Ties
    remarks: list[str]
    """What the person should know of how the file was read."""


async def read(path: Path, reader: Person | None = None, order: Order | None = None, encoding: str = "") -> Batch:
    """Slow for a large file, so do it before the transaction. Times with no offset are in the reader's zone."""

    def parse(zone: tzinfo) -> Batch:
        sheet = sheets.read(path, encoding)
        found = imported_rows.of(sheet.rows, zone, order)
        return Batch(found, import_store.ties_of(found), _remarks(sheet))

    return await asyncio.to_thread(parse, quiet_hours.zone_of(reader or Person()))


async def store(actor: Actor, thread: Thread, batch: Batch) -> ActResult[range]:
    """The facts are the new issues' numbers."""
    async with as_boss(actor, thread.workspace, "member") as boss:
        first = await import_store.store(
            batch.arrivals, batch.ties, boss.top, thread.id, await sources.of(thread.workspace)
        )
    numbers = range(first, first + len(batch.arrivals))
    return ActResult(numbers, _summary(batch, numbers))


async def export(actor: Actor, workspace_id: int, form: str) -> str:
    async with as_actor(actor, workspace_id, "viewer", "manager"):
        pass  # the check alone: many issues are read without the workspace's lock
    return await asyncio.to_thread(export_files.written, await export_files.rows_of(workspace_id), form)


def _summary(batch: Batch, numbers: range) -> str:
    statuses = Counter(each.values["status"].replace("_", " ") for each in batch.arrivals)
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses.most_common())
    span = f"#{numbers[0]} to #{numbers[-1]}" if len(numbers) > 1 else f"#{numbers[0]}"
    summary = f"Imported {len(numbers):,} issue{'s' if len(numbers) > 1 else ''} as {span}: {counts}."
    if unknown := list(dict.fromkeys(word for each in batch.arrivals for word in each.unknown)):
        summary += f" Not known as a status or priority, and taken as todo or medium: {', '.join(unknown[:10])}."
    return " ".join([summary, *batch.remarks])


def _remarks(sheet: Sheet) -> list[str]:
    remarks = []
    if sheet.left_out:
        named = [f"{row.place} (“{one_line(row.cells[0][1], 30)}”)" for row in sheet.left_out[:5]]
        more = f" and {len(sheet.left_out) - 5:,} more" if len(sheet.left_out) > 5 else ""
        remarks.append(f"Left out as a total or a footer: {', '.join(named)}{more}.")
    if sheet.guessed_encoding:
        words = (word for row in sheet.rows for _, cell in row.cells for word in str(cell).split())
        sample = next((f", as in “{one_line(word, 30)}”" for word in words if not word.isascii()), "")
        remarks.append(f"The file was read as {sheet.guessed_encoding}{sample}; --encoding names another.")
    return remarks
