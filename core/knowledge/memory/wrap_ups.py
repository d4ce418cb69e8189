"""The wrap-up of a stretch of work, put together from the journal with no model call."""

from core.base.store.database import fetch
from core.base.system.text_length import one_line
from core.knowledge.memory import entries
from core.knowledge.memory.entries import Memory

LONGEST_PART = 450
STILL_OPEN = "Still open"


async def unwrapped(workspace_id: int) -> list[Memory]:
    return await Memory.query("SELECT * FROM memory WHERE workspace = $1 AND NOT wrapped ORDER BY id", workspace_id)


async def wrap_up(workspace_id: int, still_open: list[str]) -> Memory | None:
    """None if nothing has happened since the last."""
    if not (since := await unwrapped(workspace_id)):
        return None
    made = await entries.add(workspace_id, "wrap-up", _text(since, _line(STILL_OPEN, still_open)))
    await fetch(
        "UPDATE memory SET wrapped = true, wrap_up = $2 WHERE id = ANY($1)", [each.id for each in since], made.id
    )
    return made


async def requote(changed: Memory) -> None:
    """After a memory was corrected or deleted. A wrap-up that a person has rewritten is theirs, and stays."""
    old = await entries.find(changed.workspace, changed.wrap_up) if changed.wrap_up else None
    if old is None or old.by_person:
        return
    sql = "SELECT * FROM memory WHERE workspace = $1 AND wrap_up = $2 ORDER BY id"
    still_open = next((line for line in old.text.split("\n") if line.startswith(STILL_OPEN)), "")
    if text := _text(await Memory.query(sql, old.workspace, old.id), still_open):
        await entries.reword(old, text, entries.US)
    else:
        await entries.delete(old)


def _text(covered: list[Memory], still_open: str) -> str:
    def about(kind: str, heading: str) -> str:
        return _line(heading, [each.text for each in covered if each.kind == kind])

    lines = [about("journal", "Happened"), still_open, about("decision", "Decided"), about("report", "Reported")]
    return "\n".join(filter(None, lines))


def _line(heading: str, texts: list[str]) -> str:
    return f"{heading}: {_joined(texts)}" if texts else ""


def _joined(texts: list[str]) -> str:
    """The first line of each, as many of the latest as fit."""
    kept: list[str] = []
    for text in reversed(texts):
        line = one_line(text.partition("\n")[0], 140).rstrip(".")
        if sum(len(each) + 2 for each in kept) + len(line) > LONGEST_PART:
            break
        kept.insert(0, line)
    return "; ".join(kept) + (f"; and {len(texts) - len(kept):,} earlier." if len(kept) < len(texts) else ".")
