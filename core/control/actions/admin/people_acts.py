"""Who is in a workspace, and in which role."""

from dataclasses import dataclass
from datetime import datetime

from core.base.store.database import transaction
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.team.limits import account_states
from core.team.messages import asks
from core.team.permissions.rights import as_person
from core.team.workspace import events, pairing_codes, people
from core.team.workspace.people import RANKS, Person
from core.team.workspace.workspaces import Workspace

REMOVE = "remove"
NO_INVITATIONS = "No invitation is waiting to be used."
RIGHTS = {
    "viewer": "only read",
    "member": "ask for work, but not approve it",
    "approver": "ask for work and approve it",
    "owner": "do everything, and admit others",
}
WHAT_OTHERS_LEARN = (
    "Whoever can talk to an agent may learn what it knows: all of the workspace's sources and conversations."
)


@dataclass(frozen=True)
class Invitation:
    number: int
    role: str
    inviter: str
    made: datetime


async def invitations(person: Person, workspace: Workspace) -> list[Invitation]:
    """Those that nobody has used yet. Their codes cannot be had again."""
    await people.require(person, workspace, "owner")
    return [
        Invitation(each.id, each.role, (await Person.get(each.inviter)).name, each.created)
        for each in await pairing_codes.invitations_to(workspace.id)
    ]


async def withdraw_invitation(person: Person, workspace_id: int, number: int) -> ActResult[None]:
    async with as_person(person, workspace_id, "owner"):
        found = next((each for each in await pairing_codes.invitations_to(workspace_id) if each.id == number), None)
        if found is None:
            raise Refusal(f"There is no invitation {number}: it may have been used, or have expired.")
        await found.remove()
    return ActResult(None, f"Withdrew invitation {number}. Its code no longer works.")


async def invite(person: Person, workspace_id: int, role: str, settings: Settings) -> ActResult[str]:
    """The facts are a one-time code, which the sentence leaves out."""
    async with as_person(person, workspace_id, "owner") as workspace:
        role = _known(role)
        code = await pairing_codes.new_code(workspace=workspace_id, role=role, inviter=person.id)
    paragraphs = [
        f"Pass this to one person. It works once, within 24 hours, and makes them {role} of {workspace.name}: "
        f"they can {RIGHTS[role]}.",
        WHAT_OTHERS_LEARN,
        "" if role == "viewer" else await account_states.plan_warning(workspace_id, settings),
    ]
    return ActResult(code, "\n\n".join(filter(None, paragraphs)))


async def set_role(
    person: Person, workspace_id: int, name: str, role: str, *, at_terminal: bool = False
) -> ActResult[Person]:
    """`name` may also be the number that `/people` shows, and `role` may be "remove".

    Only at the terminal does an operator remove themselves, as when their phone is lost.
    """
    role = "" if role.lower() == REMOVE else _known(role)
    async with as_person(person, workspace_id, "owner"):
        member = _called(name, [each for each, _ in await people.members_of(workspace_id)])
        if member is None:
            raise Refusal(f"Nobody here is called {name}: use their number.")
        if member.operator:
            await _depose(member, is_allowed=at_terminal or (person.operator and person.id != member.id))
        await people.seat(member, workspace_id, role)
        for ask in await asks.open_in(workspace_id):  # who may answer has changed, and so may where they are shown
            await events.emit(ask.thread, "ask", ask=ask.id)
    if role:
        sentence = f"{member.name} is now {role}."
    else:
        sentence = f"Removed {member.name}. Their sessions and API tokens have ended."
    if at_terminal and member.id == person.id:
        sentence += f" The terminal now acts as {(await people.at_terminal()).name}."
    return ActResult(member, sentence)


async def give_terminal_to(name: str) -> ActResult[Person]:
    """What the terminal has made so far stays with the owner as whom it acted."""
    async with transaction():
        operators = await people.operators()
        chosen = _called(name, operators)
        if chosen is None:
            names = ", ".join(each.name for each in operators) or "nobody has paired yet"
            raise Refusal(f"The terminal acts as one of those who run this installation: {names}.")
        await people.give_terminal_to(chosen)
    return ActResult(chosen, terminal_in_words(chosen))


def terminal_in_words(person: Person) -> str:
    return f"The terminal acts as {person.name}."


def _called(name: str, among: list[Person]) -> Person | None:
    found = [each for each in among if name.casefold() in (each.name.casefold(), str(each.id))]
    if len(found) > 1:
        raise Refusal(f"Several people are called {name}: use their number.")
    return found[0] if found else None


async def _depose(operator: Person, *, is_allowed: bool) -> None:
    if await people.is_listed(operator):
        raise Refusal(f"{operator.name} is an owner by the settings: take their id off that list, and restart.")
    if not is_allowed:
        raise Refusal(f"{operator.name} runs this installation: `pocketcrew people set` at its terminal changes that.")
    await people.depose(operator)


def _known(role: str) -> str:
    if role.lower() not in RANKS:
        raise Refusal(f"{role[:40]!r} is not a role: choose one of {', '.join(RANKS)}.")
    return role.lower()
