"""Telegram behind the platform protocol."""

import asyncio
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

from bot.chat.render.message_split import split
from bot.chat.render.platform import (
    Act,
    Attachment,
    Inbox,
    MenuItem,
    Message,
    Rate,
    TopicGone,
    TryLater,
    Update,
    parent_of,
)
from bot.chat.render.rich_text import RichText, shorten
from bot.chat.render.update_fields import text_at
from bot.telegram import downloads, sender
from bot.telegram.api import Api, Failure
from bot.telegram.entities import ENTITY_LIMIT
from bot.telegram.message_text import Identity
from bot.telegram.poll_loop import Pace, Poller, advice_on
from bot.telegram.updates import private_topic, read_update
from core.base.system.refusal import Refusal

_TOKEN = re.compile(r"[0-9]+:[A-Za-z0-9_-]+")
_TEXT_LIMIT = 4096
_COURTESY_SECONDS = 5
_RIVAL_SECONDS = 2


class Telegram:
    name = "telegram"
    title = "Telegram"
    download_limit = downloads.DOWNLOAD_LIMIT
    upload_limit = sender.UPLOAD_LIMIT
    can_be_silent = True
    hears_reactions = False

    def __init__(self, token: str, api_url: str, pace: Pace | None = None) -> None:
        self.username = ""
        self.reads_all_messages = False
        """False in privacy mode: a group where the bot is no admin then gives it only commands and replies to it."""
        self._token = token.strip()
        self._id = self._token.partition(":")[0]
        self._api_url = api_url.rstrip("/")
        self._pace = pace or Pace()
        self._connected: Api | None = None
        self._menu: asyncio.Task[None] | None = None
        self._topics: dict[str, str] = {}
        """A private chat is one conversation, whatever topics it has. We write in the one that was last written in."""

    async def open(self, menu: Sequence[MenuItem] = ()) -> None:
        """Check the token and learn the bot's name. After `TryLater` it may be called again."""
        try:
            me = await self._api.call("getMe", {}, seconds=10)
        except Failure as failure:
            await self.close()
            if failure.status in (401, 404):
                raise Refusal("Telegram does not accept the bot's token: copy it again from @BotFather.") from None
            raise TryLater(f"Telegram cannot be reached ({failure}).", failure.retry_after) from None
        self.username = me["username"]
        self.reads_all_messages = bool(me.get("can_read_all_group_messages"))
        if menu:
            commands = [{"command": item.name.removeprefix("/"), "description": item.purpose} for item in menu]
            self._menu = asyncio.create_task(self._try("setMyCommands", {"commands": commands}))

    async def require_to_be_heard(self, *, may_poll: bool) -> None:
        """Refuses a bot whose messages go elsewhere. Only a poll shows a rival, and it would disturb a running `up`."""
        try:
            if may_poll:
                await self._api.call("getUpdates", {"timeout": _RIVAL_SECONDS, "limit": 1})
            elif text_at(await self._api.call("getWebhookInfo", {}), "url"):
                raise Failure(409, "webhook")
        except Failure as failure:
            if failure.status == 409:
                raise Refusal(advice_on(failure)) from None

    async def close(self) -> None:
        if self._menu:
            self._menu.cancel()
            await asyncio.wait([self._menu])
        if self._connected:
            await self._connected.close()

    def handle(self) -> str:
        return f"@{self.username}"

    def group_advice(self) -> str:
        return (
            ""
            if self.reads_all_messages
            else "Make me an admin here, if I am not: until then Telegram hides mentions from me."
        )

    def how_to_pair(self, code: str) -> tuple[str, str]:
        """Telegram passes on a code of up to 64 letters, digits, `_` and `-`, as `/start CODE`."""
        link = f"https://t.me/{self.username}?start={quote(code, safe='')}"
        return link, f"Open the link and press Start, or send {self.handle()} the message: /start {code}"

    async def receive(self, inbox: Inbox) -> None:
        await Poller(self._api, Identity(self._id, self.username), self._pace).run(inbox.store)

    def read(self, payload: dict[str, Any]) -> Update | None:
        chat, topic = private_topic(payload)
        if topic or chat in self._topics:
            self._topics[chat] = topic
        return read_update(payload, Identity(self._id, text_at(payload, "bot_username") or self.username))

    async def look_up(self, act: Act) -> Act:
        return act

    async def download(self, attachment: Attachment, to: Path) -> None:
        await downloads.download(self._api, attachment, to)

    def split(self, body: RichText, reserve: int = 0) -> list[RichText]:
        # A character may take two units, and every three may be a command that needs an entity to defuse it.
        entities = max(ENTITY_LIMIT - (reserve + 2) // 3, ENTITY_LIMIT // 4)
        return split(body, max(_TEXT_LIMIT - 2 * reserve, 2), entities)

    def rates(self, chat: str) -> Sequence[Rate]:
        whole = parent_of(chat)
        in_a_group = [Rate(f"telegram group {whole}", 20, 60)] if whole.startswith("-") else []
        return [Rate(f"telegram chat {whole}", 5, 5), *in_a_group, Rate("telegram", 30, 1)]

    async def send(self, chat: str, message: Message, key: str = "") -> str:
        """Telegram has no use for `key`: a send that is repeated makes a second message."""
        if topic := self._topics.get(chat):
            with suppress(TopicGone):
                return await sender.send(self._api, f"{chat}/{topic}", message)
            self._topics[chat] = ""
        return await sender.send(self._api, chat, message)

    async def edit(self, chat: str, message_id: str, message: Message) -> None:
        await sender.edit(self._api, chat, message_id, message)

    async def delete(self, chat: str, message_id: str) -> None:
        await sender.delete(self._api, chat, message_id)

    async def open_topic(self, chat: str, title: str, message_id: str) -> str | None:
        return await sender.open_topic(self._api, chat, title)

    async def acknowledge(self, receipt: str, text: str) -> None:
        await self._try("answerCallbackQuery", {"callback_query_id": receipt, "text": shorten(text, 200) or None})

    async def show_typing(self, chat: str) -> None:
        await self._try("sendChatAction", sender.place(chat) | {"action": "typing"})

    @property
    def _api(self) -> Api:
        if not _TOKEN.fullmatch(self._token):
            raise Refusal("The Telegram token should be digits, a colon and letters: copy all of it from @BotFather.")
        self._connected = self._connected or Api(self._token, self._api_url)
        return self._connected

    async def _try(self, method: str, parameters: dict[str, Any]) -> None:
        with suppress(Failure, Refusal):
            await self._api.call(method, parameters, _COURTESY_SECONDS)
