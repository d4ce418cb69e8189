"""How many checkouts are set up and checked at once, over all workspaces and sources of this process."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache

from core.base.sandbox import command_limits

MEMORY_FOR_EACH = 2000 * command_limits.MB


class CheckSlots:
    """Whoever holds a slot must not wait for a second."""

    def __init__(self, size: int) -> None:
        self.size = size
        self._holders: set[asyncio.Event] = set()
        self._waiters: dict[asyncio.Event, float] = {}

    @asynccontextmanager
    async def one(self, place: float) -> AsyncIterator[None]:
        """Of those who wait, the lowest `place` goes first."""
        turn = asyncio.Event()
        self._waiters[turn] = place
        try:
            self._admit()
            await turn.wait()
            yield
        finally:
            self._waiters.pop(turn, None)
            self._holders.discard(turn)
            self._admit()

    def _admit(self) -> None:
        while self._waiters and len(self._holders) < self.size:
            turn = min(self._waiters, key=self._waiters.__getitem__)
            del self._waiters[turn]
            self._holders.add(turn)
            turn.set()


def size_for(cores: int, memory: int) -> int:
    """One more than the cores, since a check also waits for the disk and the network."""
    return max(1, min(cores + 1, memory // MEMORY_FOR_EACH))


@cache
def shared(checks_at_once: int) -> CheckSlots:
    """Zero follows the machine."""
    return CheckSlots(checks_at_once or size_for(command_limits.usable_cores(), command_limits.machines_memory()))
