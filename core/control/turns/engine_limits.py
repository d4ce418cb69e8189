"""Ends an engine from outside: one that falls silent, and one that does not stop at the gate by itself."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.base.engines.common.protocol import EngineFailure
from core.control.turns.running_turn import RunningTurn

LOOK_SECONDS = 5


@asynccontextmanager
async def enforced(current: RunningTurn) -> AsyncIterator[None]:
    async with _unless_silent(current), _within_limits(current):
        yield


@asynccontextmanager
async def _unless_silent(current: RunningTurn) -> AsyncIterator[None]:
    seconds = current.context.machine.settings.silent_seconds

    async def watch() -> None:
        await current.silence.lasts(seconds)
        limit.reschedule(0)

    try:
        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch())
            try:
                yield
            finally:
                watching.cancel()
    except TimeoutError:
        if not limit.expired():
            raise
        sentence = f"{current.account.model or current.account.engine} was silent for {seconds / 60:.3g} minutes."
        raise EngineFailure(sentence, passing=True) from None


@asynccontextmanager
async def _within_limits(current: RunningTurn) -> AsyncIterator[None]:
    """A pause or a limit in minutes ends its turn from outside, even if it never reports any usage."""
    if current.capabilities.passes_gate:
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
