"""When the machine slept, and an event loop whose timers stand still meanwhile.

A suspended Linux or macOS stops the monotonic clock by itself. A virtual machine, WSL or a frozen container may not,
and every timeout would then fire on waking.
"""

import asyncio
import math
import time
from collections.abc import Coroutine
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeVar

T = TypeVar("T")

PULSE_SECONDS = 5
SHORTEST = 30
GROGGY_SECONDS = 120
"""How long after waking the network may still be on its way back."""


@dataclass(frozen=True)
class Nap:
    seconds: float
    ended: float
    """By the wall clock."""
    woke: float
    """By the loop's."""


taken: list[Nap] = []


class Loop(asyncio.SelectorEventLoop):
    """It reads its clock before it runs anything, so a nap is known before any of its effects are."""

    def __init__(self) -> None:
        self._wall, self._ticks, self._skipped = time.time(), time.monotonic(), 0.0
        super().__init__()
        self._pulse()

    def time(self) -> float:
        wall, ticks = time.time(), time.monotonic()
        if wall - self._wall > SHORTEST:
            self._skipped += ticks - self._ticks
            taken.append(Nap(wall - self._wall, wall, ticks - self._skipped))
        elif self._wall - wall > SHORTEST:  # the clock was set back, and no nap has ended in the future
            taken[:] = [replace(nap, ended=nap.ended - (self._wall - wall)) for nap in taken]
        self._wall, self._ticks = wall, ticks
        return ticks - self._skipped

    def _pulse(self) -> None:
        self.call_later(PULSE_SECONDS, self._pulse)


def run(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, for a process that may outlast a sleep."""
    with asyncio.Runner(loop_factory=Loop) as runner:
        return runner.run(work)


def slept_since(moment: datetime) -> float:
    """In seconds."""
    return sum(max(0.0, min(nap.seconds, nap.ended - moment.timestamp())) for nap in taken)


def last_waking() -> float:
    """By the loop's clock."""
    return taken[-1].woke if taken else -math.inf


def seconds_awake() -> float:
    return asyncio.get_running_loop().time() - last_waking()
