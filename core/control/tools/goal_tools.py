"""The CEO's tool for goals."""

from typing import Annotated, Literal

from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import Aim
from core.control.reports import goal_reports
from core.control.tools.arguments import LOOSELY, Numbers, OptionalNumber, OptionalText
from core.control.tools.tool import ToolUse
from core.team.workspace.threads import Thread


async def set_goal(
    use: ToolUse,
    goal: OptionalNumber = None,
    title: OptionalText = None,
    criteria: OptionalText = None,
    issues: Numbers = None,
    autopilot: Annotated[Literal["on", "off"] | None, LOOSELY] = None,
    met: bool | None = None,
) -> str:
    """Make a standing goal with success `criteria`, change number `goal`, or with no argument list them. `issues` are
    added to it. `autopilot`, if the person wants it, gives you them one by one. `met` asks the person to confirm."""
    context, lease = use.context, use.context.lease
    aim = Aim(title, criteria, issues or (), (), autopilot == "on" if autopilot else None, "met" if met else None)
    if goal is None and aim == Aim():
        return (
            "\n\n".join(each.summary for each in await goal_reports.goals_of(context.workspace))
            or "There are no goals."
        )
    async with lease.writing():
        thread = await Thread.get(lease.turn.thread)
        changed = await (
            goal_acts.change(lease, context.workspace, goal, aim) if goal else goal_acts.add(lease, thread, aim)
        )
        card = "\n\nThe person has a card on which to confirm that it is met." if met else ""
        return await use.keep((await goal_reports.goal_facts(changed)).summary + card)
