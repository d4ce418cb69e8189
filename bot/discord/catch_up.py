"""Fetching what was said while we were away, since a new gateway session replays nothing."""

import logging
from collections.abc import AsyncIterator, Mapping
from datetime import UTC, datetime, timedelta
from typing import Any

from discord.http import Route
from discord.utils import snowflake_time, time_snowflake

from bot.chat.render.platform import Inbox, parent_of
from bot.discord.api import Api, Failure
from bot.discord.channels import Channels, address_of, is_direct
from bot.discord.raw_events import Recorder
from bot.discord.updates import is_from_person

log = logging.getLogger(__name__)

_PAGE = 100
_WITHOUT_CURSOR = timedelta(hours=24)
# A channel's cursor stands in for a new thread's, and an interrupted catch-up can leave it a little ahead.
_THREAD_OVERLAP = (5 * 60 * 1000) << 22
_OLDEST_EDIT = timedelta(days=2)
"""Less than the time for which the inbox knows what it has had, or an edit would be taken twice."""


class CatchUp:
    def __init__(self, api: Api, channels: Channels, recorder: Recorder, inbox: Inbox) -> None:
        self._api = api
        self._channels = channels
        self._recorder = recorder
        self._inbox = inbox
        self._active_threads: dict[str, list[dict[str, Any]]] = {}
        self.behind: set[str] = set()
        """The channels and DMs, with their threads, that a passing fault has left with a gap."""

    async def run(self, only_behind: bool = False) -> None:
        unknown = time_snowflake(datetime.now(UTC) - _WITHOUT_CURSOR)
        families: dict[str, dict[str, int]] = {}
        for chat, position in (await self._inbox.cursors()).items():
            if not only_behind or parent_of(chat) in self.behind:
                families.setdefault(parent_of(chat), {})[chat] = position or unknown
        self.behind, self._active_threads = set(), {}
        for parent in sorted(families, key=is_direct, reverse=True):
            try:
                await self._catch_up_family(parent, families[parent])
            except Failure as failure:
                log.info("Cannot catch up on Discord's %s: %s", parent, failure)
                if not failure.is_lasting:
                    self.behind.add(parent)

    async def _catch_up_family(self, parent: str, cursors: Mapping[str, int]) -> None:
        guild_id = None if is_direct(parent) else (await self._channels.describe(parent[1:])).get("guild_id")
        chats = dict(cursors)
        if guild_id and parent in cursors:
            for thread in await self._threads_of(guild_id, parent[1:]):
                after = chats.setdefault(address_of(thread), max(1, cursors[parent] - _THREAD_OVERLAP))
                if 0 < int(thread.get("last_message_id") or 0) <= after:
                    del chats[address_of(thread)]
        # The channel comes last, because its cursor is where its new threads start from.
        for chat in sorted(chats, key=lambda chat: chat == parent):
            try:
                await self._store_history(chat, chats[chat], guild_id)
            except Failure as failure:
                if chat == parent or not failure.is_lasting:
                    raise

    async def _threads_of(self, guild_id: str, channel_id: str) -> list[dict[str, Any]]:
        if guild_id not in self._active_threads:
            found = await self._api.call(Route("GET", "/guilds/{guild_id}/threads/active", guild_id=guild_id))
            self._active_threads[guild_id] = found["threads"]
        return [thread for thread in self._active_threads[guild_id] if thread["parent_id"] == channel_id]

    async def _store_history(self, chat: str, after: int, guild_id: str | None) -> None:
        """Edits come first, since storing a message moves the cursor by which they are told from older ones."""
        channel_id = await self._channels.id_of(chat)
        edited = [message | {"guild_id": guild_id} for message in await self._edited_since(channel_id, after)]
        if edited:
            await self._inbox.store([await self._recorder.edit(chat, message) for message in edited])
        async for page in self._history(channel_id, after):
            said = [message | {"guild_id": guild_id} for message in page if is_from_person(message)]
            updates = [await self._recorder.message(chat, message) for message in said]
            updates += [self._recorder.edit_already_read(each) for each in said if each.get("edited_timestamp")]
            if updates:
                await self._inbox.store(updates)

    async def _edited_since(self, channel_id: str, cursor: int) -> list[dict[str, Any]]:
        """Of the page of messages that ends at the cursor, oldest first."""
        route = Route("GET", "/channels/{channel_id}/messages", channel_id=channel_id)
        page = await self._api.call(route, params={"limit": _PAGE, "before": cursor + 1})
        since = max(snowflake_time(cursor), datetime.now(UTC) - _OLDEST_EDIT)
        edited = [message for message in page if is_from_person(message) and message.get("edited_timestamp")]
        return [each for each in reversed(edited) if datetime.fromisoformat(each["edited_timestamp"]) > since]

    async def _history(self, channel_id: str, after: int) -> AsyncIterator[list[dict[str, Any]]]:
        while True:
            route = Route("GET", "/channels/{channel_id}/messages", channel_id=channel_id)
            page = await self._api.call(route, params={"limit": _PAGE, "after": after})
            page.sort(key=lambda message: int(message["id"]))
            yield page
            if len(page) < _PAGE:
                return
            after = int(page[-1]["id"])
