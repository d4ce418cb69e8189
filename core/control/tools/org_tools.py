"""A manager's tools for its team."""

from typing import Annotated, Literal

from core.control.actions.agents import agent_edit, agent_hire, proposals
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import org_reports
from core.control.tools.arguments import LOOSELY, OptionalText, Words
from core.control.tools.tool import ToolUse
from core.team.agents import credits as arithmetic
from core.team.agents.default_roles import Kind
from core.team.workspace.threads import Thread


async def read_team(use: ToolUse) -> str:
    """The org chart with states and credits, and the roster of roles with their record and cost: whom to assign, spawn
    or hire."""
    return await org_reports.for_manager(use.context.workspace, use.context.machine.settings)


async def hire_agent(
    use: ToolUse, role: str, name: str = "", under: str = "", credits: float | None = None, charter: str = ""
) -> str:
    """Hire a permanent agent, under you or `under` a manager beneath you. `credits` replaces a manager's usual
    grant."""
    context = use.context
    wanted = Hire(role, name, under, arithmetic.amount_of(credits) if credits else None, charter)
    async with context.lease.writing():
        agent = await agent_hire.hire(context.lease, context.workspace, wanted, context.machine.settings)
        return await use.keep(f"Hired {agent.name}. It starts when you assign it an issue.")


async def change_agent(
    use: ToolUse,
    name: str,
    action: Annotated[Literal["pause", "resume", "retire", "rehire"] | None, LOOSELY] = None,
    rename: OptionalText = None,
    under: OptionalText = None,
    credits: float | None = None,
    charter: OptionalText = None,
    team_charter: OptionalText = None,
    grant_audience: OptionalText = None,
    revoke_audience: OptionalText = None,
) -> str:
    """Change an agent beneath you. Its team moves or retires with it, and inherits `team_charter`. `credits` is its
    whole grant. An audience lets it write to an agent outside its chain, or the "person"."""
    lease, workspace = use.context.lease, use.context.workspace
    paused = {"pause": True, "resume": False}.get(action or "")
    grant = arithmetic.amount_of(credits) if credits else None
    change = Change(rename, under, grant, charter, team_charter, paused, grant_audience, revoke_audience)
    async with lease.writing():
        if action == "retire":
            left = await agent_hire.retire(lease, workspace, name)
            return await use.keep(
                f"Retired {', '.join(each.name for each in left)}. Their issues go to their superior."
            )
        if action == "rehire":
            await agent_hire.rehire(lease, workspace, name, under or "", use.context.machine.settings)
        if action != "rehire" or change != Change():
            await agent_edit.change(lease, workspace, name, change)
        return await use.keep("Done.")


async def ask_for_credits(use: ToolUse, amount: float, reason: str) -> str:
    """Ask for more credits, which limit your team's size."""
    async with use.context.lease.writing():
        asked = await proposals.ask_for_credits(use.context.lease, arithmetic.amount_of(amount), reason)
        return await use.keep(f"You have asked {asked}. The answer comes as mail.")


async def propose_team(use: ToolUse, specialists: Words = None) -> str:
    """Offer the person a permanent team: a Tech Lead, a Code Reviewer and fitting specialists. Give `specialists`
    (roles) only if they said which."""
    context = use.context
    roles = dict.fromkeys(specialists, "") if specialists else await proposals.fitting_roles(context.workspace)
    async with context.lease.writing():
        await proposals.propose_team(
            context.lease, await Thread.get(context.lease.turn.thread), roles, context.machine.settings
        )
        return await use.keep("They have the card, and a tap hires the team. End your turn without repeating it.")


async def propose_role(
    use: ToolUse,
    role: str,
    instructions: OptionalText = None,
    kind: Annotated[Kind | None, LOOSELY] = None,
    effort: Annotated[Literal["low", "medium", "high"] | None, LOOSELY] = None,
) -> str:
    """Ask an owner to change a role, or to add one of that `kind`."""
    async with use.context.lease.writing():
        await proposals.propose_role(
            use.context.lease, role, RoleEdit(kind=kind, effort=effort, instructions=instructions)
        )
        return await use.keep("An owner has the card. The answer comes as mail.")
