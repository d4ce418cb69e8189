"""A manager's tools for hiring, spawning and changing one agent."""

from typing import Annotated, Literal

from core.control.actions.agents import agent_edit, agent_hire
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.actions.issues import issue_spawn
from core.control.tools.arguments import LOOSELY, OptionalNumber, OptionalText
from core.control.tools.tool import ToolUse
from core.team.agents import credits as arithmetic
from core.team.workspace.threads import Thread


async def hire_agent(
    use: ToolUse, role: str, name: str = "", under: str = "", credits: float | None = None, charter: str = ""
) -> str:
    """Hire a permanent agent, under you or `under` a manager beneath you. `credits` replaces a manager's usual
    grant."""
    context = use.context
    wanted = Hire(role, name, under, arithmetic.amount_of(credits) if credits else None, charter)
    async with context.lease.writing():
        hired = await agent_hire.hire(context.lease, context.workspace, wanted, context.machine.settings)
        return await use.keep(f"{hired.sentence} It starts when you assign it an issue.")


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
            return await use.keep((await agent_hire.retire(lease, workspace, name)).sentence)
        done = []
        if action == "rehire":
            done.append(await agent_hire.rehire(lease, workspace, name, under or "", use.context.machine.settings))
        if action != "rehire" or change != Change():
            done.append(await agent_edit.change(lease, workspace, name, change))
        return await use.keep(" ".join(each.sentence for each in done))


async def spawn_agent(use: ToolUse, role: str, task: OptionalText = None, issue: OptionalNumber = None) -> str:
    """Start a "scout" to research `task`, or a "builder" (or an epic's "coordinator") on a filed `issue`."""
    lease = use.context.lease
    async with lease.writing():
        thread = await Thread.get(lease.turn.thread)
        spawned = await issue_spawn.spawn(lease, thread, role, task or "", issue, use.context.machine.settings)
        hint = "" if spawned.facts.pending else " You will get mail about the outcome; do not wait for it."
        return await use.keep(spawned.sentence + hint)
