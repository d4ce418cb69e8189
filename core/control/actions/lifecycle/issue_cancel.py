"""Cancelling an issue, by a manager or by a person."""

from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import issue_closure
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions.rights import as_person
from core.team.turns.leases import Lease
from core.team.workspace.people import Person
from core.work.delivery import merges
from core.work.issues import issue_moves, issues, links, plans, record
from core.work.issues.issues import Issue


async def cancel(issue: Issue, reason: str) -> None:
    """An epic's open issues go with it."""
    if issue.is_closed:
        raise Refusal(f"#{issue.number} is already {issue.status}.")
    if not reason.strip():
        raise Refusal(f"Say why #{issue.number} is cancelled.")
    ending = [each for each in [issue, *await links.all_beneath(issue)] if not each.is_closed]
    for each in ending:
        if each.is_built_on:
            await merges.void(each)
        await issue_moves.close(each, "cancelled", reason=reason)
        await record.add(each, f"Cancelled: {reason}")
    for each in ending:
        await issue_closure.disband(each, f"#{each.number} was cancelled.")
    await plans.withdraw_cards(issue)
    await issue_closure.follow(*ending)


async def cancel_as_manager(lease: Lease, number: int, reason: str) -> ActResult[None]:
    async with as_boss(lease, lease.agent.workspace, "approver") as boss:
        await cancel_as(boss, await issues.numbered(boss.workspace.id, number), reason)
    return _cancelled(number)


async def cancel_as(boss: Boss, issue: Issue, reason: str) -> None:
    await boss.require("approver")
    for each in [issue, *await links.all_beneath(issue)]:
        if not each.is_closed:
            boss.require_say_over(each)
            await boss.require_leave_to_move(each)
    await cancel(issue, reason)


async def cancel_as_person(person: Person, workspace_id: int, number: int, reason: str = "") -> ActResult[None]:
    async with as_person(person, workspace_id, "approver"):
        await drop(await issues.numbered(workspace_id, number), person, reason)
    return _cancelled(number)


async def drop(issue: Issue, person: Person, reason: str = "") -> None:
    await cancel(issue, reason.strip() or f"{person.name} dropped it.")
    news = f"{person.name} dropped {issue.label}. {reason}".strip()
    manager = await Agent.get((await Issue.get(issue.id)).manager)
    await mail.send(manager, "cancel", news, thread=issue.thread, wakes=False)


def _cancelled(number: int) -> ActResult[None]:
    return ActResult(None, f"Cancelled #{number}.")
