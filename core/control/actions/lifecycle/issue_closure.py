"""What follows when an issue closes: its staff leave, what it blocked can start, and its epic moves on."""

from core.control.actions.lifecycle import dispatch, handover
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace import events
from core.work.issues import epics, issue_moves, issues, links, record
from core.work.issues.issues import LATEST, Issue


async def disband(issue: Issue, why: str) -> None:
    await asks.withdraw(await asks.open_about(issue.workspace, issue.id), why)
    for agent in await issues.staff_of(issue):
        await handover.release(agent, issue, why)


async def tell_manager(issue: Issue, news: str, *, must_read: bool = False) -> None:
    """It wakes only if something waits for it. Otherwise it reads of this in its next turn, and so does the CEO."""
    manager = await Agent.get((await Issue.get(issue.id)).manager)
    has_work = bool(issue.parent and await _has_work_for(manager, issue.parent))
    wakes = must_read or has_work or await _is_awaited_outside(issue)
    await mail.send(manager, "done", news, thread=issue.thread, wakes=wakes)
    if manager.superior and not (wakes or issue.parent):
        await mail.send(await agents.ceo(issue.workspace), "done", news, thread=issue.thread, wakes=False)


async def follow(*closed: Issue) -> None:
    for issue in closed:
        for freed in await links.freed_by(issue):
            await _unblock(freed, issue)
    for parent in {issue.parent for issue in closed} - {None, *(issue.id for issue in closed)}:
        await roll_up(parent)
    await dispatch.dispatch(closed[0].workspace)


async def roll_up(epic_id: int) -> None:
    epic = await Issue.get(epic_id)
    ending = await epics.recount(epic)
    if ending and epic.is_started and epic.plan != "approved":
        await _ask_if_that_is_all(epic)
        ending = ""
    if not ending:
        if epic.parent:
            await roll_up(epic.parent)
        return
    if ending == "done":
        await issue_moves.close(epic, "done")
        await events.emit(epic.thread, "progress", f"✅ All done: {epic.label}", issue=epic.id)
    else:
        await issue_moves.close(epic, "cancelled", reason="All of its issues were cancelled.")
    await disband(epic, f"#{epic.number} is {ending}.")
    if ending == "done":
        await tell_manager(epic, "\n- ".join([f"The epic {epic.label} is done.", *await record.parts(epic)]))
    await follow(epic)


async def _ask_if_that_is_all(epic: Issue) -> None:
    """With no plan that lists its parts, only its manager knows whether more are to come."""
    await epic.change(reminded=False)
    news = f"Every issue of {epic.label} has closed. File what is still needed, or set it done with update_issue."
    await mail.send(await Agent.get(epic.assignee), "note", news, thread=epic.thread, issue=epic.id)


async def _has_work_for(manager: Agent, epic_id: int) -> bool:
    parts = await links.parts_of(await Issue.get(epic_id))
    return any(not part.is_closed and part.assignee in (None, manager.id) for part in parts)


async def _is_awaited_outside(issue: Issue) -> bool:
    """Another organisation sees no card, and hears only what the CEO writes to it."""
    read = await mail.handled_in(issue.turn) if issue.turn and not issue.parent else []
    return any(each.kind == "outside" for each in read)


async def _unblock(issue: Issue, blocker: Issue) -> None:
    """One that has not started is left to `dispatch`."""
    news = f"#{blocker.number}, the last blocker of #{issue.number}, is {blocker.status}."
    await record.add(issue, news)
    if issue.assignee is None:
        news += " Nobody is assigned to it."
        await mail.send(
            await Agent.get(issue.manager), "note", news, thread=issue.thread, wakes=blocker.status == "done"
        )
    elif issue.status == "in_progress" and issue.step in ("", "building", "researching"):
        turn = await leases.running(issue.assignee)
        if issue.step == "building" and not (turn and turn.issue == issue.id):
            await issue_moves.move(issue, "preparing", onto=LATEST)
            news += " Your clone has been moved onto the latest work; look for conflict markers."
        await mail.send(await Agent.get(issue.assignee), "note", f"{news} Go on.", thread=issue.thread, issue=issue.id)
