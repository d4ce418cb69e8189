"""The poll loop: an update is stored before Telegram is told that it arrived."""

import asyncio
import logging
import math
import time
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from typing import Any, NoReturn

from bot.chat.render.platform import RawUpdate
from bot.chat.render.update_fields import storable
from bot.telegram.api import Api, Failure
from bot.telegram.message_text import Identity
from core.base.system import backoff
from core.base.system.refusal import Refusal

log = logging.getLogger(__name__)

_KINDS = ["message", "edited_message", "callback_query"]
_ADVICE = {
    "webhook": "This bot has a webhook set, so Telegram sends its messages there: "
    "remove it with the Bot API's deleteWebhook, or use another bot.",
    "rival": "Another program is reading this bot's messages with the same token: stop it, or use another bot.",
    "network": "Telegram cannot be reached ({reason}): trying again until it can.",
}


@dataclass(frozen=True)
class Pace:
    """In seconds."""

    poll: int = 25
    deadline: float = 35
    first_wait: float = 0.25
    longest_wait: float = 15
    calm: float = 600
    """How long a fault must stay away to be news again. Two pollers take turns, so one good poll proves nothing."""


class Poller:
    def __init__(self, api: Api, us: Identity, pace: Pace) -> None:
        self._api = api
        self._us = us
        self._pace = pace
        self._last_seen: dict[str, float] = {}

    async def run(self, store: Callable[[Sequence[RawUpdate]], Awaitable[None]]) -> NoReturn:
        offset = None
        while True:
            updates = await self._next_updates(offset)
            if updates:
                await store([self._raw(update) for update in updates])
            # An offset is dropped once it has been heard: after a quiet week, ids may start again below it.
            offset = max(update["update_id"] for update in updates) + 1 if updates else None

    def _raw(self, update: dict[str, Any]) -> RawUpdate:
        # With the name, a mention can be read after a restart, before Telegram has been reached again.
        return RawUpdate(f"{self._us.id}:{update['update_id']}", storable(update) | {"bot_username": self._us.username})

    async def _next_updates(self, offset: int | None) -> list[dict[str, Any]]:
        failures = 0
        while True:
            try:
                return await self._poll(offset)
            except Failure as failure:
                self._report(failure)
                wait = backoff.seconds(failures, first=self._pace.first_wait, longest=self._pace.longest_wait)
                await asyncio.sleep(failure.retry_after or wait)
                failures += 1

    async def _poll(self, offset: int | None) -> list[dict[str, Any]]:
        parameters = {"offset": offset, "timeout": self._pace.poll, "allowed_updates": _KINDS}
        result = await self._api.call("getUpdates", parameters, self._pace.deadline)
        if isinstance(result, list) and all(isinstance(u, dict) and type(u.get("update_id")) is int for u in result):
            return result
        raise Failure(0, "its answer was not a list of updates")

    def _report(self, failure: Failure) -> None:
        if failure.status == 401:
            raise Refusal("Telegram no longer accepts the bot's token: get a new one from @BotFather.") from None
        fault, now = _kind_of(failure), time.monotonic()
        if now - self._last_seen.get(fault, -math.inf) > self._pace.calm:
            log.warning("%s", advice_on(failure))
        self._last_seen[fault] = now


def advice_on(failure: Failure) -> str:
    return _ADVICE[_kind_of(failure)].format(reason=failure)


def _kind_of(failure: Failure) -> str:
    if failure.status != 409:
        return "network"
    return "webhook" if "webhook" in str(failure).lower() else "rival"
