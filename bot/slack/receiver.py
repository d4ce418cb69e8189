"""From Slack to the inbox: each envelope is stored and then acknowledged, and each gap is filled from the history."""

import asyncio
import logging
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import NoReturn

from bot.chat.render.platform import Inbox, RawUpdate, parent_of
from bot.chat.render.update_fields import text_at
from bot.slack import catch_up, socket_mode
from bot.slack.addresses import is_direct, thread_in
from bot.slack.api import Api, Failure
from bot.slack.raw_events import Recorder
from bot.slack.socket_mode import Connection
from core.base.system import backoff
from core.base.system.refusal import Refusal

log = logging.getLogger(__name__)

GAP_RETRY_SECONDS = 30.0
HEAD_START_SECONDS = 20
SHARED = "Another program may be connected as this Slack app. If so it takes some of the bot's messages: stop it."
REVOKED = "Slack no longer accepts the bot token: install the app again, and give `setup` the new one."
_FIRST_WAIT, _LONGEST_WAIT, _STEADY = 0.25, 60.0, 60.0


class Receiver:
    def __init__(self, api: Api, inbox: Inbox, bot: str, app_token: str, app_id: str) -> None:
        self._api, self._inbox, self._recorder = api, inbox, Recorder(bot)
        self._app_token, self._app_id = app_token, app_id
        self._behind: dict[str, int] = {}
        """The channels and DMs that may have a gap, each with the cursor that it gets once that is filled."""

    async def run(self) -> NoReturn:
        failures, is_down, is_first = 0, False, True
        while True:
            began, wait = time.monotonic(), 0.0
            try:
                if is_first or is_down:
                    await self._head_start()
                async with socket_mode.connect(self._api, self._app_token, self._app_id) as connection:
                    if is_first and connection.others:
                        log.warning(SHARED)
                    is_down = is_first = False
                    await self._use(connection)
            except Failure as failure:
                if not is_down:
                    log.warning("Slack cannot be reached (%s): trying again until it can.", failure)
                is_down, wait = True, failure.retry_after or 0
            if time.monotonic() - began > _STEADY:
                failures = 0
            await asyncio.sleep(wait or backoff.seconds(failures, first=_FIRST_WAIT, longest=_LONGEST_WAIT))
            failures += 1

    async def _head_start(self) -> None:
        """What was missed comes ahead of anything new. No cursor moves, since more can be said until we connect."""
        with suppress(TimeoutError):
            async with asyncio.timeout(HEAD_START_SECONDS):
                for chat, cursors in (await self._chats()).items():
                    with suppress(Failure):
                        missed = await catch_up.missed(self._api, self._recorder, chat, cursors)
                        await self._store([replace(update, cursor=None) for update in missed])

    async def _use(self, connection: Connection) -> None:
        chats = await self._chats()
        self._behind = dict.fromkeys(chats, 0)
        try:
            async with asyncio.TaskGroup() as tasks:
                filling = tasks.create_task(self._fill_gaps(chats))
                await self._listen(connection)
                filling.cancel()
        except ExceptionGroup as faults:
            raise faults.exceptions[0] from None

    async def _listen(self, connection: Connection) -> None:
        while (envelope := await connection.next_envelope()) is not None:
            if isinstance(payload := envelope.get("payload"), dict):
                updates = self._recorder.envelope(text_at(envelope, "type"), payload)
                await self._store([self._minding_gaps(update) for update in updates])
            if envelope_id := text_at(envelope, "envelope_id"):
                await connection.acknowledge(envelope_id)

    def _minding_gaps(self, update: RawUpdate) -> RawUpdate:
        """A cursor must not pass a gap that is yet to be filled."""
        chat, position = update.cursor or ("", 0)
        if parent_of(chat) not in self._behind:
            return update
        if chat in self._behind:
            self._behind[chat] = max(self._behind[chat], position)
        return replace(update, cursor=None)

    async def _fill_gaps(self, chats: dict[str, dict[str, int]]) -> None:
        while self._behind:
            for chat in list(self._behind):
                await self._fill_gap(chat, chats[chat])
            if self._behind:
                await asyncio.sleep(GAP_RETRY_SECONDS)

    async def _fill_gap(self, chat: str, cursors: dict[str, int]) -> None:
        try:
            await self._store(await catch_up.missed(self._api, self._recorder, chat, cursors))
        except Failure as failure:
            if failure.is_wrong_token:
                raise Refusal(REVOKED) from None
            log.info("Cannot catch up on Slack's %s: %s", chat, failure)
            if not failure.is_lasting:
                return
        if position := self._behind.pop(chat):
            await self._store([RawUpdate(f"cursor:{chat}:{position}", {}, (chat, position))])

    async def _chats(self) -> dict[str, dict[str, int]]:
        """Each channel and DM with its own cursor and its threads', DMs first."""
        chats: dict[str, dict[str, int]] = {}
        for chat, position in (await self._inbox.cursors()).items():
            chats.setdefault(parent_of(chat), {})[chat] = position
        for chat, cursors in chats.items():
            if chat not in cursors:  # only some of its threads are bound
                cursors[chat] = max(position for each, position in cursors.items() if thread_in(each))
        return {chat: chats[chat] for chat in sorted(chats, key=is_direct, reverse=True)}

    async def _store(self, updates: Sequence[RawUpdate]) -> None:
        if updates:
            await self._inbox.store(updates)
