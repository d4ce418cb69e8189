"""Watching a loopback chat platform from an async test."""

import asyncio

from core.base.store.database import fetch
from tests.waiting import eventually

UNFINISHED = """
    SELECT FROM incoming WHERE NOT handled UNION ALL SELECT FROM event WHERE NOT claimed
    UNION ALL SELECT FROM outgoing WHERE content <> ''"""


def button(label):
    return lambda message: label in message.buttons


async def seen(server, chat, wanted):
    return await asyncio.to_thread(server.wait_for, chat, wanted)


async def settled(telegram=None):
    """Until every stored update is handled, and everything that it caused in the chat is sent."""
    await eventually(lambda: not (telegram and telegram.unconfirmed()))

    async def is_settled():
        return not await fetch(UNFINISHED)

    await eventually(is_settled)
