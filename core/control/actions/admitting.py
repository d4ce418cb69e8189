"""Who is in a workspace, and in which role."""

from core.base.system.refusal import Refusal
from core.team import pairing, people
from core.team.people import RANKS, Person
from core.team.permissions import as_person


async def invite(person: Person, workspace_id: int, role: str) -> str:
    """A one-time code."""
    async with as_person(person, workspace_id, "owner"):
        return await pairing.new_code(workspace=workspace_id, role=_known(role))


async def set_role(person: Person, workspace_id: int, name: str, role: str) -> Person:
    """`name` may also be the number that `/people` shows. An empty role removes them."""
    async with as_person(person, workspace_id, "owner"):
        members = [member for member, _ in await people.members_of(workspace_id)]
        found = [each for each in members if name.casefold() in (each.name.casefold(), str(each.id))]
        if len(found) != 1:
            raise Refusal(
                f"{'Several people are' if found else 'Nobody here is'} called {name}: use their number from /people."
            )
        if found[0].operator:
            raise Refusal(f"{found[0].name} runs this installation, and so owns every workspace.")
        await people.seat(found[0], workspace_id, role and _known(role))
    return found[0]


def _known(role: str) -> str:
    if role.lower() not in RANKS:
        raise Refusal(f"{role[:40]!r} is not a role: choose one of {', '.join(RANKS)}.")
    return role.lower()
