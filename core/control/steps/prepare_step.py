"""The step "preparing": makes the builder's clone, or moves it onto newer work, and sets it up."""

from dataclasses import replace

from core.control.actions.admin import command_refresh
from core.control.actions.delivery import repo_hook_approval
from core.control.steps.stale_guard import unless_moved
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions import rights
from core.work.checkouts import spare_trees, worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import base_waits, changes, check_plans, pulls, pushes
from core.work.issues import issue_moves, record
from core.work.issues.issues import LATEST, Issue
from core.work.proof import blame, checks
from core.work.proof.checks import Plan, Result
from core.work.repositories import commits, mirrors

CLONE_IS_READY = "Your clone is ready. Go on with your issue, and submit the work."


async def prepare(clone: Clone) -> float | None:
    if not clone.issue.onto and await command_refresh.refresh(clone.source):
        return 0
    await _make_ready(clone)
    return None


async def _make_ready(clone: Clone) -> None:
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    if source.setup and not await rights.for_source_commands(machine, source, issue.thread):
        return
    if await base_waits.is_waiting(home, issue, source):
        return
    await worker_loans.reclaim(clone)
    if issue.onto == LATEST and not (issue.base and clone.folder.exists()):
        await _bring_back(clone)
    base = await _create_or_move(clone)
    result = await _set_up(clone, base)
    if result.needs_a_person and issue.onto:
        await issue.change(base=base, onto=LATEST)  # the clone has moved, and goes on from there
    mirror = mirrors.mirror_of(home, source)
    if not await base_waits.settle(issue, source, await mirror.resolve(mirrors.TARGET), result):
        return
    failure = f"In your clone, the set-up command {result.report}" if result.failed else ""
    commit_style = "" if issue.onto else commits.advice(await commits.recent_subjects(mirror, base))
    await repo_hook_approval.offer_extras(home, source, issue.thread)
    async with unless_moved(issue) as issue:
        await issue_moves.move(issue, "building", base=base, onto="")
        await _wake_builder(issue, failure, commit_style)


async def _bring_back(clone: Clone) -> None:
    """Make a reopened issue's clone as it was. With no work kept, it is left to be made as any new one."""
    issue, kept = clone.issue, await changes.kept_work(clone)
    if kept:
        issue.base = kept.base
        await clone.create(kept.base)
        await clone.set_up(untouched_at=kept.base)  # it runs again after the move, which tells of a failure
        await clone.reset_to(kept.commit)
    async with unless_moved(issue):
        await issue.change(base=kept.base if kept else "", onto=LATEST if kept else "")


async def _create_or_move(clone: Clone) -> str:
    """Returns the commit that the clone now stands on."""
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    if not issue.onto:
        start = await pushes.start_of(home, source, await pulls.of(issue))
        spare_trees.make_ahead(home, source, start)
        await clone.create(start)
        return start
    if issue.onto == LATEST:
        tip = await pushes.start_of(home, source, await pulls.of(issue))
        async with unless_moved(issue):
            await issue.change(onto=tip)
    if issue.onto != issue.base:
        await clone.move_onto(issue.onto)
    return issue.onto


async def _set_up(clone: Clone, base: str) -> Result:
    machine, issue = clone.machine, clone.issue
    outcome = await (clone.set_up_after_move(base) if issue.onto else clone.set_up(untouched_at=base))
    if outcome.ok:
        return Result()
    result = await checks.set_up_failure(machine, clone.source, outcome)
    if issue.onto:
        return await blame.compare(check_plans.context_for(machine, issue, clone.sources), base, Plan(), result)
    return replace(result, is_shared=not issue.mends_base)  # a new clone is the untouched base


async def _wake_builder(issue: Issue, set_up_failure: str, commit_style: str) -> None:
    builder = await Agent.get(issue.builder)
    if set_up_failure:
        await record.add(issue, set_up_failure)
        await mail.send(builder, "note", set_up_failure, wakes=False, issue=issue.id)
    if commit_style:
        await mail.send(builder, "note", commit_style, wakes=False, issue=issue.id)
    if not any(each.wakes and each.issue == issue.id for each in await mail.waiting(builder.id)):
        await mail.send(builder, "note", CLONE_IS_READY, issue=issue.id)
    await mail.nudge(builder.id)
