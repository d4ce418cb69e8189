"""Events: everything that a person may see, written in the transaction that caused it."""

from typing import Literal

from piccolo.columns import BigInt, Boolean, Text

from core.base.store.rows import Row, link, optional
from core.team.workspace.threads import Thread

TOPIC = "event"

Kind = Literal[
    "reply",  # an agent's Markdown
    "notice",  # our own plain text
    "progress",  # likewise, and not worth a sound; with `ask`, not sent to a chat where that card says it
    "trouble",  # likewise: why an answer is not coming yet
    "draft",  # what an agent has written so far of a slow reply
    "file",  # the path of a file from an agent, with `text` as its caption
    "issue",  # its state has changed
    "note",  # a line of an issue's record
    "digest",  # for `person`, or else for the workspace's channels
    "ask",  # with `text`, a reminder of it
    "ask_changed",  # its card has moved on, as to its next question
    "ask_closed",
]


class Event(Row):
    thread = link(Thread)
    kind = Text()
    author = Text()
    text = Text()
    ask = optional(BigInt)
    turn = optional(BigInt)
    issue = optional(BigInt)
    person = optional(BigInt)
    path = Text()
    claimed = Boolean()

    rules = (
        "CREATE INDEX event_unclaimed ON event (id) WHERE NOT claimed",
        "CREATE INDEX event_thread ON event (thread, id)",
        "CREATE INDEX event_draft ON event (turn) WHERE kind = 'draft'",
    )


CLAIM = """
    WITH taken AS (
        UPDATE event SET claimed = true
        WHERE id = ANY(ARRAY(SELECT id FROM event WHERE NOT claimed ORDER BY id LIMIT $1 FOR UPDATE)) RETURNING *
    ) SELECT * FROM taken ORDER BY id"""


async def emit(thread: int, kind: Kind, text: str = "", **about: int | str | None) -> None:
    """`about` gives further columns: its author, ask, turn, issue, person or path."""
    await Event.add(TOPIC, thread=thread, kind=kind, text=text, **about)


async def claim(limit: int) -> list[Event]:
    """Rows become visible out of id order, so the outbox claims them and keeps no cursor."""
    return await Event.query(CLAIM, limit)
