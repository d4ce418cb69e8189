"""/bind and /unbind: making a group chat the team's channel."""

import re

from core.base.system.refusal import Refusal
from core.control.commands.command_call import Call
from core.control.commands.workspace_commands import workspace_names
from core.team.workspace import people, workspaces
from core.team.workspace.people import Person

HEARS = {
    "all": "a live card for each issue, its record in a thread, and all that needs a person",
    "milestones": "a live card for each issue, and all that needs a person",
    "needs": "only what needs a person",
}
ANSWERS_ALL = "chatty"
BIND_ELSEWHERE = "Send /bind in the group, topic or channel that the team should use."
UNBIND_ELSEWHERE = "Send /unbind in the group, topic or channel that the team should leave."
_EMOJI = re.compile(r"(?<!\S):([\w+'-]{1,100}):(?::skin-tone-\d:)?")


async def bind(call: Call) -> str:
    if call.chat.is_private:
        raise Refusal(BIND_ELSEWHERE)
    reaction = next(iter(_EMOJI.findall(call.rest)), "").lower()
    words = [word.removeprefix("--") for word in _EMOJI.sub("", call.rest).split()]
    hears = next((word.lower() for word in words if word.lower() in HEARS), "milestones")
    name = " ".join(word for word in words if word.lower() not in (*HEARS, ANSWERS_ALL))
    chosen = workspaces.choose(await people.workspaces_of(call.person), name) if name else call.workspace
    answers_all = ANSWERS_ALL in map(str.lower, words)
    await people.require(call.person, chosen, "owner")
    advice = await call.chat.bind(chosen.id, hears, answers_all=answers_all, reaction=reaction)
    if reaction:
        advice = f"A member who reacts with :{reaction}: files that message and its thread as an issue. {advice}"
    return (
        f"This chat now belongs to {chosen.name}, and everyone in it can read what is posted. It hears {HEARS[hears]}. "
        f"I answer {'every message of a member' if answers_all else 'a mention, a reply to me or a command'}. {advice}"
        f"\n\nTo change that, /bind again with all, milestones or needs. Add {ANSWERS_ALL} and I answer everything."
    )


async def unbind(call: Call) -> str:
    if call.chat.is_private:
        raise Refusal(UNBIND_ELSEWHERE)
    await call.chat.unbind()
    return f"This chat no longer belongs to {call.workspace.name}."


async def bindings(person: Person, workspace_id: int) -> list[str]:
    return [f"{name} {hears}" for name in await workspace_names(person, workspace_id) for hears in HEARS]
