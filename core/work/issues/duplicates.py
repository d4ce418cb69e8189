"""Repeats of an open issue, which are not filed again, and near matches, which are."""

from core.base.search.queries import LONGEST_QUESTION
from core.base.store.database import fetch
from core.base.system.helper_process import WorkerDied
from core.base.system.settings import Settings
from core.work.issues import issue_sameness
from core.work.issues.issues import IS_OPEN, Issue
from core.work.issues.similar import Likeness, similar

MOST_NEIGHBOURS = 3
CANDIDATES = 30
NEAR_IN_MEANING = 0.65
NEAR_IN_WORDS = 0.6

SAME_OR_NOT_INDEXED = f"""
    SELECT issue.id, title, key FROM indexed_issue JOIN issue ON issue.id = indexed_issue.issue
    WHERE indexed_issue.workspace = $1 AND key IN ($2, '') AND source IS NOT DISTINCT FROM $3 AND {IS_OPEN}
    ORDER BY number"""
ANOTHER_OPEN = f"SELECT FROM issue WHERE workspace = $1 AND id <> $2 AND {IS_OPEN} LIMIT 1"


async def repeated(workspace_id: int, source_id: int | None, title: str, description: str) -> Issue | None:
    """The open issue of that source that says the same, if any. It goes by words, and may run in a transaction."""
    key = issue_sameness.key(title)
    rows = await fetch(SAME_OR_NOT_INDEXED, workspace_id, key, source_id)
    for issue_id in [row["id"] for row in rows if (row["key"] or issue_sameness.key(row["title"])) == key][:CANDIDATES]:
        issue = await Issue.get(issue_id)
        if not issue_sameness.are_at_odds(title, description[:LONGEST_QUESTION], issue.description[:LONGEST_QUESTION]):
            return issue
    return None


async def neighbours(settings: Settings, issue: Issue) -> list[Issue]:
    """The other open issues that are near enough to be shown beside it. Call this outside any transaction."""
    if not await fetch(ANOTHER_OPEN, issue.workspace, issue.id):
        return []
    try:
        found = await similar(settings, issue.workspace, f"{issue.title}\n{issue.description}", CANDIDATES)
    except WorkerDied:  # the issue has been filed, and a refusal would say otherwise
        return []
    others = [each for each in found.issues if each.issue.id != issue.id and not each.issue.is_closed]
    return [each.issue for each in others if _is_near(issue, each)][:MOST_NEIGHBOURS]


def _is_near(issue: Issue, other: Likeness) -> bool:
    return (other.nearness or 0) >= NEAR_IN_MEANING or issue_sameness.overlap(
        issue.title, other.issue.title
    ) >= NEAR_IN_WORDS
