"""/team, /roster and /credits."""

from core.base.system.refusal import Refusal
from core.base.system.text_lists import and_more
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.commands.command_arguments import wants_all
from core.control.commands.command_call import Call
from core.control.reports import team_reports
from core.team.agents import agents, credits

MOST_AGENTS = 60
_KINDS = {
    "manager": "Managers, who plan",
    "builder": "Builders, who write code",
    "reviewer": "Reviewers, who read each change",
    "scout": "Scouts, who research",
}


async def show_team(call: Call) -> str:
    team = await team_reports.members(call.workspace.id)
    lines = [f"{_indent(each.depth)}{each.agent.name}: {team_reports.doing(each)}" for each in team[:MOST_AGENTS]]
    if len(team) > MOST_AGENTS:
        lines.append(and_more(len(team) - MOST_AGENTS))
    if wants_all(call):
        retired = [agent for agent in await agents.every(call.workspace.id) if agent.retired]
        lines += [f"• {agent.name}: retired" for agent in retired[-MOST_AGENTS:]]
    return "\n".join(lines)


async def roster(call: Call) -> str:
    offers, lines = await team_reports.roster(call.workspace.id, call.settings), []
    for kind, heading in _KINDS.items():
        lines += ["", heading]
        for each in (offer for offer in offers if offer.role.kind == kind):
            record = team_reports.record_of(each.role, each.standing) if each.standing.merges else ""
            lines.append(f"• {each.role.name}" + (f": {record}" if record else ""))
    return "\n".join(
        [*lines[1:], "", "/hire and a role's name hires one for good. Merged work earns a role experience."]
    )


async def show_credits(call: Call) -> str:
    """`/credits`, and `/credits MANAGER N` to set its grant."""
    lines = []
    if call.rest:
        name, _, amount = call.rest.rpartition(" ")
        if not name:
            raise Refusal("To set a grant, write a manager's name and then the amount, as in /credits tech-lead 50.")
        change = Change(grant=credits.amount_of(amount))
        lines += [(await agent_edit.change(call.person, call.workspace.id, name, change)).sentence, ""]
    managers = [each for each in await team_reports.members(call.workspace.id) if each.role.kind == "manager"]
    lines += [f"{each.agent.name}: {team_reports.holding(each)}" for each in managers]
    return "\n".join([*lines, credits.WHAT_THEY_ARE])


def _indent(depth: int) -> str:
    return "   " * (depth - 1) + "• " if depth else ""
