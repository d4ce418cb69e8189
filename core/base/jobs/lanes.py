"""Runs work for one row at a time, however often that row is nudged."""

import asyncio
import contextvars
import logging
from collections.abc import Awaitable, Callable, Hashable
from typing import Generic, Self, TypeVar

from core.base.store.database import OUTAGES
from core.base.system import backoff

log = logging.getLogger(__name__)

K = TypeVar("K", bound=Hashable)

LONGEST_RETRY = 300


class Lanes(Generic[K]):
    """`work(key)` reads the state and does what is due. It returns the seconds after which to run again, or None."""

    def __init__(self, work: Callable[[K], Awaitable[float | None]]) -> None:
        self._work = work
        self._lanes: dict[K, tuple[asyncio.Task[None], asyncio.Event]] = {}
        self._closed = False

    def nudge(self, key: K) -> None:
        """Run the work, or run it once more if it is running now."""
        if key in self._lanes:
            self._lanes[key][1].set()
        elif not self._closed:
            nudged = asyncio.Event()
            # An empty context, so that a lane never joins the transaction of whoever nudged it.
            self._lanes[key] = asyncio.create_task(self._run(key, nudged), context=contextvars.Context()), nudged

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        self._closed = True
        tasks = [task for task, _ in self._lanes.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _run(self, key: K, nudged: asyncio.Event) -> None:
        faults = 0
        try:
            while not self._closed:
                nudged.clear()
                try:
                    pause, faults = await self._work(key), 0
                except Exception as error:
                    pause = backoff.seconds(faults, first=1, longest=LONGEST_RETRY)
                    faults += 1
                    level = logging.INFO if isinstance(error, OUTAGES) and faults < 3 else logging.ERROR
                    log.log(level, "A job failed (%r) and will be tried again.", error, exc_info=True)
                if pause is None and not nudged.is_set():
                    return
                await wait_for_event(nudged, pause)
        finally:
            del self._lanes[key]


async def wait_for_event(event: asyncio.Event, seconds: float | None) -> None:
    try:
        async with asyncio.timeout(seconds):
            await event.wait()
    except TimeoutError:
        pass
