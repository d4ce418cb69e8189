"""Draft events. A turn has one at most: each replaces the last, and an empty one says that no reply will follow."""

from core.base.store.database import fetch_value
from core.team.workspace import events

DISCARD = "DELETE FROM event WHERE kind = 'draft' AND turn = $1 RETURNING author"


async def replace(thread: int, turn_id: int, author: str, text: str) -> None:
    await fetch_value(DISCARD, turn_id)
    await events.emit(thread, "draft", text, author=author, turn=turn_id)


async def close(thread: int, turn_id: int, *, replied: bool) -> None:
    author = await fetch_value(DISCARD, turn_id)
    if not replied:
        await events.emit(thread, "draft", "", author=author or "", turn=turn_id)
