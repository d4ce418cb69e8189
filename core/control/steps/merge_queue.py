"""The step "merging": works through one source's queue of approved changes, and acts on each attempt's outcome."""

from dataclasses import replace

from core.base.jobs.queue import enqueue
from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.base.system.text import well_formed
from core.control.actions.lifecycle import rework
from core.control.steps import merge_finish
from core.control.steps.merge_attempt import FailedChecks, Halt, Landed, NeedsCard, Waiting, attempt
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
from core.work.repositories import mirrors

LOOK_AGAIN_SECONDS = 2


async def nudge(clone: Clone) -> None:
    """A source's merges are made one at a time, so they have a job of their own, which runs `drain`."""
    await enqueue(merges.MERGE_JOB, clone.source.id)


async def drain(machine: Machine, source_id: int) -> float | None:
    """A merge that waits for the user holds up no other. Returns when to look again."""
    waits = [
        machine.settings.github_seconds if merge.push else LOOK_AGAIN_SECONDS  # each look may reach the remote
        for merge in await merges.queue_of(source_id)
        if await _see_through(machine, merge.id)
    ]
    return min(waits, default=None)


async def _see_through(machine: Machine, merge_id: int) -> bool:
    """Whether the merge is left waiting."""
    while True:
        merge = await Merge.get(merge_id)
        issue = await Issue.get(merge.issue)
        if merge.state == "void" or not issue.is_at("merging") or (await Workspace.get(issue.workspace)).paused:
            return False
        if (issue.follow_up and merge.state == "queued") or await _is_outdated(merge, issue):
            return False
        try:
            outcome = await attempt(machine, merge, issue)
        except OUTAGES:
            raise
        except Exception as error:
            outcome = Waiting(f"{explain(error).rstrip('.')}. Mend that")
        if outcome is not None:
            await _act_on(machine, merge, issue, outcome)
            return isinstance(outcome, Waiting)


async def _is_outdated(merge: Merge, issue: Issue) -> bool:
    """Whether the policy has changed under it. It then goes back for the card that the new one calls for."""
    source = await Source.get(merge.source)
    may_go_unasked = source.policy == "auto" or (source.merges_unasked and issue_proofs.of(issue).verdict == "proven")
    lacks_a_card = merge.approval is None and merge.state == "queued" and not may_go_unasked
    if not (source.lands_on_remote or lacks_a_card):
        return False
    async with changing(issue.workspace):
        if (await Merge.get(merge.id)).state != "void":
            await merge.change(state="void")
            await record.add(issue, "Taken out of the merge queue, since the delivery policy has changed.")
            await issue_moves.move(await Issue.get(issue.id), "approval")
    return True


async def _act_on(machine: Machine, merge: Merge, issue: Issue, outcome: Landed | Halt) -> None:
    source = await Source.get(merge.source)
    if isinstance(outcome, Waiting) and well_formed(outcome.reason) in ("", merge.waiting_for):
        return
    tip = await mirrors.mirror_of(machine.settings.home, source).resolve(mirrors.TARGET)
    async with changing(issue.workspace):
        merge, issue = await Merge.get(merge.id), await Issue.get(issue.id)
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


async def _note_wait(merge: Merge, issue: Issue, reason: str) -> None:
    await merge.change(waiting_for=reason)
    await record.add(issue, f"The merge waits: {reason}.")
    news = f"#{issue.number} waits to merge: {reason}, and it lands by itself."
    await events.emit(issue.thread, "notice", news, issue=issue.id)


async def _ask_again(merge: Merge, issue: Issue, source: Source, tip: str, result: Result) -> None:
    await merge.change(state="void")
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
    await merge.change(state="void")
    await rework.send_back(
        issue, tip, f"Your change was not merged: {problem}. Your clone has been moved onto that branch.\n\n{detail}"
    )
    news = f"#{issue.number} was not merged: {problem}. It is back with its builder"
    news += "." if merge.approval is None else ", and you will get a new card."
    await events.emit(issue.thread, "notice", news, issue=issue.id)
