"""How issues hang together: epics and their parts, and blockers."""

from collections.abc import Collection

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.work.issues.issues import IS_OPEN, Issue

DEEPEST = 8
MOST_BLOCKERS = 100


class Blocker(Row):
    issue = link(Issue)
    blocker = link(Issue)

    rules = (
        "CREATE UNIQUE INDEX blocker_once ON blocker (issue, blocker)",
        "CREATE INDEX blocker_of ON blocker (blocker)",
    )


BLOCKERS = "SELECT * FROM issue WHERE id IN (SELECT blocker FROM blocker WHERE issue = ANY($1)) ORDER BY number"
BLOCKED = (
    f"SELECT * FROM issue WHERE id IN (SELECT issue FROM blocker WHERE blocker = $1) AND {IS_OPEN} ORDER BY number"
)
BENEATH = """
    WITH RECURSIVE beneath (id, depth) AS (
        SELECT id, 1 FROM issue WHERE parent = $1
        UNION ALL SELECT issue.id, depth + 1 FROM issue JOIN beneath ON issue.parent = beneath.id
    ) SELECT {} FROM beneath JOIN issue USING (id)"""
# An issue starts after its blockers have ended and its epic has started, and ends after its parts have ended.
WAITS_FOR_ITSELF = """
    WITH RECURSIVE moment (id, is_end, is_first) AS (
        SELECT $1::bigint, $2::boolean, true
        UNION SELECT earlier.id, earlier.is_end, false FROM moment, LATERAL (
            SELECT blocker, true FROM blocker WHERE issue = moment.id AND NOT moment.is_end
            UNION ALL SELECT parent, false FROM issue WHERE id = moment.id AND parent IS NOT NULL AND NOT moment.is_end
            UNION ALL SELECT id, true FROM issue WHERE parent = moment.id AND moment.is_end
            UNION ALL SELECT moment.id, false WHERE moment.is_end
        ) AS earlier (id, is_end)
    ) SELECT EXISTS (SELECT FROM moment WHERE id = $1 AND is_end = $2 AND NOT is_first)"""


async def parts_of(epic: Issue) -> list[Issue]:
    return await Issue.query("SELECT * FROM issue WHERE parent = $1 ORDER BY number", epic.id)


async def all_beneath(epic: Issue) -> list[Issue]:
    return await Issue.query(BENEATH.format("issue.*") + " ORDER BY number", epic.id)


async def epics_above(issue: Issue) -> list[Issue]:
    """The nearest first."""
    if issue.parent is None:
        return []
    parent = await Issue.get(issue.parent)
    return [parent, *await epics_above(parent)]


async def blockers_of(*issues: Issue) -> list[Issue]:
    return await Issue.query(BLOCKERS, [issue.id for issue in issues])


async def open_blockers(issue: Issue) -> list[Issue]:
    """Its epics' too."""
    return [each for each in await blockers_of(issue, *await epics_above(issue)) if not each.is_closed]


async def freed_by(closed: Issue) -> list[Issue]:
    """The open issues whose last blocker it was."""
    blocked = await Issue.query(BLOCKED, closed.id)
    waiting = {each.id: each for issue in blocked for each in [issue, *await all_beneath(issue)] if not each.is_closed}
    return [issue for issue in waiting.values() if not await open_blockers(issue)]


async def hold_on(issue: Issue, kind: str) -> str:
    """What it waits for before an agent of that kind can start on it, if anything.

    A manager starts an issue in order to plan it, and research is what a plan is made from.
    """
    epics = await epics_above(issue)
    planned = {"builder": [issue, *epics], "manager": epics}.get(kind, [])
    if unplanned := [each for each in planned if each.plan == "wanted"]:
        return f"the plan of #{unplanned[0].number} is approved"
    if resting := [each for each in epics if each.status in ("blocked", "backlog")]:
        return f"#{resting[0].number} is back to todo"
    numbers = [f"#{each.number}" for each in await open_blockers(issue)]
    return f"{', '.join(numbers)} {'has' if len(numbers) == 1 else 'have'} closed" if numbers else ""


async def set_blockers(issue: Issue, blockers: Collection[Issue]) -> None:
    if len(blockers) > MOST_BLOCKERS:
        raise Refusal(f"An issue takes at most {MOST_BLOCKERS} blockers: group them under an epic, and name that.")
    await fetch("DELETE FROM blocker WHERE issue = $1", issue.id)
    for blocker_id in {each.id for each in blockers}:
        await Blocker.add(issue=issue.id, blocker=blocker_id)
    await require_no_circle(issue)


async def set_parent(issue: Issue, parent: Issue | None) -> None:
    if parent:
        above = [parent, *await epics_above(parent)]
        if issue.id in [each.id for each in above]:
            raise Refusal(f"#{issue.number} cannot be part of itself, or of one of its own parts.")
        if len(above) + (await fetch_value(BENEATH.format("max(depth)"), issue.id) or 0) >= DEEPEST:
            raise Refusal(f"Epics can be nested {DEEPEST} deep at most.")
    await issue.change(parent=parent.id if parent else None)
    await require_no_circle(issue)


async def require_no_circle(issue: Issue) -> None:
    """Call this after the change, which the refusal rolls back."""
    for is_end in (False, True):
        if await fetch_value(WAITS_FOR_ITSELF, issue.id, is_end):
            raise Refusal(f"#{issue.number} would then wait for itself, through its blockers or its epic.")
