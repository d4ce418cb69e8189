"""Learnings: noted while an issue is worked on, and written back when it closes."""

import re

from core.base.store.rows import now
from core.base.system.text_length import one_line
from core.knowledge import knowledge_jobs
from core.knowledge.memory import entries
from core.knowledge.memory.entries import Memory
from core.knowledge.wiki.page_edits import Author

LONGEST_LEARNING = 600
MOST_FROM_ONE_ISSUE = 10
FEWEST_WORDS = 2

_NOTHING = re.compile(r"(nothing|none|n/a)\b.{0,20}", re.IGNORECASE)
_DENIAL = re.compile(r"\b(?:not|no|never|cannot|avoid|without)\b|n['’]t\b", re.IGNORECASE)
_EMPHASIS = frozenset(entries.terms_of("always must need needs remember make sure note all any every first only also"))
ALIKE = """
    SELECT * FROM memory
    WHERE workspace = $1 AND kind = 'learning' AND waits_for IS NULL AND source IS NOT DISTINCT FROM $2 AND terms && $3
    ORDER BY (SELECT count(*) FROM unnest(terms) AS term WHERE term = ANY($3)) DESC, cardinality(terms), id LIMIT 10"""


async def note(workspace_id: int, issue_id: int, number: int, text: str, author: Author) -> None:
    """This never refuses, since it only comes along with work that is being handed in."""
    text = one_line(text, LONGEST_LEARNING)
    if len(_gist(text)) < FEWEST_WORDS or _NOTHING.fullmatch(text):
        return
    noted = await _waiting_for(issue_id)
    if len(noted) < MOST_FROM_ONE_ISSUE and not any(is_repeat(each.text, text) for each in noted):
        await entries.add(workspace_id, "learning", text, author, issues=[number], waits_for=issue_id)


async def write_back(issue_id: int, source_id: int | None, commit: str) -> None:
    for new in await _waiting_for(issue_id):
        alike = await Memory.query(ALIKE, new.workspace, source_id, new.terms)
        if old := next((each for each in alike if is_repeat(each.text, new.text)), None):
            await _strengthen(old, new, commit)
        else:
            await new.change(waits_for=None, source=source_id, commit=commit, updated=now())
        await knowledge_jobs.sources_changed(new.workspace)


def is_repeat(one: str, other: str) -> bool:
    """Nearly all of the shorter is in the longer. One that denies the other, or has other numbers, is no repeat."""
    fewer, more = sorted([_gist(one), _gist(other)], key=len)
    shared = len(fewer & more)
    is_alike = shared > 0 and shared >= 0.87 * len(fewer) and shared >= 0.55 * len(more)
    return is_alike and _particulars(one) == _particulars(other)


def _gist(text: str) -> set[str]:
    return set(entries.terms_of(text)) - _EMPHASIS


def _particulars(text: str) -> tuple[bool, set[str]]:
    return bool(_DENIAL.search(text)), set(re.findall(r"\d+", text))


async def _strengthen(old: Memory, new: Memory, commit: str) -> None:
    if not old.by_person and len(_gist(new.text)) > len(_gist(old.text)):
        await old.change(text=new.text, terms=new.terms)
    issues = list(dict.fromkeys([*old.issues, *new.issues]))
    await old.change(issues=issues, commit=commit, pinned=False, stale=False, updated=now())
    await entries.delete(new)


async def _waiting_for(issue_id: int) -> list[Memory]:
    return await Memory.query("SELECT * FROM memory WHERE waits_for = $1 ORDER BY id", issue_id)
