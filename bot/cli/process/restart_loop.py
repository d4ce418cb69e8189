"""Keeps `up` or `worker` going until a signal comes. Losing Postgres is a restart: the tables say where things were."""

import asyncio
import logging
import signal
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from contextlib import suppress
from typing import Any

from bot.cli.common.screen import show
from bot.cli.process.machine_upkeep import tend_machine
from bot.cli.process.store_anchor import anchored, pause_after_outage, present_in_store
from core.base.store.cluster import Cluster
from core.base.store.database import OUTAGES, StoreUnavailable
from core.base.store.presence_connection import Presence
from core.base.system import state_anchor
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.triggers import full_disk
from core.control.turns.drain import Shutdown

log = logging.getLogger(__name__)

INTERRUPT_SECONDS = 15
"""What a draining process gets beyond `drain_seconds`, before it stops wherever it is."""

Life = Callable[[Presence, Shutdown, bool], Awaitable[None]]
"""Runs until the shift is over or Postgres is lost. It is told whether this is the first time."""


class Occupied(Refusal):
    """Another process has our place. After an outage that is our own old connection, until Postgres gives up on it."""


async def stay(settings: Settings, cluster: Cluster, life: Life, *, is_patient: bool = False) -> None:
    """`is_patient` waits for a Postgres that is not there at the start."""
    async with anchored(settings, cluster):
        await _stay(settings, cluster, life, is_patient=is_patient)


async def _stay(settings: Settings, cluster: Cluster, life: Life, *, is_patient: bool) -> None:
    shutdown, told = Shutdown(), ""
    _hear_signals(settings, shutdown)
    tending = asyncio.create_task(tend_machine(settings))
    with suppress(asyncio.CancelledError):
        has_lived = False
        while not shutdown.is_ending.is_set():
            try:
                await _live(settings, cluster, life, shutdown, is_first=not has_lived)
                has_lived, news = True, "Postgres went away. Nothing is lost, and work goes on as soon as it is back."
            except (StoreUnavailable, Occupied) as refusal:
                if not (has_lived or (is_patient and isinstance(refusal, StoreUnavailable))):
                    raise
                log.info("%s", refusal)
                news = told or f"{refusal} I keep trying."
            state_anchor.require_in_place(settings.home)
            if not shutdown.is_ending.is_set():
                await pause_after_outage(settings, cluster)
                if news != told and not full_disk.is_short(settings.home):
                    log.warning("%s", told := news)
                await full_disk.wait(settings.home)
    tending.cancel()
    show("Stopped. Whatever was under way goes on at the next start.")


async def side_by_side(
    presence: Presence, parts: Sequence[Coroutine[Any, Any, None]], until: Coroutine[Any, Any, object]
) -> None:
    async def end_with(last: Awaitable[object]) -> None:
        await last
        raise ConnectionError("The shift is over, or Postgres closed the connection.")

    try:
        async with asyncio.TaskGroup() as tasks:
            for part in (*parts, end_with(until), end_with(presence.lost.wait())):
                tasks.create_task(part)
    except ExceptionGroup as group:
        if refusals := group.subgroup(Refusal):
            raise _first(refusals) from None
        raise


async def _live(settings: Settings, cluster: Cluster, life: Life, shutdown: Shutdown, *, is_first: bool) -> None:
    try:
        async with present_in_store(settings, cluster) as presence:
            in_touch = asyncio.create_task(
                presence.keep_in_touch(settings.network_seconds) if settings.database_url else asyncio.sleep(0)
            )
            try:
                await life(presence, shutdown, is_first)
            finally:
                in_touch.cancel()
    except* (OSError, *OUTAGES) as outages:
        if not shutdown.is_ending.is_set():
            log.info("The connection to Postgres was lost.", exc_info=outages)


def _hear_signals(settings: Settings, shutdown: Shutdown) -> None:
    """SIGTERM drains. Ctrl-C, or a second SIGTERM, stops at once."""
    loop, running = asyncio.get_running_loop(), asyncio.current_task()
    assert running

    def drain() -> None:
        shutdown.is_ending.set()
        log.warning("Stopping. Running turns get up to %.0f seconds to finish.", settings.drain_seconds)
        loop.add_signal_handler(signal.SIGTERM, running.cancel)
        loop.call_later(settings.drain_seconds + INTERRUPT_SECONDS, running.cancel)

    loop.add_signal_handler(signal.SIGINT, running.cancel)
    loop.add_signal_handler(signal.SIGTERM, drain)


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
