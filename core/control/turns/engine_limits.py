"""Holds an engine that does not stop at the gate by itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.control.turns.running_turn import TurnHost

LOOK_SECONDS = 5


@asynccontextmanager
async def policing(host: TurnHost) -> AsyncIterator[None]:
    """A pause or a limit in minutes ends its turn from outside, even if it never reports any usage."""
    if host.engine.passes_gate:
        yield
        return
    await host.pass_gate()
    try:
        async with asyncio.timeout(None) as scope:
            watch = asyncio.create_task(_watch(host, scope))
            yield
    except TimeoutError:
        if scope.expired():
            await watch
        raise
    finally:
        watch.cancel()


async def _watch(host: TurnHost, scope: asyncio.Timeout) -> None:
    try:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await host.look_at_gate()
    except Exception:
        scope.reschedule(0)
        raise
