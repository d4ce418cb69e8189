"""The durable outbox: each message is a row before it is sent, so it goes out at least once, and in order."""

import asyncio
import dataclasses
import logging
from collections import Counter
from collections.abc import Iterable

from piccolo.columns import Text
from pydantic import TypeAdapter

from bot.chat.platform import ChatClosed, Message, Platform, Rejected, TryLater
from bot.chat.rich_text import plain
from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system.text import well_formed
from core.team.asks import Ask

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 30
_MESSAGE = TypeAdapter(Message)


class Outgoing(Row):
    platform = Text()
    chat = Text()
    content = Text()
    """Emptied once it is sent."""
    ask = link(Ask, null=True)
    """Set on a copy of that ask's card, and on a request for the words that go with its `option`."""
    option = Text()
    edits = link("self", null=True)  # type: ignore[var-annotated]
    message_id = Text()

    rules = (
        "CREATE INDEX outgoing_unsent ON outgoing (platform, chat, id) WHERE content <> ''",
        "CREATE INDEX outgoing_ask ON outgoing (ask) WHERE ask IS NOT NULL",
    )


async def put(platform: str, chat: str, messages: Iterable[Message], **of_the_last: object) -> Outgoing | None:
    row, contents = None, [_MESSAGE.dump_json(_encodable(message)).decode() for message in messages]
    for number, content in enumerate(contents, 1):
        extra = of_the_last if number == len(contents) else {}
        row = await Outgoing.add(platform=platform, chat=chat, content=content, **extra)
    return row


async def about(ask_id: int) -> list[Outgoing]:
    return await Outgoing.query("SELECT * FROM outgoing WHERE ask = $1 ORDER BY id", ask_id)


async def prompt_shown_as(platform: str, chat: str, message_id: str) -> Outgoing | None:
    sql = (
        "SELECT * FROM outgoing WHERE ask IS NOT NULL AND option <> '' AND (platform, chat, message_id) = ($1, $2, $3)"
    )
    return next(iter(await Outgoing.query(sql, platform, chat, message_id)), None)


async def chats_with_unsent(platform: str) -> list[str]:
    return [
        row[0]
        for row in await fetch("SELECT DISTINCT chat FROM outgoing WHERE platform = $1 AND content <> ''", platform)
    ]


class Courier:
    """Sends one platform's rows. Each chat has a lane of its own, so one that is blocked holds up no other."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._faults: Counter[str] = Counter()
        self._closed: set[str] = set()

    async def flush(self, chat: str) -> float | None:
        """Returns the seconds after which to try again, if something is left."""
        sql = "SELECT * FROM outgoing WHERE platform = $1 AND chat = $2 AND content <> '' ORDER BY id LIMIT 20"
        rows = await Outgoing.query(sql, self._platform.name, chat)
        for row in rows:
            try:
                message_id = await self._deliver(row)
            except TryLater as fault:
                return await self._back_off(chat, fault)
            except ChatClosed:
                self._warn_closed(chat)
                return None
            await row.change(content="", message_id=message_id)
            del self._faults[chat]
        return 0 if len(rows) == 20 else None

    async def _deliver(self, row: Outgoing) -> str:
        message = _MESSAGE.validate_json(row.content)
        # The words matter more than their styles.
        for attempt in (message, dataclasses.replace(message, body=plain(message.body.text))):
            try:
                if not row.edits:
                    return await self._platform.send(row.chat, attempt)
                await self._platform.edit(row.chat, (await Outgoing.get(row.edits)).message_id, attempt)
                return ""
            except Rejected as rejection:
                reason = str(rejection)
        log.log(logging.INFO if row.edits else logging.WARNING, "A message was refused by %s: %s", row.platform, reason)
        return ""

    async def _back_off(self, chat: str, fault: TryLater) -> float:
        if fault.seconds:  # waited out here, where a nudge cannot cut it short
            await asyncio.sleep(fault.seconds)
            return 0
        self._faults[chat] += 1
        log.info("A message to %s has to wait: %s", chat, fault)
        return float(min(2 ** (self._faults[chat] - 2), LONGEST_BACKOFF))

    def _warn_closed(self, chat: str) -> None:
        if chat not in self._closed:
            self._closed.add(chat)
            log.warning("Messages for %s wait until they open the chat with the bot and press Start.", chat)


def _encodable(message: Message) -> Message:
    return dataclasses.replace(message, body=dataclasses.replace(message.body, text=well_formed(message.body.text)))
