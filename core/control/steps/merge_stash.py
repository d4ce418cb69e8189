"""A change that grew from the user's uncommitted edits finds those in its way. With their yes, they go to a stash."""

from pathlib import Path

from core.base.system.text_length import counted
from core.control.actions.delivery import stash_answer
from core.control.steps.merge_batch import Entry
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.checkouts import uncommitted_work
from core.work.delivery import adopted_sessions, merges, takeovers, target_branch
from core.work.delivery.merges import Merge
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.repositories import mirrors


async def clear_or_ask(home: Path, source: Source, entry: Entry, paths: list[str]) -> None:
    """For a change to `paths`, in a queue that something of the user's holds up."""
    issue = entry.issue
    if not source.branch or not await adopted_sessions.of(issue) or await target_branch.obstacle(source, []):
        return
    for checkout, in_the_way in await target_branch.edits_in_the_way(source, paths):
        copy = (await takeovers.first(issue)).head
        newer = await uncommitted_work.unlike(checkout, in_the_way, mirrors.mirror_of(home, source), copy)
        if not set(in_the_way) <= set(entry.merge.may_stash):
            async with changing(issue.workspace):
                if merges.may_go_on(merge := await Merge.get(entry.merge.id), await Issue.get(issue.id)):
                    await stash_answer.ask(issue, merge, checkout.path, in_the_way, newer)
            return
        await uncommitted_work.stash(checkout, in_the_way, name := stash_answer.stash_name(issue))
        async with changing(issue.workspace):
            await entry.merge.change(may_stash=[])
            news = f'Your edits to {counted(len(in_the_way), "file")} are in the stash "{name}", in {checkout.path}.'
            news += f" {stash_answer.typed_since(issue, newer)}" if newer else ""
            await record.add(issue, news)
            await events.emit(issue.thread, "progress", news)
