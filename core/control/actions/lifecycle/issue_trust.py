"""Whose wish an issue is. Only work that an approver began, and nobody less has steered, lands with no card."""

from core.base.store.database import fetch_value
from core.control.actions.authority import people_heard
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions.rights import Actor
from core.team.turns.leases import Lease
from core.team.workspace import people
from core.team.workspace.people import Person
from core.work.issues.issues import Issue

OF_HEARTBEAT = "SELECT person FROM schedule JOIN firing ON firing.schedule = schedule.id WHERE firing.mail = $1"


async def behind(actor: Actor, workspace_id: int) -> int | None:
    """For an agent, that is whoever is behind every mail that woke its turn. None if one has no approver behind it."""
    if isinstance(actor, Person):
        return actor.id if await _may_approve(actor.id, workspace_id) else None
    found = [*await people_heard(actor), *await _behind_other_mail(actor)]
    return found[0] if found and all([await _may_approve(each, workspace_id) for each in found]) else None


async def note_steering(actor: Actor, issue: Issue) -> None:
    is_its_own = isinstance(actor, Lease) and actor.agent.issue == issue.id and actor.role.kind != "manager"
    if issue.begun_by and not is_its_own and not await behind(actor, issue.workspace):
        await issue.change(begun_by=None)


async def note_mail(actor: Actor, recipient: Agent, about: Issue | None = None) -> None:
    """Whatever its assignee is told steers an issue."""
    for issue in (about, await Issue.get(recipient.issue) if recipient.issue else None):
        if issue and issue.assignee == recipient.id:
            await note_steering(actor, issue)


async def is_vouched_for(issue: Issue) -> bool:
    return await _may_approve(issue.begun_by, issue.workspace)


async def _behind_other_mail(lease: Lease) -> list[int | None]:
    found = []
    for each in await mail.handled_in(lease.turn.id):
        if each.kind == "heartbeat":
            found.append(await fetch_value(OF_HEARTBEAT, each.id))
        elif each.wakes and not each.person:
            about = each.issue or each.from_issue
            found.append((await Issue.get(about)).begun_by if about else None)
    return found


async def _may_approve(person_id: int | None, workspace_id: int) -> bool:
    return bool(person_id) and people.reaches(
        await people.role_of(await Person.get(person_id or 0), workspace_id), "approver"
    )
