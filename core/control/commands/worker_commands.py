"""/machines."""

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_placement
from core.control.commands.command_call import Call
from core.control.reports import worker_reports

HOW = "To place an agent or a role, send /machines, its name, and a machine's name or label, or any."


async def machines_of_the_team(call: Call) -> str:
    *name, label = call.rest.split() or [""]
    if name:
        return (await agent_placement.set_label(call.person, call.workspace.id, " ".join(name), label)).sentence
    if label:
        raise Refusal(HOW)
    found = await worker_reports.standings(call.person, call.workspace.id)
    return "\n".join([*(each.in_words for each in found), HOW if len(found) > 1 else worker_reports.HOW_TO_ADD_ONE])
