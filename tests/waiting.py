"""Waiting on conditions."""

import asyncio
import inspect
import time

PATIENCE = 90


def wait_until(condition, what="the condition", seconds=PATIENCE):
    """Return `condition()` as soon as it is true."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        time.sleep(0.02)
    return value


async def eventually(condition, what="the condition", seconds=PATIENCE):
    """`wait_until` for async tests; `condition` may return an awaitable."""
    deadline = time.monotonic() + seconds
    while True:
        value = condition()
        if value := await value if inspect.isawaitable(value) else value:
            return value
        assert time.monotonic() < deadline, f"Gave up waiting for {what}"
        await asyncio.sleep(0.02)
