"""How long a turn has gone without a sign of life."""

import asyncio
import math
from collections.abc import Iterator
from contextlib import contextmanager

from core.base.system import sleep_clock

AFTER_WAKING_SECONDS = 30
"""A request that was open while the machine slept is most likely dead, and nothing would ever say so."""


class Silence:
    def __init__(self) -> None:
        self._since = -math.inf
        self._excuses = 0

    def end(self) -> None:
        """Something was heard, such as a piece of the model's thinking."""
        self._since = _now()

    @contextmanager
    def excused(self) -> Iterator[None]:
        """This block does not count: a command runs within its own limit, or we wait ourselves."""
        self._excuses += 1
        try:
            yield
        finally:
            self._excuses -= 1
            self.end()

    async def lasts(self, seconds: float) -> None:
        """Return once it has lasted that long, from now at the earliest."""
        self.end()
        while (left := self._limit(seconds) - _now()) > 0:
            await asyncio.sleep(min(left, seconds, AFTER_WAKING_SECONDS))

    def _limit(self, seconds: float) -> float:
        if self._excuses:
            return math.inf
        last, woke = self._since, sleep_clock.last_waking()
        return min(last + seconds, woke + AFTER_WAKING_SECONDS if woke >= last else math.inf)


def _now() -> float:
    return asyncio.get_running_loop().time()
