"""Shows a slow answer to the person who waits for it, as it is written."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from core.base.store.database import OUTAGES
from core.team.turns import leases
from core.team.turns.leases import Lease, LeaseLost

PACE_SECONDS = 1.5
SETTLE_SECONDS = 0.2  # an answer that comes all at once should not be shown twice


class Drafter:
    def __init__(self, lease: Lease) -> None:
        self._lease = lease
        self._text = self._shown = ""
        self._changed = asyncio.Event()

    def note(self, text: str) -> None:
        """Called for every token, so it only remembers."""
        if text and not text.isspace():
            self._text = text
            self._changed.set()

    async def show(self) -> None:
        with suppress(LeaseLost, *OUTAGES):  # the turn itself meets these too, and knows what to do
            while True:
                await asyncio.sleep(PACE_SECONDS - SETTLE_SECONDS)
                await self._changed.wait()
                await asyncio.sleep(SETTLE_SECONDS)
                self._changed.clear()
                if self._text != self._shown:
                    self._shown = self._text
                    await leases.draft(self._lease, self._shown)


@asynccontextmanager
async def shown(lease: Lease) -> AsyncIterator[Drafter]:
    drafter = Drafter(lease)
    showing = asyncio.create_task(drafter.show()) if lease.turn.person else None
    try:
        yield drafter
    finally:
        if showing:
            showing.cancel()
            await asyncio.wait([showing])
