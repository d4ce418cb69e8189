"""Setting an issue's status by hand. While it is on its way, code sets that, and a hand can only halt it."""

from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.actions.authority import Boss, require_a_person
from core.control.actions.lifecycle import issue_cancel, issue_closure, issue_trust, stuck_issues
from core.team.permissions.rights import behind
from core.team.turns.leases import Lease
from core.work.issues import issue_moves, issues, record
from core.work.issues.issues import LATEST, Issue

WORK_IS_KEPT = "It goes on from its unmerged work, moved onto the latest: look for conflict markers."


async def set_status(boss: Boss, issue: Issue, status: str, reason: str) -> None:
    if status in ("blocked", "cancelled") and not reason:
        raise Refusal(f"Give the reason why #{issue.number} is {status}.")
    if status == issue.status and status != "blocked":
        return
    if not issue.is_closed:
        await boss.require_leave_to_move(issue)
    if status == "cancelled":
        await issue_cancel.cancel_as(boss, issue, reason)
    elif issue.status == "cancelled" and status in ("backlog", "todo") and not issue.parts:
        await put_back(boss, issue, status, reason)
    elif issue.step or (issue.is_built_on and (issue.is_closed or status == "done")):
        await _under_way(boss, issue, status, reason)
    elif issue.parts and (issue.is_closed or status in ("in_progress", "in_review") or _is_unfinished(issue, status)):
        raise Refusal(f"#{issue.number} is an epic, and follows its issues: {issues.progress(issue)}.")
    elif status == "done":
        await boss.require("approver")
        await issue_moves.close(issue, "done")
        await record.add(issue, f"Closed as done. {reason}".strip(), boss.name)
        await issue_closure.disband(issue, f"#{issue.number} is done.")
        if not boss.is_person and issue.manager != boss.top.id:
            news = f"{boss.name} says that {issue.label} is done. {reason}"
            await issue_closure.tell_manager(issue, news, must_read=True)
        await issue_closure.follow(issue)
    else:
        await _at_rest(boss, issue, status, reason)


async def put_back(boss: Boss, issue: Issue, status: str, reason: str = "") -> None:
    """Open a cancelled issue, with nobody on it. The step "preparing" gives its next builder the work that was kept."""
    news = f"Reopened. {reason}".strip()
    if issue.is_built_on:
        await boss.require("approver")
        if isinstance(boss.actor, Lease):
            await require_a_person(boss.actor, issue)
        await issue.change(onto=LATEST, bounces=0, broken_base="", follow_up="", taken_by="")
        news += f" {WORK_IS_KEPT}"
    await issue_trust.note_steering(boss.actor, issue)
    await issue_moves.shelve(issue, status, assignee=None, reviewer=None)
    await record.add(issue, news, boss.name)
    if issue.parent:
        await issue_closure.roll_up(issue.parent)


async def _at_rest(boss: Boss, issue: Issue, status: str, reason: str) -> None:
    if issue.assignee and not issue.is_closed and status in ("in_progress", "in_review"):
        raise Refusal(f"#{issue.number} has an assignee, and starts by itself once nothing holds it.")
    values = {"assignee": None, "reviewer": None} if issue.is_closed else {}
    await issue_moves.shelve(issue, status, reason=reason if status == "blocked" else "", troubled=now(), **values)
    await record.add(issue, f"Now {status.replace('_', ' ')}. {reason}".strip(), boss.name)
    if issue.parent:
        await issue_closure.roll_up(issue.parent)


async def _under_way(boss: Boss, issue: Issue, status: str, reason: str) -> None:
    if status == "done":
        raise Refusal(f"#{issue.number} changes code, and is done when it is merged. It can be cancelled.")
    if issue.status == "cancelled":
        raise Refusal(f"#{issue.number} is cancelled: reopen it first.")
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is {issue.status}, and its clone is gone: file a new issue for more work.")
    if status == "blocked" and issue.step in ("building", "researching") and not issue.is_stuck:
        await stuck_issues.block(issue, f"{boss.name}: {reason}")
    elif status in ("todo", "in_progress") and issue.is_stuck:
        await stuck_issues.go_on(issue, behind(boss.actor), reason)
    else:
        raise Refusal(f"#{issue.number} is {issues.progress(issue)}: reassign it or cancel it, or let it go on.")


def _is_unfinished(epic: Issue, status: str) -> bool:
    return status == "done" and epic.parts_done < epic.parts
