"""Epics, whose progress is derived from their issues, and which issues belong under which."""

import re

from core.base.store.database import fetch
from core.work.issues import issues
from core.work.issues.issues import IS_OPEN, Issue

TALLY = """
    SELECT count(*) FILTER (WHERE status <> 'cancelled'), count(*) FILTER (WHERE status = 'done'), count(*),
        count(*) FILTER (WHERE status IN ('in_progress', 'in_review', 'done'))
    FROM issue WHERE parent = $1"""
_NAMED = re.compile(r"\b(?:part of|belongs to|under|epic:?)\s+(?:the\s+)?(?:epic\s+)?#([0-9]{1,9})\b", re.IGNORECASE)
_FILLER = {"a", "an", "the", "to", "for", "of", "in", "on", "and", "with", "epic", "support"}
_MAKING = {"add", "build", "implement", "create", "introduce", "ship"}
_UNDOING = {"remove", "drop", "delete", "revert", "disable"}


async def recount(epic: Issue) -> str:
    """Bring its progress up to date. Returns "done" or "cancelled" if it should now close as that.

    One whose last part has left is a plain issue again, unless it is being planned.
    """
    ((parts, done, ever, begun),) = await fetch(TALLY, epic.id)
    await epic.change(epic=bool(ever or epic.plan), parts=parts, parts_done=done)
    if not ever and epic.status == "in_progress" and not epic.assignee:
        await epic.change(status="todo")
    if epic.is_closed and done < parts:
        await epic.change(status="todo", closed=None, reason="", assignee=None)
    if begun and epic.status == "todo" and not epic.assignee:
        await epic.change(status="in_progress")
    await issues.announce(epic)
    if epic.is_closed or done < parts or not ever or epic.plan == "wanted":
        return ""
    return "done" if done else "" if epic.assignee else "cancelled"


async def clearly_of(workspace_id: int, title: str, description: str) -> Issue | None:
    """The one open epic that the text names by number, or whose whole subject is in the title."""
    candidates = await issues.where(workspace_id, f"epic AND {IS_OPEN}")
    numbers = {int(number) for number in _NAMED.findall(f"{title}\n{description}")}
    found = [epic for epic in candidates if epic.number in numbers]
    found = found or [epic for epic in candidates if is_about(title, epic.title)]
    return found[0] if len(found) == 1 else None


def is_about(title: str, epic_title: str) -> bool:
    """ "Dark mode for the settings page" is about "Add dark mode", and "Remove dark mode" is not.

    One word in common proves little, unless the title starts with it as a heading: "Billing: refunds".
    """
    words, subject = _words(title), _words(epic_title) - _MAKING
    if len(subject) == 1:
        return ":" in title and _words(title.partition(":")[0]) == subject
    return bool(subject) and subject < words and not (words - subject) & _UNDOING


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.casefold()) if word not in _FILLER}
