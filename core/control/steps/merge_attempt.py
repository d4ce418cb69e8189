"""One try at landing a queued change: rebase it, check it again if need be, and move the target branch."""

from collections.abc import Awaitable
from dataclasses import dataclass

from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.team.permissions import rights
from core.team.workspace import events, sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import base_waits, changes, check_plans, issue_proofs, pushes, target_branch
from core.work.delivery.changes import Conflict
from core.work.delivery.merges import Merge
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.proof import blame, checks
from core.work.proof.checks import Plan, Result
from core.work.repositories import mirrors


@dataclass(frozen=True)
class Landed:
    commit: str


@dataclass(frozen=True)
class Waiting:
    reason: str
    """Empty when an ask already says why."""


@dataclass(frozen=True)
class FailedChecks:
    report: str


@dataclass(frozen=True)
class NeedsCard:
    """The rebased commit passed only on the second try, or but for old failures, and no card has told of that."""

    result: Result


Halt = Waiting | Conflict | FailedChecks | NeedsCard


async def attempt(machine: Machine, merge: Merge, issue: Issue) -> Landed | Halt | None:
    """One try at landing. None says that things changed meanwhile, so the queue should be read again."""
    home, source = machine.settings.home, await Source.get(merge.source)
    tip = await mirrors.sync(home, source)
    if merge.candidate and await mirrors.mirror_of(home, source).contains(tip, merge.candidate):
        return Landed(merge.candidate)
    await _change_state(issue, merge, "landing", "queued")
    paths = [file.path for file in await changes.files(home, source, merge.commit)]
    if source.branch:
        obstacle = await target_branch.obstacle(source, paths)
    else:
        obstacle = await target_branch.obstacle_in_folder(home, source, paths)
    if obstacle:
        return Waiting(obstacle)
    if merge.push and await _or_no_push(merge, issue, pushes.catch_up(home, source, tip)):
        return None
    if merge.onto != tip:
        return await _rebase_and_check(machine, merge, issue, source, tip)
    if not await _change_state(issue, merge, "queued", "landing"):
        return None
    if merge.push and await _or_no_push(merge, issue, pushes.is_overtaken(home, source, merge.candidate)):
        return None
    try:
        return Landed(merge.candidate) if await target_branch.land(home, source, merge.candidate, tip) else None
    except Refusal:
        await _change_state(issue, merge, "landing", "queued")  # so that it can be cancelled while it waits
        raise


async def _rebase_and_check(machine: Machine, merge: Merge, issue: Issue, source: Source, tip: str) -> Halt | None:
    """Make the commit that would land on `tip`, and check it unless that very commit has passed that very check."""
    candidate = await changes.rebase(machine.settings.home, issue, source, merge.commit, tip)
    if isinstance(candidate, Conflict):
        return candidate
    plan = await check_plans.plan_for(machine, source, merge.commit)
    if plan != Plan() and (candidate, plan.check) != (issue.commit, issue.checked_with):
        if issue.broken_base == tip or not await rights.for_source_commands(machine, source, issue.thread):
            return Waiting("")
        context = check_plans.context_for(machine, issue, await sources.headed_by(source))
        result = await blame.judge(context, candidate, tip, plan)
        if not await base_waits.settle(issue, source, tip, result):
            return Waiting("")
        if result.failed:
            return FailedChecks(result.report)
        is_newly_flaky = result.needed_second_try and checks.SECOND_TRY not in issue_proofs.findings(issue)
        if is_newly_flaky or not set(result.old_failures) <= set(issue_proofs.of(issue).old_failures):
            return NeedsCard(result)
    await merge.change(candidate=candidate, onto=tip)
    return None


async def _or_no_push(merge: Merge, issue: Issue, work: Awaitable[bool]) -> bool:
    """What cannot be pushed is merged all the same, and the person is told."""
    try:
        return await work
    except Refusal as refusal:
        async with changing(issue.workspace):
            await merge.change(push=False)
            news = f"#{issue.number} is merged here only, and not pushed. {refusal}"
            await record.add(issue, news)
            await events.emit(issue.thread, "notice", news, issue=issue.id)
        return False


async def _change_state(issue: Issue, merge: Merge, old: str, new: str) -> bool:
    async with changing(issue.workspace):
        if new == "landing" and (await Issue.get(issue.id)).follow_up:
            return False
        return bool(
            await fetch("UPDATE merge SET state = $3 WHERE id = $1 AND state = $2 RETURNING id", merge.id, old, new)
        )
