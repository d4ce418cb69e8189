"""The durable outbox: each message is a row before it is sent, so it goes out at least once."""

import dataclasses
import hashlib
from collections.abc import Sequence

from piccolo.columns import BigInt, Boolean, Text
from pydantic import TypeAdapter

from bot.chat.render.platform import Message, Said
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link, optional
from core.base.system.text import well_formed
from core.team.messages.asks import Ask

_MESSAGE = TypeAdapter(Message)


class Outgoing(Row):
    platform = Text()
    chat = Text()
    action = Text(default="send")
    """Or "edit", "delete" or "topic", each of which is done to `target`."""
    target = link("self", null=True)  # type: ignore[var-annotated]
    content = Text()
    """Emptied once it is done, or dropped."""
    is_progress = Boolean()
    """Whether it gives way to other messages, and is dropped when a newer one takes its place."""
    slot = Text()
    """Names a message that is edited in place."""
    digest = Text()
    """Of what such a message was last given to show. For a change's picture, its path."""
    message_id = Text()
    workspace = optional(BigInt)
    author = Text()
    agent = optional(BigInt)
    """The author, whatever it is called by now."""
    issue = optional(BigInt)
    ask = link(Ask, null=True)
    """Set on a copy of that ask's card, and on a request for the words that go with its `option`."""
    option = Text()
    awaits = optional(BigInt)
    """The person whose next message those words are."""
    transcribes = Text()
    """On a transcript, the origin of the message that held the recording."""

    rules = (
        "CREATE INDEX outgoing_unsent ON outgoing (platform, chat, id) WHERE content <> ''",
        "CREATE INDEX outgoing_shown ON outgoing (platform, chat, message_id)",
        "CREATE INDEX outgoing_ask ON outgoing (ask) WHERE ask IS NOT NULL",
        "CREATE INDEX outgoing_awaits ON outgoing (awaits) WHERE awaits IS NOT NULL",
        "CREATE UNIQUE INDEX outgoing_slot ON outgoing (slot, platform, chat) WHERE slot <> ''",
    )

    @property
    def message(self) -> Message:
        return _MESSAGE.validate_json(self.content)


IN_CHAT = "SELECT * FROM outgoing WHERE (platform, chat) = ($1, $2)"
UNSENT = """
    SELECT chat, false FROM outgoing WHERE platform = $1 AND content <> ''
    UNION SELECT chat, true FROM utterance WHERE platform = $1"""
AGENT_CALLED = "SELECT id FROM agent WHERE workspace = $1 AND lower(name) = lower($2)"
DROP_STALE = """
    UPDATE outgoing SET content = ''
    WHERE (platform, chat) = ($1, $2) AND content <> '' AND is_progress AND action = 'edit' AND target = $3"""


async def put(platform: str, chat: str, messages: Sequence[Message], **about: object) -> list[Outgoing]:
    """`about` gives further columns. Only the last message counts as a copy of a card."""
    if about.get("author"):
        about["agent"] = await fetch_value(AGENT_CALLED, about.get("workspace"), about["author"])
    earlier = {name: value for name, value in about.items() if name != "ask"}
    return [
        await Outgoing.add(platform=platform, chat=chat, content=_dump(message), **(about if last else earlier))
        for message, last in ((message, index == len(messages) - 1) for index, message in enumerate(messages))
    ]


async def edit(shown: Outgoing, message: Message, **about: object) -> None:
    await put(shown.platform, shown.chat, [message], action="edit", target=shown.id, **about)


async def show_live(platform: str, chat: str, slot: str, message: Message, **about: object) -> Outgoing | None:
    """Send the slot's message, or edit it. Returns its row if it is new."""
    shown = await Outgoing.first(f"{IN_CHAT} AND slot = $3 AND slot <> ''", platform, chat, slot)
    if shown is None:
        return (await put(platform, chat, [message], slot=slot, digest=_digest(message), is_progress=True, **about))[0]
    await update_live(shown, message)
    return None


async def update_live(shown: Outgoing, message: Message) -> bool:
    """Whether it showed something else."""
    if shown.digest == _digest(message):
        return False
    await shown.change(digest=_digest(message))
    await fetch(DROP_STALE, shown.platform, shown.chat, shown.id)
    await edit(shown, message, is_progress=True)
    return True


