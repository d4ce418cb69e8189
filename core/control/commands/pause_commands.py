"""/pause, /resume and /stop."""

from core.control.actions.agents import agent_edit, pause_acts
from core.control.actions.agents.agent_edit import Change
from core.control.commands.command_arguments import agent_at_hand, is_an_agent
from core.control.commands.command_call import Call

EVERYWHERE = ("all", "--all", "everything", "everywhere")
THE_TEAM = ("everyone", "everybody", "team", "the team")


async def pause(call: Call) -> str:
    if call.rest.lower() in EVERYWHERE:
        return (await pause_acts.pause_all(call.person)).sentence
    if name := await _named_or_at_hand(call):
        paused = await agent_edit.change(call.person, call.workspace.id, name, Change(paused=True))
        return f"{paused.sentence} {pause_acts.how_to_resume(paused.facts)}"
    return (await pause_acts.pause(call.person, call.workspace.id)).sentence


async def resume(call: Call) -> str:
    if call.rest.lower() in EVERYWHERE:
        return (await pause_acts.resume_all(call.person)).sentence
    if name := await _named_or_at_hand(call):
        return (await agent_edit.change(call.person, call.workspace.id, name, Change(paused=False))).sentence
    return (await pause_acts.resume(call.person, call.workspace.id)).sentence


async def stop(call: Call) -> str:
    is_for_everyone = call.rest.lower() in (*EVERYWHERE, *THE_TEAM)
    name = None if is_for_everyone else call.rest or await agent_at_hand(call)
    return (await pause_acts.stop(call.person, call.workspace.id, name)).sentence


async def _named_or_at_hand(call: Call) -> str:
    """Empty for the whole team. Other words that are no name are a remark."""
    if call.rest.lower() in THE_TEAM:
        return ""
    return call.rest if await is_an_agent(call, call.rest) else await agent_at_hand(call)
