"""/pause, /resume and /stop."""

from core.control.actions.agents import agent_edit, pause_acts
from core.control.actions.agents.agent_edit import Change
from core.control.commands.command_arguments import agent_at_hand, is_an_agent
from core.control.commands.command_call import Call

EVERYWHERE = ("all", "--all", "everything", "everywhere")
THE_TEAM = ("everyone", "everybody", "team", "the team")


async def pause(call: Call) -> str:
    if call.rest.lower() in EVERYWHERE:
        return await pause_acts.pause_all(call.person)
    if name := await _named_or_at_hand(call):
        agent = await agent_edit.change(call.person, call.workspace.id, name, Change(paused=True))
        return f"{agent.name} is paused, and its mail is kept. /resume {agent.name} lets it go on."
    return await pause_acts.pause(call.person, call.workspace.id)


async def resume(call: Call) -> str:
    if call.rest.lower() in EVERYWHERE:
        return await pause_acts.resume_all(call.person)
    if name := await _named_or_at_hand(call):
        agent = await agent_edit.change(call.person, call.workspace.id, name, Change(paused=False))
        return f"{agent.name} is no longer paused." + (
            f" {call.workspace.name} still is." if call.workspace.paused else ""
        )
    return await pause_acts.resume(call.person, call.workspace.id)


async def stop(call: Call) -> str:
    if call.rest.lower() in (*EVERYWHERE, *THE_TEAM):
        return await pause_acts.stop(call.person, call.workspace.id)
    return await pause_acts.stop(call.person, call.workspace.id, call.rest or await agent_at_hand(call))


async def _named_or_at_hand(call: Call) -> str:
    """Empty for the whole team. Other words that are no name are a remark."""
    if call.rest.lower() in THE_TEAM:
        return ""
    return call.rest if await is_an_agent(call, call.rest) else await agent_at_hand(call)
