"""The daily digest."""

from datetime import datetime, timedelta

from core.base.system.text_lists import section
from core.control.reports import cost_reports
from core.team.messages import asks
from core.work.issues import issues


async def digest(workspace_id: int, moment: datetime) -> str:
    """Of the last 24 hours. Empty when nothing happened and nothing waits."""
    since = moment - timedelta(days=1)
    done, spent = await issues.done_since(workspace_id, since), await cost_reports.total(workspace_id, since)
    stuck = await issues.where(workspace_id, "status = 'blocked' AND (step <> '' OR troubled >= $3)", since)
    sections = [
        section("Merged", [issue.label for issue in done if issue.landed]),
        section("Stuck", [f"{issue.label}: {issue.reason}" for issue in stuck]),
        section(
            "Waiting for you", [ask.card.in_brief for ask in await asks.open_in(workspace_id) if ask.kind != "stuck"]
        ),
        f"Spent: {spent.summary}" if spent.requests else "",
    ]
    return "\n\n".join(filter(None, sections))
