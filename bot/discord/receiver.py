"""From the gateway to the inbox, in the order of arrival."""

import asyncio
import logging
import time
from dataclasses import replace
from functools import partial
from typing import Any, NoReturn

from bot.chat.render.platform import Inbox, RawUpdate, parent_of
from bot.discord.api import Failure
from bot.discord.catch_up import CatchUp
from bot.discord.channels import Channels
from bot.discord.gateway import Listeners
from bot.discord.interactions import Interactions
from bot.discord.raw_events import Recorder, is_fresh_edit
from bot.discord.updates import COMMAND, COMPLETION, PRESS, is_from_person
from core.base.system import backoff

log = logging.getLogger(__name__)

GAP_RETRY_SECONDS = 30.0


class Receiver:
    def __init__(
        self, inbox: Inbox, channels: Channels, recorder: Recorder, interactions: Interactions, catch_up: CatchUp
    ) -> None:
        self._inbox = inbox
        self._channels = channels
        self._recorder = recorder
        self._interactions = interactions
        self._catch_up = catch_up
        self._events: asyncio.Queue[tuple[str, dict[str, Any]]] = asyncio.Queue()
        self._retry_at = 0.0

    def listeners(self) -> Listeners:
        """These run inside the gateway's read loop, so none of them waits."""
        return {
            "READY": lambda event: self._events.put_nowait(("ready", {})),
            "MESSAGE_CREATE": partial(self._on_message, "message"),
            "MESSAGE_UPDATE": partial(self._on_message, "edit"),
            "INTERACTION_CREATE": self._on_interaction,
        }

    async def run(self) -> NoReturn:
        while True:
            kind, event = await self._next_event()
            if kind in ("ready", "gap"):
                await self._catch_up.run(only_behind=kind == "gap")
                self._retry_at = time.monotonic() + GAP_RETRY_SECONDS
            elif kind == "interaction":
                await self._inbox.store([self._minding_gaps(self._recorder.interaction(event))])
            elif update := await self._record(kind, event):
                await self._inbox.store([update])

    def _on_message(self, kind: str, message: dict[str, Any]) -> None:
        if is_from_person(message) and (kind == "message" or is_fresh_edit(message)):
            self._events.put_nowait((kind, message))

    def _on_interaction(self, interaction: dict[str, Any]) -> None:
        if interaction.get("type") == COMPLETION:
            self._interactions.complete(interaction, self._inbox)
        elif interaction.get("type") in (COMMAND, PRESS):
            self._interactions.defer(interaction)
            self._events.put_nowait(("interaction", interaction))

    async def _next_event(self) -> tuple[str, dict[str, Any]]:
        try:
            async with asyncio.timeout(self._retry_at - time.monotonic() if self._catch_up.behind else None):
                return await self._events.get()
        except TimeoutError:
            return "gap", {}

    async def _record(self, kind: str, message: dict[str, Any]) -> RawUpdate | None:
        failures = 0
        while True:
            try:
                return await self._as_update(kind, message)
            except Failure as failure:
                log.info("Cannot look up a Discord message's channel: %s", failure)
                if failure.is_lasting:
                    return None
                wait = backoff.seconds(failures, first=0.25, longest=GAP_RETRY_SECONDS)
                await asyncio.sleep(failure.retry_after or wait)
                failures += 1

    async def _as_update(self, kind: str, message: dict[str, Any]) -> RawUpdate:
        chat = await self._channels.chat_of(message)
        if kind == "edit":
            return await self._recorder.edit(chat, message)
        return self._minding_gaps(await self._recorder.message(chat, message))

    def _minding_gaps(self, update: RawUpdate) -> RawUpdate:
        """The cursor must not pass a gap that is yet to be filled."""
        is_behind = update.cursor and parent_of(update.cursor[0]) in self._catch_up.behind
        return replace(update, cursor=None) if is_behind else update
