"""Telegram behind the platform protocol."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from telegram import InputFile

from bot.chat.platform import ChatClosed, Message, Pressed, RawUpdate, Rejected, Said, TryLater
from bot.telegram.api import Api, Failure
from bot.telegram.entities import ENTITY_LIMIT, scrub, to_entities
from bot.telegram.keyboard import inline_keyboard
from bot.telegram.polling import Pace, Poller
from bot.telegram.updates import read_update
from core.base.system.refusal import Refusal

_TOKEN = re.compile(r"[0-9]+:[A-Za-z0-9_-]+")
_UPLOAD_SECONDS = 120
_COURTESY_SECONDS = 5


class Telegram:
    name = "telegram"
    text_limit = 4096
    span_limit = ENTITY_LIMIT

    def __init__(self, token: str, api_url: str, pace: Pace | None = None) -> None:
        self.username = ""
        self._token = token.strip()
        self._api_url = api_url.rstrip("/")
        self._pace = pace or Pace()
        self._connected: Api | None = None
        self._menu: asyncio.Task[None] | None = None

    async def open(self, commands: Sequence[tuple[str, str]] = ()) -> None:
        """Check the token and learn the bot's name. After `TryLater` it may be called again."""
        try:
            me = await self._api.call("getMe", {}, seconds=10)
        except Failure as failure:
            await self.close()
            if failure.status in (401, 404):
                raise Refusal("Telegram does not accept the bot's token: copy it again from @BotFather.") from None
            raise TryLater(f"Telegram cannot be reached ({failure}).", failure.retry_after) from None
        self.username = me["username"]
        if commands:
            menu = [{"command": name.removeprefix("/"), "description": text} for name, text in commands]
            self._menu = asyncio.create_task(self._try("setMyCommands", {"commands": menu}))

    async def close(self) -> None:
        if self._menu:
            self._menu.cancel()
            await asyncio.wait([self._menu])
        if self._connected:
            await self._connected.close()

    def pairing_link(self, code: str) -> str:
        """Telegram passes on a code of up to 64 letters, digits, `_` and `-`, as `/start CODE`."""
        return f"https://t.me/{self.username}?start={quote(code, safe='')}"

    async def receive(self, store: Callable[[Sequence[RawUpdate]], Awaitable[None]]) -> None:
        await Poller(self._api, self._token.partition(":")[0], self._pace).run(store)

    def read(self, payload: dict[str, Any]) -> Said | Pressed | None:
        return read_update(payload, self.username)

    async def send(self, chat: str, message: Message) -> str:
        parameters: dict[str, Any] = {"chat_id": chat, "disable_notification": message.silent or None}
        if message.buttons:
            parameters["reply_markup"] = inline_keyboard(message.buttons)
        elif message.wants_reply:
            parameters["reply_markup"] = {"force_reply": True}
        try:
            if message.file_name:
                sent = await self._api.call("sendDocument", parameters | _document(message), _UPLOAD_SECONDS)
            else:
                sent = await self._api.call("sendMessage", parameters | _text(message))
        except Failure as failure:
            raise _meaning(failure) from None
        return str(sent["message_id"])

    async def edit(self, chat: str, message_id: str, message: Message) -> None:
        """Of a file, only the buttons can change."""
        parameters = {"chat_id": chat, "message_id": message_id, "reply_markup": inline_keyboard(message.buttons)}
        try:
            if message.file_name:
                await self._api.call("editMessageReplyMarkup", parameters)
            else:
                await self._api.call("editMessageText", parameters | _text(message))
        except Failure as failure:
            if "message is not modified" not in str(failure):
                raise _meaning(failure) from None

    async def acknowledge(self, press_id: str, text: str) -> None:
        units = scrub(text).encode("utf-16-le")
        short = scrub(text) if len(units) <= 400 else units[:398].decode("utf-16-le", "ignore") + "…"
        await self._try("answerCallbackQuery", {"callback_query_id": press_id, "text": short or None})

    async def show_typing(self, chat: str) -> None:
        await self._try("sendChatAction", {"chat_id": chat, "action": "typing"})

    @property
    def _api(self) -> Api:
        if not _TOKEN.fullmatch(self._token):
            raise Refusal("The Telegram token should be digits, a colon and letters: copy all of it from @BotFather.")
        self._connected = self._connected or Api(self._token, self._api_url)
        return self._connected

    async def _try(self, method: str, parameters: dict[str, Any]) -> None:
        with suppress(Failure, Refusal):
            await self._api.call(method, parameters, _COURTESY_SECONDS)


def _text(message: Message) -> dict[str, Any]:
    return {
        "text": scrub(message.body.text),
        "entities": to_entities(message.body) or None,
        "link_preview_options": {"is_disabled": True},
    }


def _document(message: Message) -> dict[str, Any]:
    return {"document": InputFile(message.body.text.encode(errors="replace"), filename=scrub(message.file_name))}


def _meaning(failure: Failure) -> Exception:
    reason = str(failure)
    if failure.status == 403 or (failure.status == 400 and "chat not found" in reason):
        return ChatClosed(reason)
    if failure.status in (400, 413):
        return Rejected(reason)
    # A revoked token is here too: the message is sound, and goes out once there is a new one.
    return TryLater(reason, failure.retry_after)
