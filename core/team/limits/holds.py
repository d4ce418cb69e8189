"""Why an agent's mail has to wait, in words and with the way on. It only reads: `gate.py` decides."""

from core.team.agents.agents import Agent
from core.team.limits import budgets, subscription_windows
from core.team.turns import leases
from core.team.workspace import quiet_hours
from core.team.workspace.workspaces import Workspace


def of_a_pause(workspace: Workspace, agent: Agent | None = None) -> str:
    paused = agent.name if agent and agent.paused_by else workspace.name if workspace.paused else ""
    return f"It waits until you resume {paused}." if paused else ""


async def of_a_limit(agent: Agent, issue_id: int | None) -> str:
    binding = await budgets.bearing_on(agent.workspace, agent.id, issue_id)
    for spell in binding.spells:
        if spell.parked and (spell.until or spell.key == str(issue_id)):
            by_itself = f", or it goes on {quiet_hours.when(spell.until, binding.zone)}" if spell.until else ""
            return f"A budget is used up. Raise it{by_itself}."
    last = await leases.latest(agent.id)
    if window := last and await subscription_windows.full(agent.workspace, last.account):
        when = quiet_hours.when(window.resets, binding.zone)
        return f"The rest of your plan's usage window is left for you. Raise the team's share, or it goes on {when}."
    return ""
