"""/people, /invite and /link."""

import re

from core.base.system.refusal import Refusal
from core.control.actions.admin import people_acts
from core.control.commands.command_call import Call
from core.team.workspace import pairing_codes, people, quiet_hours
from core.team.workspace.people import RANKS, Identity, Person


async def invite(call: Call) -> str:
    """`/invite ROLE`, `/invite list` and `/invite withdraw N`."""
    if call.rest.lower() in ("list", "withdraw"):
        return await _invitations(call)
    if match := re.fullmatch(r"withdraw\s+([0-9]{1,18})", call.rest.lower()):
        return (await people_acts.withdraw_invitation(call.person, call.workspace.id, int(match[1]))).sentence
    _require_private(call)
    invited = await people_acts.invite(call.person, call.workspace.id, call.rest or "member", call.settings)
    return f"{invited.sentence}\n\n{call.chat.how_to_join(invited.facts)}"


async def _invitations(call: Call) -> str:
    found, zone = await people_acts.invitations(call.person, call.workspace), quiet_hours.zone_of(call.person)
    lines = [f"{each.number}. As {each.role}, by {each.inviter} {quiet_hours.when(each.made, zone)}" for each in found]
    return (
        "\n".join([*lines, "\nTo withdraw one, send /invite withdraw and its number."])
        if lines
        else people_acts.NO_INVITATIONS
    )


async def link(call: Call) -> str:
    _require_private(call)
    how = call.chat.how_to_join(await pairing_codes.new_code(person=call.person.id))
    return f"Use this from your other account. It works once, and whoever uses it becomes you.\n\n{how}"


async def show_people(call: Call) -> str:
    """`/people`, `/people NAME ROLE` and `/people NAME remove`."""
    lines = []
    if call.rest:
        name, _, role = call.rest.rpartition(" ")
        if not name:
            raise Refusal(f"Write a name, then {', '.join(RANKS)} or remove.")
        lines += [(await people_acts.set_role(call.person, call.workspace.id, name.strip(), role)).sentence, ""]
    members = await people.members_of(call.workspace.id)
    lines += [f"{person.id}. {person.name}: {role}{await _platforms_of(person)}" for person, role in members]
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
