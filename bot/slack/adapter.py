"""Slack behind the platform protocol."""

import asyncio
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bot.chat.render.platform import (
    Act,
    Attachment,
    Inbox,
    MenuItem,
    Message,
    Picked,
    Rate,
    Said,
    TryLater,
    Update,
    parent_of,
)
from bot.chat.render.rich_text import RichText
from bot.chat.render.update_fields import text_at
from bot.slack import blocks, files, socket_mode
from bot.slack.addresses import is_direct, thread_in
from bot.slack.api import Api, Failure
from bot.slack.details import Details
from bot.slack.manifest import SCOPES, SLASH_COMMAND
from bot.slack.receiver import Receiver
from bot.slack.sender import Sender, meaning
from bot.slack.updates import Receipt, read_update
from core.base.system.refusal import Refusal

_TOKEN = re.compile(r"[A-Za-z0-9._-]+")
_WRONG_TOKEN = (
    "Slack does not accept the bot token: copy the Bot User OAuth Token from the app's Install App page. "
    "It starts with xoxb-."
)
_COURTESY_SECONDS = 10


@dataclass(frozen=True)
class _Opened:
    api: Api
    sender: Sender
    details: Details
    bot: str


class Slack:
    name = "slack"
    title = "Slack"
    download_limit = upload_limit = files.SIZE_LIMIT
    can_be_silent = False
    hears_reactions = True

    def __init__(self, bot_token: str, app_token: str, api_url: str) -> None:
        self.team = ""
        """The name of the Slack workspace."""
        self._bot_token, self._app_token, self._api_url = bot_token.strip(), app_token.strip(), api_url.rstrip("/")
        self._username = self._app_id = self._team_id = ""
        self._opened: _Opened | None = None
        self._unmarked: dict[str, str] = {}
        """For each chat, the last message to the bot, until that is marked as seen."""

    async def open(self, menu: Sequence[MenuItem] = ()) -> None:
        """Check the bot token and learn the bot's name. After `TryLater` it may be called again."""
        if not _TOKEN.fullmatch(self._bot_token):
            raise Refusal(_WRONG_TOKEN)
        await self.close()
        api = Api(self._bot_token, self._api_url)
        try:
            async with _reaching():
                bot = await self._identify(api)
        except BaseException:
            await api.close()
            raise
        commands, handle = {item.name for item in menu}, self.handle()
        self._opened = _Opened(api, Sender(api, handle, commands), Details(api, bot, handle, commands), bot)

    async def require_to_be_heard(self, *, may_poll: bool) -> None:
        """A connection takes its share of the events, so beside a running `up` none is made."""
        async with _reaching():
            if not may_poll:
                await socket_mode.new_address(self._open.api, self._checked_app_token())
                return
            async with socket_mode.connect(self._open.api, self._checked_app_token(), self._app_id) as connection:
                if connection.others:
                    raise Refusal("Another program is connected as this app, and would take some of its messages.")

    async def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened.api.close()

    def handle(self) -> str:
        return f"@{self._username}"

    def group_advice(self) -> str:
        return ""  # it hears every channel that it is in

    def how_to_pair(self, code: str) -> tuple[str, str]:
        link = f"https://slack.com/app_redirect?app={self._app_id}&team={self._team_id}"
        return link, f"The link opens a chat with {self.handle()}. Send this there: {SLASH_COMMAND} start {code}"

    async def receive(self, inbox: Inbox) -> None:
        await Receiver(self._open.api, inbox, self._open.bot, self._checked_app_token(), self._app_id).run()

    def read(self, payload: dict[str, Any]) -> Update | None:
        return read_update(payload)

    async def look_up(self, act: Act) -> Act:
        details = self._open.details
        async with self._sending(act.chat):
            act = replace(act, sender=await details.named(act.sender))
            if isinstance(act, Picked):
                return await details.of_picked(act)
            if isinstance(act, Said):
                act = await details.of_said(act)
                if act.message and (act.is_private or act.mentions_us or (act.quote and act.quote.is_ours)):
                    self._unmarked[act.chat] = act.message
        return act

    async def download(self, attachment: Attachment, to: Path) -> None:
        await files.download(self._open.api, attachment, to)

    def split(self, body: RichText, reserve: int = 0) -> list[RichText]:
        return blocks.split(body, reserve)

    def rates(self, chat: str) -> Sequence[Rate]:
        # A channel takes one message a second, with short bursts. Edits and deletions are in the tier of 50 a minute.
        return Rate(f"slack:{parent_of(chat)}", 3, 3), Rate("slack", 16, 20)

    async def send(self, chat: str, message: Message, key: str) -> str:
        async with self._sending(chat):
            return await self._open.sender.send(chat, message)

    async def edit(self, chat: str, message_id: str, message: Message) -> None:
        async with self._sending(chat):
            await self._open.sender.edit(chat, message_id, message)

    async def delete(self, chat: str, message_id: str) -> None:
        async with self._sending(chat):
            await self._open.api.call("chat.delete", channel=await self._open.api.channel_of(chat), ts=message_id)

    async def open_topic(self, chat: str, title: str, message_id: str) -> str | None:
        """A thread has no title, and begins with its first reply."""
        return None if is_direct(chat) or thread_in(chat) else f"{chat}/{message_id}"

    async def acknowledge(self, receipt: str, text: str) -> None:
        with suppress(Failure, TryLater, TimeoutError, ValueError):
            async with asyncio.timeout(_COURTESY_SECONDS):
                if text.strip():
                    await self._open.sender.whisper(Receipt.read(receipt), text)

    async def show_typing(self, chat: str) -> None:
        """A bot cannot be seen to type, so it marks the message that it is working on."""
        with suppress(Failure, TryLater, TimeoutError):
            async with asyncio.timeout(_COURTESY_SECONDS):
                if ts := self._unmarked.pop(chat, ""):
                    api = self._open.api
                    await api.call("reactions.add", channel=await api.channel_of(chat), timestamp=ts, name="eyes")

    @property
    def _open(self) -> _Opened:
        if not self._opened:
            raise TryLater("Slack is not connected yet.")
        return self._opened

    def _checked_app_token(self) -> str:
        if not _TOKEN.fullmatch(self._app_token):
            raise Refusal(socket_mode.WRONG_APP_TOKEN)
        return self._app_token

    async def _identify(self, api: Api) -> str:
        """Returns the bot's user id."""
        answer = await api.answer("auth.test")
        if not text_at(answer.data, "bot_id"):  # a person's own token, or the app token
            raise Refusal(_WRONG_TOKEN)
        granted = re.findall(r"[\w:.-]+", answer.headers.get("x-oauth-scopes", ""))
        if granted and (missing := [scope for scope in SCOPES if scope not in granted]):
            raise Refusal(
                f"The Slack app may not use {', '.join(missing)}: add that to its Bot Token Scopes, on its "
                "OAuth & Permissions page, and install it again."
            )
        self._username, self.team, self._team_id = answer["user"], answer["team"], answer["team_id"]
        self._app_id = text_at(await api.call("bots.info", bot=answer["bot_id"]), "bot", "app_id")
        return str(answer["user_id"])

    @asynccontextmanager
    async def _sending(self, chat: str) -> AsyncIterator[None]:
        try:
            yield
        except Failure as failure:
            raise meaning(failure, chat) from None


@asynccontextmanager
async def _reaching() -> AsyncIterator[None]:
    try:
        yield
    except Failure as failure:
        if failure.is_wrong_token:
            raise Refusal(_WRONG_TOKEN) from None
        if failure.is_lasting:
            raise Refusal(f"Slack refuses the bot token ({failure}).") from None
        raise TryLater(f"Slack cannot be reached ({failure}).", failure.retry_after) from None
