"""Commands about people, and about the chat that they are in."""

import re

from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.control.actions.admin import people_acts
from core.control.commands.command_call import Call
from core.control.reports import cost_reports, model_reports
from core.team.workspace import pairing_codes, people, quiet_hours, workspaces
from core.team.workspace.people import RANKS, Identity, Person

HEARS = {
    "all": "a live card for each issue, its record in a thread, and all that needs a person",
    "milestones": "a live card for each issue, and all that needs a person",
    "needs": "only what needs a person",
}
ANSWERS_ALL = "chatty"
RIGHTS = {
    "viewer": "only read",
    "member": "ask for work, but not approve it",
    "approver": "ask for work and approve it",
    "owner": "do everything, and admit others",
}
_SPAN = re.compile(r"(.+?)\s*(?:-|–|—|\bto\b)+\s*([0-9][0-9:.h]*(?:\s*[ap]m\b)?)\s*(.*)", re.IGNORECASE)


async def workspace(call: Call) -> str:
    mine = await people.workspaces_of(call.person)
    if not call.chat.is_private:
        return f"This chat belongs to {call.workspace.name}. An owner changes that with /bind."
    current = workspaces.choose(mine, call.rest) if call.rest else call.workspace
    await call.chat.switch(current.id)
    others = ", ".join(each.name for each in mine if each.id != current.id)
    return f"You are in {current.name}." + (f" To switch, send /workspace and one of: {others}." if others else "")


async def bind(call: Call) -> str:
    if call.chat.is_private:
        raise Refusal("Send /bind in the group, topic or channel that the team should use.")
    words = [word.removeprefix("--") for word in call.rest.split()]
    hears = next((word.lower() for word in words if word.lower() in HEARS), "milestones")
    name = " ".join(word for word in words if word.lower() not in (*HEARS, ANSWERS_ALL))
    chosen = workspaces.choose(await people.workspaces_of(call.person), name) if name else call.workspace
    answers_all = ANSWERS_ALL in map(str.lower, words)
    await people.require(call.person, chosen, "owner")
    advice = await call.chat.bind(chosen.id, hears, answers_all=answers_all)
    return (
        f"This chat now belongs to {chosen.name}, and everyone in it can read what is posted. It hears {HEARS[hears]}. "
        f"I answer {'every message of a member' if answers_all else 'a mention, a reply to me or a command'}. {advice}"
        f"\n\nTo change that, /bind again with all, milestones or needs. Add {ANSWERS_ALL} and I answer everything."
    )


async def unbind(call: Call) -> str:
    if call.chat.is_private:
        raise Refusal("Send /unbind in the group, topic or channel that the team should leave.")
    await call.chat.unbind()
    return f"This chat no longer belongs to {call.workspace.name}."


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


async def quiet(call: Call) -> str:
    """`/quiet 22:00-08:00 Europe/Oslo`, either half of that, or `/quiet off`."""
    person = call.person
    if call.rest.lower() == "off":
        await person.change(quiet_from="", quiet_until="")
    elif span := call.rest[:1].isdigit() and _SPAN.fullmatch(call.rest):
        zone = quiet_hours.read_zone(span[3]) if span[3] else person.zone
        await person.change(
            quiet_from=quiet_hours.read_time(span[1]), quiet_until=quiet_hours.read_time(span[2]), zone=zone
        )
    elif call.rest[:1].isdigit():
        raise Refusal("Give both ends, like /quiet 22:00-08:00 Europe/Oslo.")
    elif call.rest:
        await person.change(zone=quiet_hours.read_zone(call.rest))
    if not person.quiet_from:
        return f"You have no quiet hours. Set them like /quiet 22:00-08:00 Europe/Oslo. {_clock(person)}"
    return f"From {person.quiet_from} to {person.quiet_until} only what is urgent makes a sound. {_clock(person)}"


async def digest(call: Call) -> str:
    """`/digest` now, `/digest 08:30` daily, or `/digest off`."""
    if not call.rest:
        return (
            await cost_reports.digest(call.workspace.id, now())
            or "Nothing happened in the last 24 hours, and nothing waits."
        )
    time = "" if call.rest.lower() == "off" else quiet_hours.read_time(call.rest)
    await call.person.change(digest_at=time, digested=now())
    return (
        f"Your digest comes at {time}, on days with something to tell. {_clock(call.person)}"
        if time
        else "No daily digest."
    )


async def workspace_names(person: Person, workspace_id: int) -> list[str]:
    return [each.name for each in await people.workspaces_of(person)]


async def bindings(person: Person, workspace_id: int) -> list[str]:
    return [f"{name} {hears}" for name in await workspace_names(person, workspace_id) for hears in HEARS]


async def roles(person: Person, workspace_id: int) -> list[str]:
    return list(RANKS)


def _clock(person: Person) -> str:
    return (
        f"Your clock shows {quiet_hours.local(person, now()):%H:%M} ({person.zone or 'the time zone of the machine'})."
    )


def _require_private(call: Call) -> None:
    if not call.chat.is_private:
        raise Refusal("Send me that in a private chat: anyone here could use the code.")
