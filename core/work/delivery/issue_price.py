"""What an issue has cost so far, as its cards say it."""

from core.team.limits import amounts, usage
from core.work.delivery import issue_proofs
from core.work.issues.issues import Issue


async def so_far(issue: Issue, further_seconds: float = 0) -> str:
    """What its agents have used, and how long they and its proof have worked. Waiting for a person does not count."""
    tally = await usage.tally(issue.workspace, issue.created, agent=None, issue=issue.id)
    unit: amounts.Unit = "tokens" if tally.unpriced or not tally.used["usd"] else "usd"
    minutes = tally.used["minutes"] + (issue_proofs.of(issue).seconds + further_seconds) / 60
    time = f"{max(1, round(minutes))} min"
    return f"{tally.shown(unit)}, {time}" if tally.requests else time
