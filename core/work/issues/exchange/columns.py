"""What other trackers call each field, and each status and priority."""

import re
import unicodedata
from functools import lru_cache

_NAMES = {
    "title": "title, summary, issue title, subject",
    "description": "description, body, details",
    "requirements": "requirements, acceptance criteria",
    "status": "status, state",
    "category": "status category",
    "resolution": "resolution, state reason",
    "reason": "reason",
    "priority": "priority",
    "labels": "labels, label, tags",
    "key": "issue key, key, number, issue number",
    "id": "issue id, id",
    "parent": "parent, parent id, parent key, epic link",
    "blockers": "blockers, blocked by, inward issue link blocks",
    "blocks": "blocks, outward issue link blocks",
    "type": "issue type, type",
    "pull_request": "pull request",
    "source": "source",
    "flag": "flag",
    "plan": "plan",
    "created": "created, created at, created date, date created",
    "closed": "closed, closed at, resolved, resolution date",
    "comments": "comments, comment",
}
_STATUSES = {
    "backlog": "backlog, icebox, triage, unconfirmed",
    "todo": "todo, open, opened, new, reopened, ready, selected for development",
    "in_progress": "in progress, doing, started, assigned, in development, indeterminate",
    "in_review": "in review, review, code review",
    "blocked": "blocked, on hold",
    "done": "done, closed, resolved, complete, completed, fixed, verified, merged",
    "cancelled": "cancelled, canceled, won't do, won't fix, not planned, duplicate, rejected, declined, invalid",
}
_PRIORITIES = {
    "low": "low, lowest, minor, trivial, p3, p4, p5",
    "medium": "medium, normal, none, p2",
    "high": "high, major, p1",
    "critical": "critical, highest, blocker, urgent, p0",
}


def squeezed(text: str) -> str:
    """The same for "Created At", "created_at" and "createdAt"."""
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold()).removeprefix("customfield")


def _by_spelling(table: dict[str, str]) -> dict[str, str]:
    return {squeezed(spelling): ours for ours, spellings in table.items() for spelling in spellings.split(",")}


FIELDS, STATUSES, PRIORITIES = map(_by_spelling, (_NAMES, _STATUSES, _PRIORITIES))


@lru_cache(maxsize=2000)
def field_of(column: str) -> str:
    """Empty for a column that is none of ours."""
    return FIELDS.get(squeezed(column), "")
