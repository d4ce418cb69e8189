"""Who is in a workspace, and in which role."""

from core.base.system.refusal import Refusal
from core.team import asks, events, pairing, people
from core.team.people import RANKS, Person
from core.team.permissions import as_person

REMOVE = "remove"


async def invite(person: Person, workspace_id: int, role: str) -> str:
    """A one-time code."""
    async with as_person(person, workspace_id, "owner"):
        return await pairing.new_code(workspace=workspace_id, role=_known(role), inviter=person.id)


async def set_role(person: Person, workspace_id: int, name: str, role: str) -> Person:
    """`name` may also be the number that `/people` shows, and `role` may be "remove"."""
    role = "" if role.lower() == REMOVE else _known(role)
    async with as_person(person, workspace_id, "owner"):
        members = [member for member, _ in await people.members_of(workspace_id)]
        found = [each for each in members if name.casefold() in (each.name.casefold(), str(each.id))]
        if len(found) != 1:
            raise Refusal(f"{'Several people are' if found else 'Nobody here is'} called {name}: use their number.")
        if found[0].operator:
            await _depose(found[0], by=person)
        await people.seat(found[0], workspace_id, role)
        for ask in await asks.open_in(workspace_id):  # who may answer has changed, and so may where they are shown
            await events.emit(ask.thread, "ask", ask=ask.id)
    return found[0]


async def _depose(operator: Person, *, by: Person) -> None:
    if await people.is_listed(operator):
        raise Refusal(f"{operator.name} is an owner by the settings: take their id off that list, and restart.")
    if not by.operator or by.id == operator.id:
        raise Refusal(f"{operator.name} runs this installation: `pocketcrew people set` at its terminal changes that.")
    await people.depose(operator)


def _known(role: str) -> str:
    if role.lower() not in RANKS:
        raise Refusal(f"{role[:40]!r} is not a role: choose one of {', '.join(RANKS)}.")
    return role.lower()
