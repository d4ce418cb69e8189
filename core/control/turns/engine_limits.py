"""Holds an engine that does not stop at the gate by itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.control.turns.running_turn import RunningTurn

LOOK_SECONDS = 5


@asynccontextmanager
async def policing(current: RunningTurn) -> AsyncIterator[None]:
    """A pause or a limit in minutes ends its turn from outside, even if it never reports any usage."""
    if current.engine.passes_gate:
        yield
        return
    await current.pass_gate()
    try:
        async with asyncio.timeout(None) as scope:
            watch = asyncio.create_task(_watch(current, scope))
            yield
    except TimeoutError:
        if scope.expired():
            await watch
        raise
    finally:
        watch.cancel()


async def _watch(current: RunningTurn, scope: asyncio.Timeout) -> None:
    try:
        while True:
            await asyncio.sleep(LOOK_SECONDS)
            await current.look_at_gate()
    except Exception:
        scope.reschedule(0)
        raise
