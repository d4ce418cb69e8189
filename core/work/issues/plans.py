"""A yes to a plan is for exactly what its card showed."""

from core.team.messages import asks
from core.work.issues import links
from core.work.issues.issues import Issue


async def withdraw_cards(changed: Issue) -> None:
    """Its own and its epics'. Their planner is then reminded to propose again."""
    for issue in [changed, *await links.epics_above(changed)]:
        if issue.plan == "wanted":
            await asks.withdraw(await asks.open_about(issue.workspace, issue.id, "plan"), "the plan has changed.")
