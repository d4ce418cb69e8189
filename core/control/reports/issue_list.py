"""The issues, filtered, a page at a time."""

from dataclasses import dataclass

from core.base.store.database import fetch
from core.base.system.text import well_formed
from core.work.issues.issues import IS_OPEN, Issue


@dataclass(frozen=True)
class Filter:
    """What is empty lets all through."""

    words: str = ""
    """Each is in the title, or is the number."""
    status: str = ""
    """One of them, or "open"."""
    priority: str = ""
    label: str = ""
    assignee: str = ""
    epic: int = 0
    """The number of the one whose parts are wanted."""
    only_epics: bool = False


MATCHES = f"""
    workspace = $1
    AND NOT EXISTS (
        SELECT FROM unnest($2::text[]) AS word WHERE strpos(lower(title), word) = 0 AND ltrim(word, '#') <> number::text
    )
    AND ($3 IN ('', status) OR $3 = 'open' AND {IS_OPEN}) AND $4 IN ('', priority) AND ($5 = '' OR $5 = ANY(labels))
    AND ($6 = '' OR assignee IN (SELECT id FROM agent WHERE workspace = $1 AND lower(name) = lower($6)))
    AND ($7::numeric = 0 OR parent IN (SELECT id FROM issue WHERE workspace = $1 AND number = $7::numeric))
    AND (epic OR NOT $8)"""
ORDER = "closed DESC NULLS FIRST, array_position(ARRAY['critical', 'high', 'medium', 'low'], priority), number DESC"
LABELS = """
    SELECT label FROM issue, unnest(labels) AS label WHERE workspace = $1
    GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT $2"""
ASSIGNEES = """
    SELECT name FROM agent WHERE workspace = $1 AND (permanent AND NOT retired OR id IN (
        SELECT assignee FROM issue WHERE workspace = $1
    )) ORDER BY retired, NOT permanent, id DESC LIMIT $2"""
MOST_WORDS = 20


async def matching(workspace_id: int, wanted: Filter, limit: int, offset: int = 0) -> list[Issue]:
    """The open ones by priority, and then those that closed last."""
    sql = f"SELECT * FROM issue WHERE {MATCHES} ORDER BY {ORDER} LIMIT $9 OFFSET $10"
    return await Issue.query(sql, workspace_id, *_arguments(wanted), limit, offset)


async def counts(workspace_id: int, wanted: Filter) -> dict[str, int]:
    """By status."""
    sql = f"SELECT status, count(*) FROM issue WHERE {MATCHES} GROUP BY 1"
    return {row[0]: row[1] for row in await fetch(sql, workspace_id, *_arguments(wanted))}


async def labels(workspace_id: int, limit: int) -> list[str]:
    return [row[0] for row in await fetch(LABELS, workspace_id, limit)]


async def assignees(workspace_id: int, limit: int) -> list[str]:
    """The hired agents, and then whoever else has or had an issue."""
    return [row[0] for row in await fetch(ASSIGNEES, workspace_id, limit)]


def _arguments(wanted: Filter) -> list[object]:
    words, *others = vars(wanted).values()
    return [well_formed(words).lower().split()[:MOST_WORDS], *others]