async def take_down(slot: str) -> None:
    """Remove the slot's messages: those that were sent, and those that were not."""
    rows = await Outgoing.query(
        "UPDATE outgoing SET slot = '', content = '' WHERE slot = $1 AND slot <> '' RETURNING *", slot
    )
    for shown in rows:
        await fetch(DROP_STALE, shown.platform, shown.chat, shown.id)
        await Outgoing.add(
            platform=shown.platform, chat=shown.chat, action="delete", target=shown.id, content="-", is_progress=True
        )


async def unsent(platform: str, chat: str) -> tuple[Outgoing | None, Outgoing | None]:
    """The oldest row that matters, and the oldest that is only progress."""
    oldest = f"({IN_CHAT} AND content <> '' AND %s is_progress ORDER BY id LIMIT 1)"
    rows = {
        row.is_progress: row
        for row in await Outgoing.query(f"{oldest % 'NOT'} UNION ALL {oldest % ''}", platform, chat)
    }
    return rows.get(False), rows.get(True)


async def unsent_messages(platform: str, chat: str) -> list[Outgoing]:
    return await Outgoing.query(f"{IN_CHAT} AND content <> '' AND action = 'send' ORDER BY id", platform, chat)


async def reroute(platform: str, old: str, new: str) -> None:
    """What matters and has not been sent to one chat goes to another. Live messages are begun afresh there."""
    there, matters = "(platform, chat) = ($1, $2)", "content <> '' AND action = 'send' AND NOT is_progress"
    await fetch(f"UPDATE outgoing SET chat = $3 WHERE {there} AND {matters}", platform, old, new)
    await fetch(f"UPDATE outgoing SET content = '', slot = '' WHERE {there} AND content || slot <> ''", platform, old)


async def copies_of(ask_id: int) -> list[Outgoing]:
    return await Outgoing.query("SELECT * FROM outgoing WHERE ask = $1 AND option = '' ORDER BY id", ask_id)


async def shown_as(platform: str, chat: str, message_id: str) -> Outgoing | None:
    return await Outgoing.first(f"{IN_CHAT} AND message_id = $3", platform, chat, message_id)


async def quoted_in(platform: str, said: Said) -> Outgoing | None:
    """The message of ours that `said` replies to."""
    quote = said.quote
    return await shown_as(platform, quote.chat or said.chat, quote.message) if quote and quote.is_ours else None


def origin_of(platform: str, said: Said) -> str:
    """Names the message in the mail that it becomes."""
    return f"{platform} {said.chat} {said.message}" if said.message else ""


async def prompts_of(ask_id: int) -> list[Outgoing]:
    """The requests for words that go with one of its options."""
    return await Outgoing.query("SELECT * FROM outgoing WHERE ask = $1 AND option <> '' ORDER BY id", ask_id)


async def prompts_for(platform: str, chat: str, person_id: int) -> list[Outgoing]:
    return await Outgoing.query(f"{IN_CHAT} AND awaits = $3 ORDER BY id", platform, chat, person_id)


async def is_among_latest(platform: str, chat: str, digest: str, count: int) -> bool:
    latest = f"{IN_CHAT} AND action = 'send' AND NOT is_progress ORDER BY id DESC LIMIT $4"
    sql = f"SELECT EXISTS (SELECT FROM ({latest}) AS latest WHERE digest = $3)"
    return bool(await fetch_value(sql, platform, chat, digest, count))


async def has_agent_spoken_since(row: Outgoing) -> bool:
    sql = f"{IN_CHAT} AND id > $3 AND author <> '' AND NOT is_progress LIMIT 1"
    return await Outgoing.first(sql, row.platform, row.chat, row.id) is not None


async def chats_with_unsent(platform: str) -> list[tuple[str, bool]]:
    """Each with whether what waits there is yet to be spoken."""
    return [(row[0], row[1]) for row in await fetch(UNSENT, platform)]


async def is_behind() -> bool:
    """Whether something that matters has yet to be sent."""
    sql = """SELECT EXISTS (SELECT FROM event WHERE NOT claimed)
        OR EXISTS (SELECT FROM outgoing WHERE content <> '' AND NOT is_progress)"""
    return bool(await fetch_value(sql))


def _digest(message: Message) -> str:
    return hashlib.sha256(_dump(message).encode()).hexdigest()


def _dump(message: Message) -> str:
    body = dataclasses.replace(message.body, text=well_formed(message.body.text))
    return _MESSAGE.dump_json(dataclasses.replace(message, body=body)).decode()


async def unsent_cards(platform: str, chat: str) -> list[Ask]:
    sql = "SELECT ask.* FROM ask JOIN outgoing ON ask = ask.id WHERE (platform, chat) = ($1, $2) AND content <> ''"
    return await Ask.query(sql, platform, chat)
