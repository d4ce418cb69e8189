"""The steps of an issue that code takes. Each is safe to repeat, and counts only if the issue has not moved on."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace

from core.base.github.client import Away
from core.base.jobs.queue import enqueue
from core.base.sandbox.machine import Machine
from core.base.store.database import OUTAGES
from core.base.system.logs import explain
from core.base.system.text_length import clip
from core.control.actions.delivery import repo_hook_approval
from core.control.actions.lifecycle import transitions
from core.control.steps import follow_up_step, github_outages, merge_approval, pull_request_poll, pull_request_push
from core.control.steps.stale_guard import MovedOn, unless_moved
from core.control.steps.takeover_receive import receive
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions import host_asks, rights
from core.team.workspace import events
from core.team.workspace.workspaces import Workspace
from core.work.checkouts import worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import base_failures, changes, checks, merges, pulls, pushes
from core.work.delivery.checks import Plan, Result
from core.work.issues import issue_moves, record
from core.work.issues.issue_steps import NO_STEP
from core.work.issues.issues import LATEST, Issue
from core.work.repositories import commits, folders, mirrors

LONGEST_DIFF_IN_MAIL = 40_000
FAILED = "the checks failed on a clean checkout"
BASE_WAS_BROKEN = (
    "The checks failed through no fault of yours, and that has been mended on the target branch. Your clone has been "
    "moved onto it, with conflict markers wherever both sides changed the same lines."
)
CLONE_IS_READY = "Your clone is ready. Go on with your issue, and submit the work."


async def advance(machine: Machine, issue_id: int) -> float | None:
    """Returns when to look again."""
    issue = await Issue.get(issue_id)
    step = follow_up_step.follow if issue.waits_for_follow_up else STEPS.get(issue.step)
    if step is None or issue.status == "blocked" or (await Workspace.get(issue.workspace)).paused:
        return None
    with suppress(MovedOn):
        try:
            seconds = await step(await clone_of(machine, issue))
        except (MovedOn, *OUTAGES):
            raise
        except Away as away:
            await github_outages.note(issue.workspace, f"#{issue.number}", away, away.seconds)
            return away.seconds
        except Exception as error:
            async with unless_moved(issue) as issue:
                reason = explain(error)
                await (
                    _leave_untidied(machine, issue, reason) if issue.is_closed else transitions.get_stuck(issue, reason)
                )
        else:
            github_outages.end(issue.workspace, f"#{issue.number}")
            return seconds
    return None


async def clone_of(machine: Machine, issue: Issue) -> Clone:
    return await Clone.of(machine, issue)


async def _prepare(clone: Clone) -> None:
    """Make the builder's clone, or move it to where the target branch is now, and set it up."""
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    if source.setup and not await rights.for_source_commands(machine, source, issue.thread):
        return
    if await _waits_for_base(clone):
        return
    await worker_loans.reclaim(clone)
    if issue.onto == LATEST:
        tip = await pushes.start_of(home, source, await pulls.of(issue))
        async with unless_moved(issue):
            await issue.change(onto=tip)
    if base := issue.onto:
        if base != issue.base:
            await clone.move_onto(base)
    else:
        await clone.create(base := await pushes.start_of(home, source, await pulls.of(issue)))
    result = await _set_up(clone, base)
    if result.needs_a_person and issue.onto:
        await issue.change(base=base, onto=LATEST)  # the clone has moved, and goes on from there
    if not await base_failures.settle(issue, source, await _tip_of(clone), result):
        return
    note = f"In your clone, the set-up command {result.report}" if result.failed else ""
    style = "" if issue.onto else commits.advice(await commits.recent_subjects(mirrors.mirror_of(home, source), base))
    await repo_hook_approval.offer_extras(home, source, issue.thread)
    async with unless_moved(issue) as issue:
        await issue_moves.move(issue, "building", base=base, onto="")
        builder = await Agent.get(issue.builder)
        if note:
            await record.add(issue, note)
            await mail.send(builder, "note", note, wakes=False, issue=issue.id)
        if style:
            await mail.send(builder, "note", style, wakes=False, issue=issue.id)
        if not any(each.wakes and each.issue == issue.id for each in await mail.waiting(builder.id)):
            await mail.send(builder, "note", CLONE_IS_READY, issue=issue.id)
        await mail.nudge(builder.id)


async def _set_up(clone: Clone, base: str) -> Result:
    machine, issue = clone.machine, clone.issue
    if (outcome := await clone.set_up(untouched_at="" if issue.onto else base)).ok:
        return Result()
    result = await checks.set_up_failure(machine, clone.source, outcome)
    if issue.onto:
        return await base_failures.compare(machine, issue, clone.sources, base, Plan(), result)
    return replace(result, is_shared=not issue.mends_base)  # a new clone is the untouched base


