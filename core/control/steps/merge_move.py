"""Lands a batch that has passed. The branch moves once, to the commit that was checked, after that is in the rows."""

from collections.abc import Awaitable
from pathlib import Path

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.steps import merge_batch
from core.control.steps.merge_batch import Batch, Entry
from core.control.steps.merge_outcomes import Landed, Outcomes
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import merges, pushes, target_branch
from core.work.delivery.merges import Merge
from core.work.issues import record
from core.work.issues.issues import Issue

RELEASE = "UPDATE merge SET state = 'queued' WHERE id = ANY($1) AND state = 'landing'"


async def land(home: Path, source: Source, batch: Batch, tip: str) -> Outcomes:
    """Nothing lands if the branch has moved, or if any of the batch is no longer to be merged."""
    entries, head = merge_batch.entries_of(batch), batch[-1].candidate
    if not await _claim(source, batch):
        return []
    if entries[0].merge.push and await or_no_push(entries, pushes.is_overtaken(home, source, head)):
        return []
    try:
        has_landed = await target_branch.land(home, source, head, tip)
    except Refusal:
        await release(entries)  # so that they can be cancelled while they wait
        raise
    return [(link.entry, Landed(link.candidate)) for link in batch] if has_landed else []


async def release(entries: list[Entry]) -> None:
    """For those that were about to land, and have not."""
    if claimed := [each.merge.id for each in entries if each.merge.state == "landing"]:
        async with changing(entries[0].issue.workspace):
            await fetch(RELEASE, claimed)


async def or_no_push(entries: list[Entry], work: Awaitable[bool]) -> bool:
    """What cannot be pushed is merged all the same, and the person is told."""
    try:
        return await work
    except Refusal as refusal:
        async with changing(entries[0].issue.workspace):
            for each in entries:
                await each.merge.change(push=False)
                news = f"#{each.issue.number} is merged here only, and not pushed. {refusal}"
                await record.add(each.issue, news)
                await events.emit(each.issue.thread, "notice", news, issue=each.issue.id)
        return False


async def _claim(source: Source, batch: Batch) -> bool:
    """All of them or none. From here on none can be withdrawn, and after a kill its commit tells if it has landed."""
    async with changing(source.workspace) as workspace:
        for link in batch:
            await link.entry.merge.change(candidate=link.candidate, onto=link.onto)
        for link in batch:
            merge, issue = await Merge.get(link.entry.merge.id), await Issue.get(link.entry.issue.id)
            if workspace.paused or merge.state != "queued" or not merges.may_go_on(merge, issue):
                return False
        for link in batch:
            await link.entry.merge.change(state="landing")
    return True
