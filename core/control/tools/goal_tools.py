"""The CEO's tool for goals."""

from typing import Annotated, Literal

from core.control.actions.issues import goal_acts
from core.control.actions.issues.goal_acts import GoalEdit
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
    on_autopilot = autopilot == "on" if autopilot else None
    edit = GoalEdit(title, criteria, issues or (), autopilot=on_autopilot, status="met" if met else None)
    if goal is None and edit == GoalEdit():
        return goal_reports.as_text(await goal_reports.goals_of(context.workspace))
    async with lease.writing():
        if goal:
            changed = await goal_acts.change(lease, context.workspace, goal, edit)
        else:
            changed = await goal_acts.add(lease, await Thread.get(lease.turn.thread), edit)
        card = "\n\nThe person has a card on which to confirm that it is met." if met else ""
        return await use.keep(changed.sentence + card)