async def _waits_for_base(clone: Clone) -> bool:
    broken = clone.issue.broken_base
    return bool(broken) and broken == await mirrors.sync(clone.machine.settings.home, clone.source)


async def _tip_of(clone: Clone) -> str:
    return await mirrors.mirror_of(clone.machine.settings.home, clone.source).resolve(mirrors.TARGET)


async def _check(clone: Clone) -> None:
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    plan = await checks.plan_for(machine, source, issue.commit, with_hooks=True)
    if plan != Plan() and not await rights.for_source_commands(machine, source, issue.thread):
        return
    if await _waits_for_base(clone):
        return
    result, tip = await base_failures.judge(machine, issue, clone.sources, issue.commit, issue.base, plan), issue.base
    if result.is_shared and (tip := await mirrors.sync(home, source)) != issue.base:
        result = await base_failures.compare(machine, issue, clone.sources, tip, plan, replace(result, is_shared=False))
    if not await base_failures.settle(issue, source, await _tip_of(clone), result):
        return
    if result.failed:
        async with unless_moved(issue) as issue:
            if tip == issue.base or ((pull := await pulls.of(issue)) and pull.number):
                await transitions.bounce(issue, FAILED, result.report)
            else:  # its base has been mended since, which counts against nobody
                await transitions.send_back(issue, tip, BASE_WAS_BROKEN)
        return
    await mirrors.check_out(home, source, issue.commit, folders.checkout(home, issue, source, "reviewer"))
    patch = clip(await changes.patch(home, source, issue.commit), LONGEST_DIFF_IN_MAIL)
    async with unless_moved(issue) as issue:
        for warning in checks.warnings(result):
            await issue.change(card_lines=[*issue.card_lines, warning])
            await record.add(issue, warning)
        await transitions.request_review(issue, plan.check, patch)


async def _queue_merge(clone: Clone) -> None:
    await enqueue(merges.MERGE_JOB, clone.source.id)


async def _tidy(clone: Clone) -> None:
    """Remove a closed issue's checkouts, once any work in them that did not land is safe on a branch."""
    home, issue, source, note = clone.machine.settings.home, clone.issue, clone.source, ""
    has_more = False
    await worker_loans.reclaim(clone)
    if closed := await pull_request_push.close_if_dropped(clone):
        async with unless_moved(issue) as issue:
            await _tell(issue, closed)
    if issue.broken_base:
        await base_failures.release(source, [issue], "no issue waits for it any more.")
    if not (outcome := await clone.checkout.tear_down()).ok:
        ending = checks.describe(outcome, clone.machine.settings.check_seconds, 600)
        await _tell(issue, f"The tear-down after #{issue.number} {ending}{host_asks.in_report(outcome.refused, 'It')}")
    if issue.base and clone.folder.exists():
        tree, has_more = await clone.collect(), await clone.has_commits_aside()
        if tree not in [
            await changes.tree_of(home, source, each) for each in (issue.landed and issue.commit, issue.base)
        ]:
            await changes.pin(clone, tree, issue.summary, may_sign=False)
            command = f"git fetch '{folders.mirror(home, source)}' {clone.branch}:{clone.branch}"
            where = "your repository" if source.branch else "a new git repository"
            note = f"The unmerged work of #{issue.number} is kept. To get it, run in {where}:\n{command}"
    async with unless_moved(issue) as issue:
        await issue.change(base="")  # a repeat after a kill must not take a half-removed clone for new work
        if note:
            await _tell(issue, note)
        if has_more:
            await _leave_untidied(clone.machine, issue, "It has commits on other branches, or in a stash.")
            return
    await folders.remove(folders.workspace_of(home, issue))
    await issue_moves.set_step(issue, NO_STEP)


async def _leave_untidied(machine: Machine, issue: Issue, reason: str) -> None:
    folder = folders.workspace_of(machine.settings.home, issue)
    await _tell(issue, f"The builder's clone of #{issue.number} is kept in {folder}. {reason}")
    await issue_moves.set_step(issue, NO_STEP)


async def _tell(issue: Issue, note: str) -> None:
    await record.add(issue, note)
    await events.emit(issue.thread, "progress", note)


STEPS: dict[str, Callable[[Clone], Awaitable[float | None]]] = {
    "preparing": _prepare,
    "receiving": receive,
    "checking": _check,
    "approval": merge_approval.seek_approval,
    "merging": _queue_merge,
    "publishing": pull_request_push.publish,
    "published": pull_request_poll.look,
    "tidying": _tidy,
}
