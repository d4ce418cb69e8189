"""Commands about agents."""

import difflib

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit, agent_model, pause_acts
from core.control.actions.agents.agent_edit import Change
from core.control.actions.lifecycle import transitions
from core.control.commands.command_call import Call
from core.control.commands.issue_commands import wants_all
from core.control.reports import org_reports
from core.team.agents import agents
from core.team.workspace.people import Person
from core.work.issues import issues

MOST_AGENTS = 60
EVERYWHERE = ("all", "--all", "everything", "everywhere")
THE_TEAM = ("everyone", "everybody", "team", "the team")


async def show_team(call: Call) -> str:
    team = await org_reports.members(call.workspace.id)
    lines = [
        f"{'   ' * (each.depth - 1) + ('• ' if each.depth else '')}{each.agent.name}: {org_reports.doing(each)}"
        for each in team[:MOST_AGENTS]
    ]
    if len(team) > MOST_AGENTS:
        lines.append(f"and {len(team) - MOST_AGENTS} more")
    retired = [agent for agent in await agents.every(call.workspace.id) if agent.retired] if wants_all(call) else []
    return "\n".join(lines + [f"• {agent.name}: retired" for agent in retired[-MOST_AGENTS:]])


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


async def retry(call: Call) -> str:
    agent = await agent_model.retry(call.person, call.workspace.id, call.rest or await agent_at_hand(call))
    return f"{agent.name} is trying again."


async def reset(call: Call) -> str:
    agent = await agent_model.reset(call.person, call.workspace.id, call.rest or await agent_at_hand(call))
    return f"{agent.name} starts a fresh conversation. Issues and their records are kept."


async def compact(call: Call) -> str:
    agent = await agent_model.compact(call.person, call.workspace.id, call.rest or await agent_at_hand(call))
    return f"{agent.name} starts a fresh conversation, with a summary of this one."


async def agent_names(person: Person, workspace_id: int) -> list[str]:
    return [agent.name for agent in await agents.active(workspace_id)]


async def is_an_agent(call: Call, words: str) -> bool:
    """Refuses what is nearly an agent's name, since a slip in one must not act on somebody else."""
    names = [agents.slug(agent.name) for agent in await agents.active(call.workspace.id)]
    near = difflib.get_close_matches(agents.slug(words[:80]), names, n=1, cutoff=0.7)
    if near and near[0] != agents.slug(words):
        raise Refusal(f"Nobody is called {words[:80]}. Did you mean {near[0]}?")
    return bool(near)


async def agent_at_hand(call: Call) -> str:
    """Whom a command that names nobody is about: the agent that is addressed, or whoever has the move in the issue.

    Empty outside such a context, where the command has its own default.
    """
    if call.agent or call.issue is None:
        return call.agent
    for agent in await transitions.at_work_on(call.issue) or await issues.staff_of(call.issue):
        return agent.name
    raise Refusal(f"Nobody is on #{call.issue.number}. Name an agent after the command.")


async def _named_or_at_hand(call: Call) -> str:
    """Empty for the whole team. Other words that are no name are a remark."""
    if call.rest.lower() in THE_TEAM:
        return ""
    return call.rest if await is_an_agent(call, call.rest) else await agent_at_hand(call)
