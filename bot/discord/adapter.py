"""Discord behind the platform protocol."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from discord.http import Route

from bot.chat.render.platform import Act, Attachment, Inbox, MenuItem, Message, Rate, TryLater, Update
from bot.chat.render.rich_text import RichText
from bot.discord import application, discord_markdown, downloads, sender
from bot.discord.api import Api, Failure
from bot.discord.catch_up import CatchUp
from bot.discord.channels import Channels, is_direct, is_thread
from bot.discord.gateway import Gateway
from bot.discord.interactions import Interactions
from bot.discord.logins import Logins
from bot.discord.raw_events import Recorder
from bot.discord.receiver import Receiver
from bot.discord.updates import read_update
from core.base.system.refusal import Refusal

log = logging.getLogger(__name__)

_TOKEN = re.compile(r"[A-Za-z0-9._-]+")
_WRONG_TOKEN = "Discord does not accept the bot's token: press Reset Token on the application's Bot page, and copy it."
_COURTESY_SECONDS = 5


@dataclass(frozen=True)
class _Opened:
    api: Api
    channels: Channels
    interactions: Interactions
    bot_id: str


class Discord:
    name = "discord"
    title = "Discord"
    download_limit = downloads.DOWNLOAD_LIMIT
    upload_limit = sender.UPLOAD_LIMIT
    can_be_silent = True
    hears_reactions = False

    def __init__(self, token: str, api_url: str, state: Path) -> None:
        self.username = ""
        self._application_id = ""
        self._token = token.strip()
        self._api_url = api_url.rstrip("/")
        self._logins = Logins(state / "discord-logins")
        self._opened: _Opened | None = None

    async def open(self, menu: Sequence[MenuItem] = ()) -> None:
        """Check the token and learn the bot's name. After `TryLater` it may be called again."""
        if not _TOKEN.fullmatch(self._token):
            raise Refusal(_WRONG_TOKEN)
        await self.close()
        api = Api(self._token, self._api_url)
        try:
            async with _reaching():
                user = await api.log_in()
                self.username = user["username"]
                self._application_id = (await application.fetch_application(api))["id"]
            await self._register(api, menu)
        except BaseException:
            await api.close()
            raise
        self._opened = _Opened(api, Channels(api), Interactions(api, self._application_id), user["id"])

    async def require_to_be_heard(self, *, may_poll: bool) -> None:
        """Every connection of a bot gets its messages, so no other program can take them away."""

    async def close(self) -> None:
        opened, self._opened = self._opened, None
        if opened:
            await opened.interactions.close()
            await opened.api.close()

    def handle(self) -> str:
        return f"@{self.username}"

    def group_advice(self) -> str:
        return ""  # a missing intent is told at the terminal, where it can be mended

    def how_to_pair(self, code: str) -> tuple[str, str]:
        advice = (
            f"Send {self.handle()} this direct message (the link adds it to a server, if you share none): /start {code}"
        )
        return self.invite_link(), advice

    def invite_link(self) -> str:
        return application.invite_link(self._application_id)

    async def has_content_intent(self) -> bool:
        async with _reaching():
            return application.has_content_intent(await application.fetch_application(self._open.api))

    async def server_names(self) -> list[str]:
        async with _reaching():
            return [guild["name"] for guild in await self._open.api.call(Route("GET", "/users/@me/guilds"))]

    async def receive(self, inbox: Inbox) -> None:
        api, channels = self._open.api, self._open.channels
        recorder = Recorder(api, channels, self._open.bot_id)
        receiver = Receiver(inbox, channels, recorder, self._open.interactions, CatchUp(api, channels, recorder, inbox))
        try:
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(receiver.run())
                tasks.create_task(Gateway(api, self._logins, receiver.listeners()).run())
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    def read(self, payload: dict[str, Any]) -> Update | None:
        return read_update(payload)

    async def look_up(self, act: Act) -> Act:
        return act

    async def download(self, attachment: Attachment, to: Path) -> None:
        await downloads.download(self._open.api, attachment, to)

    def split(self, body: RichText, reserve: int = 0) -> list[RichText]:
        return discord_markdown.split(body, reserve)

    def rates(self, chat: str) -> Sequence[Rate]:
        # Of the 50 requests a second that a bot has, some are left for typing and catching up.
        return Rate(f"discord:{chat}", 5, 5), Rate("discord", 40, 1)

    async def send(self, chat: str, message: Message, key: str) -> str:
        async with self._channel(chat) as channel_id:
            return await sender.send(self._open.api, channel_id, message, key)

    async def edit(self, chat: str, message_id: str, message: Message) -> None:
        async with self._channel(chat) as channel_id:
            await sender.edit(self._open.api, channel_id, message_id, message)

    async def delete(self, chat: str, message_id: str) -> None:
        async with self._channel(chat) as channel_id:
            await self._open.api.call(
                Route("DELETE", "/channels/{channel_id}/messages/{id}", channel_id=channel_id, id=message_id)
            )

    async def open_topic(self, chat: str, title: str, message_id: str) -> str | None:
        if is_direct(chat) or is_thread(chat):
            return None
        async with self._channel(chat) as channel_id:
            thread_id = await sender.open_thread(self._open.api, channel_id, title, message_id)
        return f"{chat}/{thread_id}" if thread_id else None

    async def acknowledge(self, receipt: str, text: str) -> None:
        if self._opened:
            await self._opened.interactions.acknowledge(receipt, text)

    async def show_typing(self, chat: str) -> None:
        with suppress(Failure, TryLater, TimeoutError):
            async with asyncio.timeout(_COURTESY_SECONDS):
                channel_id = await self._open.channels.id_of(chat)
                await self._open.api.call(Route("POST", "/channels/{channel_id}/typing", channel_id=channel_id))

    @property
    def _open(self) -> _Opened:
        if not self._opened:
            raise TryLater("Discord is not connected yet.")
        return self._opened

    @asynccontextmanager
    async def _channel(self, chat: str) -> AsyncIterator[str]:
        try:
            yield await self._open.channels.id_of(chat)
        except Failure as failure:
            raise sender.meaning(failure, chat) from None

    async def _register(self, api: Api, menu: Sequence[MenuItem]) -> None:
        try:
            if menu:
                await application.register_commands(api, self._application_id, menu)
        except Failure as failure:
            log.warning("Discord did not take the list of commands (%s): they still work as messages.", failure)


@asynccontextmanager
async def _reaching() -> AsyncIterator[None]:
    try:
        yield
    except Failure as failure:
        if failure.status == 401:
            raise Refusal(_WRONG_TOKEN) from None
        raise TryLater(f"Discord cannot be reached ({failure}).", failure.retry_after) from None
