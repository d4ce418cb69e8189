"""What an issue has cost so far, as its cards say it."""

from core.base.store.database import fetch
from core.team.limits import amounts, usage
from core.work.issues.issues import Issue

STEPS_OF_CODE = ("preparing", "receiving", "checking")


async def add_step_time(issue: Issue, seconds: float) -> None:
    if round(seconds):
        await fetch("UPDATE issue SET step_seconds = step_seconds + $2 WHERE id = $1", issue.id, round(seconds))


async def so_far(issue: Issue, further_seconds: float = 0) -> str:
    """What its agents have used, and how long they and its set-ups and checks took. Waiting does not count."""
    tally = await usage.tally(issue.workspace, issue.created, agent=None, issue=issue.id)
    unit: amounts.Unit = "tokens" if tally.unpriced or not tally.used["usd"] else "usd"
    minutes = tally.used["minutes"] + (issue.step_seconds + further_seconds) / 60
    time = f"{max(1, round(minutes))} min"
    return f"{tally.shown(unit)}, {time}" if tally.requests else time
