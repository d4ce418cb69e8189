"""The step "merging": works through one source's queue of approved changes, and acts on each attempt's outcome."""

from dataclasses import replace

from core.base.jobs.queue import enqueue
from core.base.sandbox.machine import Machine
from core.base.system.text import well_formed
from core.control.actions.lifecycle import rework
from core.control.steps import merge_finish
from core.control.steps.merge_attempt import Attempts
from core.control.steps.merge_batch import Entry
from core.control.steps.merge_outcomes import FailedChecks, Landed, NeedsCard, Outcome, Outdated, Waiting
from core.control.steps.merge_waits import LOOK_SECONDS, Waits
from core.team.messages import asks
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace, changing
from core.work.checkouts.clones import Clone
from core.work.delivery import issue_proofs, merges
from core.work.delivery.changes import Conflict
from core.work.delivery.merges import Merge
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue
from core.work.proof.checks import Result
from core.work.repositories import folders, mirrors


async def nudge(clone: Clone) -> None:
    """A source's merges are made together, so they have a job of their own, which runs `drain`."""
    await enqueue(merges.MERGE_JOB, clone.source.id)


class MergeQueues:
    """Keeps what is known of each source's queue, until that is empty."""

    def __init__(self, machine: Machine) -> None:
        self._machine = machine
        self._attempts: dict[int, Attempts] = {}
        self._waits: dict[int, Waits] = {}

    async def drain(self, source_id: int) -> float | None:
        """A merge that waits for the user holds up no other. Returns when to look again."""
        settings = self._machine.settings
        waits = self._waits.setdefault(source_id, Waits(settings.github_seconds))
        while True:
            source = await Source.get(source_id)
            entries = await _entries(source)
            mirror = mirrors.mirror_of(settings.home, source)
            if not (due := waits.due(source, tip := mirrors.tip_on_disk(mirror), entries)):
                break
            outcomes = await self._attempts_for(source).attempt(due, others_wait_at=tip if due != entries else "")
            tip = mirrors.tip_on_disk(mirror)
            for entry, outcome in outcomes:
                await _act_on(self._machine, source, entry, outcome)
            if waiting := [(entry, outcome) for entry, outcome in outcomes if isinstance(outcome, Waiting)]:
                await waits.hold(source, tip, [entry for entry, _ in waiting], waiting[0][1].watch)
        if not await merges.queue_of(source_id):
            self._attempts.pop(source_id, None)
            await folders.remove(folders.merge_queue(settings.home, source))
        return LOOK_SECONDS if entries else None

    def _attempts_for(self, source: Source) -> Attempts:
        """What has passed under other commands counts no longer."""
        kept = self._attempts.get(source.id)
        if kept is None or kept.source.to_dict() != source.to_dict():
            kept = self._attempts[source.id] = Attempts(self._machine, source)
        return kept


async def _entries(source: Source) -> list[Entry]:
    if (await Workspace.get(source.workspace)).paused:
        return []
    queued = [Entry(merge, await Issue.get(merge.issue)) for merge in await merges.queue_of(source.id)]
    return [each for each in queued if merges.may_go_on(each.merge, each.issue)]


async def _act_on(machine: Machine, source: Source, entry: Entry, outcome: Outcome) -> None:
    if isinstance(outcome, Waiting) and well_formed(outcome.reason) in ("", entry.merge.waiting_for):
        return
    tip = mirrors.tip_on_disk(mirrors.mirror_of(machine.settings.home, source))
    async with changing(source.workspace):
        merge, issue = await Merge.get(entry.merge.id), await Issue.get(entry.issue.id)
        if merge.state == "void":
            return
        match outcome:
            case Landed(commit):
                await merge.change(state="merged", waiting_for="")
                await merge_finish.finish(issue, source, commit, pushed=merge.push)
            case Waiting(reason):
                await _note_wait(merge, issue, reason)
            case Conflict(paths):
                target = source.branch or "edits made in the folder since,"
                advice = rework.CONFLICT_ADVICE.format(commit=merge.commit[:12])
                await _send_back(merge, issue, tip, f"it conflicts with {target} in {', '.join(paths[:20])}", advice)
            case FailedChecks(report):
                problem = f"the checks fail on top of the latest {source.branch or 'files'}"
                await _send_back(merge, issue, tip, problem, report)
            case NeedsCard(result):
                await _ask_again(merge, issue, source, tip, result)
            case Outdated(reason):
                await merges.drop(merge, issue)
                await record.add(issue, f"Taken out of the merge queue, since {reason}.")
                await issue_moves.move(issue, "approval")


async def _note_wait(merge: Merge, issue: Issue, reason: str) -> None:
    await merge.change(waiting_for=reason)
    await record.add(issue, f"The merge waits: {reason}.")
    if await asks.open_about(issue.workspace, issue.id, "stash"):
        return
    news = f"#{issue.number} waits to merge: {reason}, and it lands by itself."
    await events.emit(issue.thread, "notice", news, issue=issue.id)


async def _ask_again(merge: Merge, issue: Issue, source: Source, tip: str, result: Result) -> None:
    await merges.drop(merge, issue)
    proof = issue_proofs.of(issue)
    old_failures = tuple(dict.fromkeys([*result.old_failures, *proof.old_failures]))
    proof = replace(
        proof, old_failures=old_failures, warnings=tuple(dict.fromkeys([*proof.warnings, *result.warnings]))
    )
    what = "passed only on the second try" if not result.old_failures else "have failures that are not of this change"
    await record.add(issue, f"Rebased on {tip[:10]}, where its checks {what}.")
    await issue_moves.move(issue, "approval", proof=proof.dump())
    if merge.approval:
        news = f"#{issue.number} is not merged yet: on the latest {source.branch or 'files'} its checks {what}, "
        news += "so you get a new card."
        await events.emit(issue.thread, "notice", news, issue=issue.id)


async def _send_back(merge: Merge, issue: Issue, tip: str, problem: str, detail: str) -> None:
    await merges.drop(merge, issue)
    await rework.send_back(
        issue, tip, f"Your change was not merged: {problem}. Your clone has been moved onto that branch.\n\n{detail}"
    )
    news = f"#{issue.number} was not merged: {problem}. It is back with its builder"
    news += "." if merge.approval is None else ", and you will get a new card."
    await events.emit(issue.thread, "notice", news, issue=issue.id)
