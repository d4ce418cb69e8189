"""A manager's tools for its team as a whole: the chart, credits, and proposing a team or a role."""

from typing import Annotated, Literal

from core.control.actions.agents import proposals
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import team_reports
from core.control.tools.arguments import LOOSELY, OptionalText, Words
from core.control.tools.tool import ToolUse
from core.team.agents import credits as arithmetic
from core.team.agents.default_roles import Kind
from core.team.workspace.threads import Thread


async def read_team(use: ToolUse) -> str:
    """The org chart with states and credits, and the roster of roles with their record and cost: whom to assign, spawn
    or hire."""
    return await team_reports.for_manager(use.context.workspace, use.context.machine.settings)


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
