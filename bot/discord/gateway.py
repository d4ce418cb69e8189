"""The gateway connection, kept up for ever.

`Client.connect` is not used: it ignores the address that Discord gives, reconnects without a pause, and feeds caches
that we have no use for.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any, NoReturn

import aiohttp
import discord
from discord.gateway import DiscordWebSocket, ReconnectWebSocket
from discord.http import Route
from yarl import URL

from bot.discord.api import Api, Failure
from bot.discord.application import CONTENT_INTENT_OFF, fetch_application, has_content_intent
from bot.discord.logins import Logins
from core.base.system import backoff
from core.base.system.refusal import Refusal

log = logging.getLogger(__name__)

Listeners = Mapping[str, Callable[[dict[str, Any]], None]]

_REVOKED = "Discord no longer accepts the bot's token: reset it on the Bot page, and give `setup` the new one."
_WRONG_TOKEN, _INTENT_NOT_ALLOWED = 4004, 4014
_FIRST_WAIT, _LONGEST_WAIT, _STEADY = 0.25, 30.0, 60.0
_SPARE_LOGINS = 10


class Gateway:
    def __init__(self, api: Api, logins: Logins, listeners: Listeners) -> None:
        self._api = api
        self._logins = logins
        self._state = api.client._connection
        self._state.parsers = dict(listeners)
        self._resumable: DiscordWebSocket | None = None
        self._lacks_content = False
        self._is_down = False

    async def run(self) -> NoReturn:
        failures = 0
        while True:
            began = time.monotonic()
            await self._connect_once()
            if time.monotonic() - began > _STEADY:
                failures = 0
            await asyncio.sleep(backoff.seconds(failures, first=_FIRST_WAIT, longest=_LONGEST_WAIT))
            failures += 1

    async def _connect_once(self) -> None:
        try:
            await self._listen(await (self._resume(self._resumable) if self._resumable else self._log_in()))
        except ReconnectWebSocket as request:
            self._resumable = self._resumable if request.resume else None
        except discord.ConnectionClosed as closed:
            self._resumable = None
            self._heed(closed.code)
        except Failure as failure:
            if failure.status == 401:
                raise Refusal(_REVOKED) from None
            self._report(str(failure))
            await asyncio.sleep(failure.retry_after or 0)
        except (aiohttp.ClientError, OSError) as error:
            if self._is_down:  # the address for resuming may be gone for good
                self._resumable = None
            self._report(type(error).__name__)

    async def _log_in(self) -> DiscordWebSocket:
        if not has_content_intent(await fetch_application(self._api)):
            self._do_without_content()
        self._state._intents.message_content = not self._lacks_content
        offer = await self._api.call(Route("GET", "/gateway/bot"))
        await self._wait_for_login(offer["session_start_limit"])
        async with asyncio.timeout(60):
            return await DiscordWebSocket.from_client(self._api.client, initial=True, gateway=URL(offer["url"]))

    async def _wait_for_login(self, limit: dict[str, int]) -> None:
        # Discord's own count includes other programs that have the token.
        spent = limit["reset_after"] / 1000 if limit["remaining"] <= _SPARE_LOGINS else 0
        if wait := max(spent, self._logins.wait(time.time())):
            log.warning("The bot has logged in to Discord very often, so it waits %.0f seconds to do so again.", wait)
            await asyncio.sleep(wait)
        self._logins.record(time.time())

    async def _resume(self, last: DiscordWebSocket) -> DiscordWebSocket:
        async with asyncio.timeout(60):
            return await DiscordWebSocket.from_client(
                self._api.client, gateway=last.gateway, session=last.session_id, sequence=last.sequence, resume=True
            )

    async def _listen(self, socket: DiscordWebSocket) -> NoReturn:
        self._is_down = False
        try:
            while True:
                await socket.poll_event()
        finally:
            self._resumable = socket if socket.session_id else None
            with suppress(aiohttp.ClientError, OSError):
                async with asyncio.timeout(2):
                    await socket.close(code=4000)  # 1000 would end the session

    def _heed(self, code: int) -> None:
        if code == _WRONG_TOKEN:
            raise Refusal(_REVOKED) from None
        if code == _INTENT_NOT_ALLOWED and not self._lacks_content:
            self._do_without_content()
        elif code >= 4010:
            raise Refusal(f"Discord refuses the bot's connection (code {code}): update pocketcrew.") from None

    def _do_without_content(self) -> None:
        if not self._lacks_content:
            log.warning(CONTENT_INTENT_OFF)
        self._lacks_content = True

    def _report(self, reason: str) -> None:
        if not self._is_down:
            log.warning("Discord cannot be reached (%s): trying again until it can.", reason)
        self._is_down = True
