"""/people, /invite and /link."""

from core.base.system.refusal import Refusal
from core.control.actions.admin import people_acts
from core.control.commands.command_call import Call
from core.control.reports import model_reports
from core.team.workspace import pairing_codes, people
from core.team.workspace.people import RANKS, Identity, Person

RIGHTS = {
    "viewer": "only read",
    "member": "ask for work, but not approve it",
    "approver": "ask for work and approve it",
    "owner": "do everything, and admit others",
}


async def invite(call: Call) -> str:
    _require_private(call)
    role = call.rest.lower() or "member"
    code = await people_acts.invite(call.person, call.workspace.id, role)
    return (
        f"Pass this to one person. It works once, within 24 hours, and makes them {role} of "
        f"{call.workspace.name}: they can {RIGHTS[role]}.\n\n{call.chat.how_to_join(code)}\n\n"
        "Whoever can talk to an agent may learn what it knows: all of the workspace's sources and conversations."
        f"\n\n{await model_reports.plan_warning(call.workspace.id, call.settings) if role != 'viewer' else ''}"
    ).strip()


async def link(call: Call) -> str:
    _require_private(call)
    how = call.chat.how_to_join(await pairing_codes.new_code(person=call.person.id))
    return f"Use this from your other account. It works once, and whoever uses it becomes you.\n\n{how}"


async def show_people(call: Call) -> str:
    """`/people`, `/people NAME ROLE` and `/people NAME remove`."""
    if call.rest:
        name, _, role = call.rest.rpartition(" ")
        if not name:
            raise Refusal(f"Write a name, then {', '.join(RANKS)} or remove.")
        await people_acts.set_role(call.person, call.workspace.id, name.strip(), role)
    members = await people.members_of(call.workspace.id)
    lines = [f"{person.id}. {person.name}: {role}{await _platforms_of(person)}" for person, role in members]
    if len({person.name for person, _ in members}) < len(members):
        lines.append("\nIf one person is here twice, /link joins their accounts.")
    return "\n".join(lines)


async def _platforms_of(person: Person) -> str:
    names = sorted(
        {each.platform.capitalize() for each in await Identity.objects().where(Identity.person == person.id)}
    )
    return f" ({', '.join(names)})" if names else ""


async def roles(person: Person, workspace_id: int) -> list[str]:
    return list(RANKS)


def _require_private(call: Call) -> None:
    if not call.chat.is_private:
        raise Refusal("Send me that in a private chat: anyone here could use the code.")
