"""Checks the last commit of a batch. Only a change that is checked alone, on the target branch, is ever blamed."""

from dataclasses import replace

from core.base.sandbox.machine import Machine
from core.control.steps import merge_batch
from core.control.steps.merge_batch import Batch, Link, Links
from core.control.steps.merge_outcomes import FailedChecks, NeedsCard, Outcomes, Waiting, for_each
from core.team.permissions import rights
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import base_waits, check_plans, issue_proofs
from core.work.issues import record
from core.work.proof import checks, worker_checks
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan
from core.work.repositories import folders

BEFORE_ANY_PROOF = float("-inf")


async def check(machine: Machine, source: Source, batch: Batch, links: Links) -> Outcomes:
    """Leaves the verdict on its last link."""
    plan = check_plans.for_paths(source, merge_batch.paths_of(batch))
    if plan == Plan():
        batch[-1].has_passed = True
        return []
    if not await rights.for_source_commands(machine, source, batch[0].entry.issue.thread):
        return for_each(merge_batch.entries_of(batch), Waiting(""))
    folder = folders.merge_queue(machine.settings.home, source)
    context = CheckContext(machine, await sources.headed_by(source), folder, place=BEFORE_ANY_PROOF)
    if len(batch) == 1:
        return await _alone(replace(context, mends_base=batch[0].entry.issue.mends_base), batch[0], plan, links)
    await _together(context, batch, plan)
    return []


async def _together(context: CheckContext, batch: Batch, plan: Plan) -> None:
    """A test may fail only if it fails on the base too, and the card of every change has named it."""
    last, issues = batch[-1], [link.entry.issue for link in batch]
    accepted = set.intersection(*(set(issue_proofs.of(issue).old_failures) for issue in issues))
    result = await worker_checks.screen(context, last.candidate, batch[0].onto, plan, accepted)
    if result.failed:
        last.suspect(plan)
        return
    last.has_passed = True
    numbers = ", ".join(f"#{issue.number}" for issue in issues)
    async with changing(context.source.workspace):
        for issue in issues:
            await record.add(issue, f"Checked together, at {last.candidate[:10]}: {numbers}.")
        if waited := [issue for issue in issues if issue.broken_base]:
            await base_waits.release_as_mended(context.source, waited)


async def _alone(context: CheckContext, link: Link, plan: Plan, links: Links) -> Outcomes:
    issue, tip = link.entry.issue, link.onto
    result = await worker_checks.judge(context, link.candidate, tip, plan)
    has_new_failures = not set(result.old_failures) <= set(issue_proofs.of(issue).old_failures)
    if result.needs_a_person or has_new_failures:
        links.note_red(tip)
    if not await base_waits.settle(issue, context.source, tip, result):
        return []
    if result.failed:
        return [(link.entry, FailedChecks(result.report))]
    if link.failed_plan == plan and not result.old_failures:  # this very commit failed, as the end of a batch
        result = replace(result, needed_second_try=True)
    if has_new_failures or (result.needed_second_try and checks.SECOND_TRY not in issue_proofs.findings(issue)):
        return [(link.entry, NeedsCard(result))]
    link.has_passed = True
    return []
