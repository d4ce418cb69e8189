"""/hire, /retire, /retry, /reset and /compact."""

import re

from core.base.store.slow_parts import outside
from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_hire, agent_model, proposals
from core.control.actions.agents.agent_hire import Hire
from core.control.commands.command_arguments import agent_at_hand
from core.control.commands.command_call import Call, Reply
from core.team.agents import agents
from core.team.messages import asks
from core.team.workspace.people import Person

_HIRE = re.compile(r"(?:an?\s+|another\s+)?(.+?)(?:\s+(?:as|named|called)\s+(.+?))?(?:\s+under\s+(.+))?", re.I)


async def retry(call: Call) -> str:
    name = call.rest or await agent_at_hand(call)
    return (await agent_model.retry(call.person, call.workspace.id, name)).sentence


async def reset(call: Call) -> str:
    name = call.rest or await agent_at_hand(call)
    return (await agent_model.reset(call.person, call.workspace.id, name)).sentence


async def compact(call: Call) -> str:
    name = call.rest or await agent_at_hand(call)
    return (await agent_model.compact(call.person, call.workspace.id, name)).sentence


async def agent_names(person: Person, workspace_id: int) -> list[str]:
    return [agent.name for agent in await agents.active(workspace_id)]


async def hire(call: Call) -> Reply | str:
    """`/hire` proposes a team. `/hire ROLE [as NAME] [under MANAGER]` hires one, and `/hire NAME` rehires."""
    person, workspace = call.person, call.workspace.id
    if not (match := _HIRE.fullmatch(" ".join(call.rest.split()))):
        before = {ask.id for ask in await asks.open_in(workspace)}
        roles = await outside(proposals.fitting_roles, workspace)
        ask = await proposals.propose_team(person, call.thread, roles, call.settings)
        return Reply(cards=[ask] if ask.id in before else [])  # a new card comes by itself
    what, name, under = match[1], match[2] or "", match[3] or ""
    if not name and agents.called([agent for agent in await agents.every(workspace) if agent.retired], what):
        return (await agent_hire.rehire(person, workspace, what, under, call.settings)).sentence
    return (await agent_hire.hire(person, workspace, Hire(what, name, under), call.settings)).sentence


async def retire(call: Call) -> str:
    if not call.rest:
        raise Refusal("Write who is to retire after /retire. Its team retires with it.")
    retired = await agent_hire.retire(call.person, call.workspace.id, call.rest)
    return f"{retired.sentence} /hire {retired.facts[0].name} brings it back."


async def role_names(person: Person, workspace_id: int) -> list[str]:
    return [role.name for role in await agents.roster(workspace_id) if role.name != "ceo"]
