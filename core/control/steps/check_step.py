"""The step "checking": runs the source's checks on the submitted commit. Then it goes to a reviewer, or back."""

from dataclasses import replace

from core.base.system.text_length import clip
from core.control.actions.lifecycle import rework
from core.control.steps import (
    review_step,
)
from core.control.steps.stale_guard import unless_moved
from core.team.permissions import rights
from core.work.checkouts.clones import Clone
from core.work.delivery import base_failures, base_waits, changes, checks, pulls
from core.work.delivery.checks import Plan, Result
from core.work.issues import record
from core.work.issues.issues import Issue
from core.work.repositories import folders, mirrors

LONGEST_DIFF_IN_MAIL = 40_000
FAILED = "the checks failed on a clean checkout"
BASE_WAS_BROKEN = (
    "The checks failed through no fault of yours, and that has been mended on the target branch. Your clone has been "
    "moved onto it, with conflict markers wherever both sides changed the same lines."
)


async def check(clone: Clone) -> None:
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    plan = await checks.plan_for(machine, source, issue.commit, with_hooks=True)
    if plan != Plan() and not await rights.for_source_commands(machine, source, issue.thread):
        return
    if await base_waits.is_waiting(home, issue, source):
        return
    result, compared_with = await _run_checks(clone, plan)
    tip = await mirrors.mirror_of(home, source).resolve(mirrors.TARGET)
    if not await base_waits.settle(issue, source, tip, result):
        return
    if result.failed:
        await _send_back(issue, result, compared_with)
    else:
        await _send_to_review(clone, plan, result)


async def _run_checks(clone: Clone, plan: Plan) -> tuple[Result, str]:
    """Also the commit with which a failure was last compared: the issue's base or, if that fails too, a newer one."""
    machine, issue = clone.machine, clone.issue
    result = await base_failures.judge(machine, issue, clone.sources, issue.commit, issue.base, plan)
    if not result.is_shared:
        return result, issue.base
    tip = await mirrors.sync(machine.settings.home, clone.source)
    if tip != issue.base:
        result = await base_failures.compare(machine, issue, clone.sources, tip, plan, replace(result, is_shared=False))
    return result, tip


async def _send_back(seen: Issue, result: Result, compared_with: str) -> None:
    async with unless_moved(seen) as issue:
        pull = await pulls.of(issue)
        if compared_with == issue.base or (pull and pull.number):
            await rework.bounce(issue, FAILED, result.report)
        else:  # its base has been mended since, which counts against nobody
            await rework.send_back(issue, compared_with, BASE_WAS_BROKEN)


async def _send_to_review(clone: Clone, plan: Plan, result: Result) -> None:
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    await mirrors.check_out(home, source, issue.commit, folders.checkout(home, issue, source, "reviewer"))
    patch = clip(await changes.patch(home, source, issue.commit), LONGEST_DIFF_IN_MAIL)
    async with unless_moved(issue) as issue:
        for warning in checks.warnings(result):
            await issue.change(card_lines=[*issue.card_lines, warning])
            await record.add(issue, warning)
        await review_step.request(issue, plan.check, patch)
