"""Stops a running turn when its lease is revoked, as when a person stops its agent."""

import asyncio
from collections.abc import Coroutine
from contextlib import suppress

from core.base.store.presence_connection import Presence
from core.team.turns import leases
from core.team.turns.leases import Lease, LeaseLost


async def until_revoked(presence: Presence, lease: Lease, work: Coroutine[None, None, None]) -> None:
    with presence.watch(leases.REVOKED) as revoked:
        running = asyncio.create_task(work)
        running.add_done_callback(lambda _: revoked.put_nowait(lease.turn.id))
        try:
            while await revoked.get() != lease.turn.id:
                pass
        finally:
            running.cancel()
            await asyncio.wait([running])
        if not running.cancelled():
            with suppress(LeaseLost):  # one of its writes found out first
                running.result()
