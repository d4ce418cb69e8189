"""The step "tidying": removes a closed issue's checkouts, once any work in them that did not land is on a branch."""

from core.base.sandbox.machine import Machine
from core.control.steps import picture_job, pull_request_push
from core.control.steps.stale_guard import unless_moved
from core.team.permissions import host_asks
from core.team.workspace import events
from core.work.checkouts import review_checkouts, spare_trees, worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import base_waits, changes
from core.work.issues import issue_moves, record
from core.work.issues.issue_steps import NO_STEP
from core.work.issues.issues import Issue
from core.work.repositories import folders

LONGEST_OUTPUT = 600


async def tidy(clone: Clone) -> None:
    home, issue = clone.machine.settings.home, clone.issue
    await worker_loans.reclaim(clone)
    if closed := await pull_request_push.close_if_dropped(clone):
        async with unless_moved(issue) as issue:
            await _tell(issue, closed)
    if issue.broken_base:
        await base_waits.release(clone.source, [issue], "no issue waits for it any more.")
    await _tear_down(clone)
    await review_checkouts.remove(clone)
    await spare_trees.drop_unless_needed(home, clone.source)
    how_to_fetch, has_commits_aside = "", False
    if issue.base and clone.folder.exists():
        tree, has_commits_aside = await clone.collect(), await clone.has_commits_aside()
        how_to_fetch = await _keep_if_unmerged(clone, tree)
    async with unless_moved(issue) as issue:
        if how_to_fetch:
            await _tell_of_kept_work(issue, how_to_fetch)
        if has_commits_aside:
            await leave_untidied(clone.machine, issue, "It has commits on other branches, or in a stash.")
            return
        await issue.change(base="")  # a repeat after a kill must not take a half-removed clone for new work
    async with picture_job.lock_of(issue.id):
        await folders.remove(folders.workspace_of(home, issue))
    async with unless_moved(issue) as issue:
        await issue_moves.set_step(issue, NO_STEP)


async def leave_untidied(machine: Machine, issue: Issue, reason: str) -> None:
    folder = folders.workspace_of(machine.settings.home, issue)
    await _tell(issue, f"The builder's clone of #{issue.number} is kept in {folder}. {reason}")
    await issue_moves.set_step(issue, NO_STEP)


async def _tear_down(clone: Clone) -> None:
    outcome = await clone.checkout.tear_down()
    if not outcome.ok:
        ending = outcome.describe(clone.machine.settings.check_seconds, LONGEST_OUTPUT)
        refused = host_asks.in_report(outcome.refused, "It")
        await _tell(clone.issue, f"The tear-down after #{clone.issue.number} {ending}{refused}")


async def _keep_if_unmerged(clone: Clone, tree: str) -> str:
    """Put the clone's work on the issue's branch, unless it has landed or is none. Returns how to get it from there."""
    home, issue, source = clone.machine.settings.home, clone.issue, clone.source
    merged = issue.commit if issue.landed else ""
    if tree in [await changes.tree_of(home, source, commit) for commit in (merged, issue.base)]:
        return ""
    await changes.pin(clone, tree, issue.summary, may_sign=False)
    command = f"git fetch '{folders.mirror(home, source)}' {clone.branch}:{clone.branch}"
    where = "your repository" if source.branch else "a new git repository"
    return f"The unmerged work of #{issue.number} is kept. To get it, run in {where}:\n{command}"


async def _tell_of_kept_work(issue: Issue, how_to_fetch: str) -> None:
    """The command is of no use on a phone, so only the record has it."""
    await record.add(issue, how_to_fetch)
    kept = f"The unmerged work of #{issue.number} is kept"
    if issue.status == "cancelled":
        await events.emit(issue.thread, "progress", f"{kept}, for when you reopen it.", issue=issue.id)
    else:
        await events.emit(issue.thread, "progress", f"{kept}. /issue {issue.number} says how to get it.")


async def _tell(issue: Issue, note: str) -> None:
    await record.add(issue, note)
    await events.emit(issue.thread, "progress", note)
