"""The merge queue of each source. A row is the intent, stored before the user's branch is touched."""

from collections.abc import Awaitable
from dataclasses import dataclass

from piccolo.columns import Boolean, Text

from core.base.jobs.queue import enqueue
from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.team.messages.asks import Ask
from core.team.permissions import rights
from core.team.workspace import events, sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import base_failures, changes, checks, pushes, target_branch
from core.work.delivery.changes import Conflict
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.repositories import mirrors

MERGE_JOB = "merge"


class Merge(Row):
    issue = link(Issue)
    source = link(Source)
    approval = link(Ask, null=True)
    """None where the source merges by itself."""
    push = Boolean()
    commit = Text()
    candidate = Text()
    """`commit` rebased on `onto`, with its checks passed."""
    onto = Text()
    state = Text(default="queued")
    waiting_for = Text()

    rules = (
        "CREATE UNIQUE INDEX merge_once ON merge (issue) WHERE state <> 'void'",
        "CREATE UNIQUE INDEX merge_one_per_approval ON merge (approval)",
        "CREATE INDEX merge_queue ON merge (source) WHERE state IN ('queued', 'landing')",
        "ALTER TABLE merge ADD CONSTRAINT known_state CHECK (state IN ('queued', 'landing', 'merged', 'void'))",
    )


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
class SecondTry:
    """The checks of the rebased commit passed only then, and nobody has said yes to a card that told of that."""


Halt = Waiting | Conflict | FailedChecks | SecondTry


async def join_queue(issue: Issue, approval: Ask | None, *, push: bool = False) -> None:
    commit = approval.subject if approval else issue.commit
    await Merge.add(issue=issue.id, source=issue.source, approval=approval and approval.id, commit=commit, push=push)
    await enqueue(MERGE_JOB, issue.source)


async def queue_of(source_id: int) -> list[Merge]:
    return await Merge.query(
        "SELECT * FROM merge WHERE source = $1 AND state IN ('queued', 'landing') ORDER BY id", source_id
    )


async def pending_for(issue: Issue) -> Merge | None:
    return next((merge for merge in await queue_of(issue.source) if merge.issue == issue.id), None)


async def void(issue: Issue) -> None:
    """Take the issue out of the queue, unless it is too late for that."""
    if merge := await pending_for(issue):
        if merge.state == "landing":
            raise Refusal(f"#{issue.number} is being merged at this moment. Further changes need a new issue.")
        await merge.change(state="void")


async def attempt(machine: Machine, merge: Merge, issue: Issue) -> Landed | Halt | None:
    """One try at landing. None says that things changed meanwhile, so the queue should be read again."""
    home, source = machine.settings.home, await Source.get(merge.source)
    tip = await mirrors.sync(home, source)
    if merge.candidate and await mirrors.mirror_of(home, source).contains(tip, merge.candidate):
        return Landed(merge.candidate)
    await _shift(issue, merge, "landing", "queued")
    paths = [file.path for file in await changes.files(home, source, merge.commit)]
    if reason := await (
        target_branch.obstacle(source, paths)
        if source.branch
        else target_branch.obstacle_in_folder(home, source, paths)
    ):
        return Waiting(reason)
    if merge.push and await _or_no_push(merge, issue, pushes.catch_up(home, source, tip)):
        return None
    if merge.onto != tip:
        return await _prepare(machine, merge, issue, source, tip)
    if not await _shift(issue, merge, "queued", "landing"):
        return None
    if merge.push and await _or_no_push(merge, issue, pushes.is_overtaken(home, source, merge.candidate)):
        return None
    try:
        return Landed(merge.candidate) if await target_branch.land(home, source, merge.candidate, tip) else None
    except Refusal:
        await _shift(issue, merge, "landing", "queued")  # so that it can be cancelled while it waits
        raise


async def _prepare(machine: Machine, merge: Merge, issue: Issue, source: Source, tip: str) -> Halt | None:
    """Make the commit that would land on `tip`, and check it unless that very commit has passed that very check."""
    candidate = await changes.rebase(machine.settings.home, issue, source, merge.commit, tip)
    if isinstance(candidate, Conflict):
        return candidate
    plan = await checks.plan_for(machine, source, merge.commit)
    if plan.check and (candidate, plan.check) != (issue.commit, issue.checked_with):
        if issue.broken_base == tip or not await rights.for_source_commands(machine, source, issue.thread):
            return Waiting("")
        result = await base_failures.judge(machine, issue, await sources.headed_by(source), candidate, tip, plan)
        if not await base_failures.settle(issue, source, tip, result):
            return Waiting("")
        if result.failed:
            return FailedChecks(result.report)
        if result.needed_second_try and checks.SECOND_TRY not in issue.card_lines:
            return SecondTry()
    await merge.change(candidate=candidate, onto=tip)
    return None


async def _or_no_push(merge: Merge, issue: Issue, work: Awaitable[bool]) -> bool:
    """What cannot be pushed is merged all the same, and the person is told."""
    try:
        return await work
    except Refusal as refusal:
        async with changing(issue.workspace):
            await merge.change(push=False)
            await record.add(issue, news := f"#{issue.number} is merged here only, and not pushed. {refusal}")
            await events.emit(issue.thread, "notice", news, issue=issue.id)
        return False


async def _shift(issue: Issue, merge: Merge, old: str, new: str) -> bool:
    async with changing(issue.workspace):
        if new == "landing" and (await Issue.get(issue.id)).follow_up:
            return False
        return bool(
            await fetch("UPDATE merge SET state = $3 WHERE id = $1 AND state = $2 RETURNING id", merge.id, old, new)
        )
