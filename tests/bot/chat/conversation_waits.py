"""Watching and setting up a loopback chat platform from an async test."""

import asyncio
import io
import re

import pytest
from PIL import Image

from core.base.store.database import fetch
from tests.crew import ANN
from tests.waiting import eventually

BOB, EVE = 777, 666
PAIRING = re.compile(r"/(crew )?start \w+")
on_slack_too = pytest.mark.parametrize("either", ["telegram", "discord", "slack"], indirect=True)
"""For tests in which the platform matters."""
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


async def bound(crew, server, how="", topics=False):
    await crew.start()
    group = server.new_group(topics=topics)
    server.command(ANN, f"/bind {how}".strip(), chat=group)
    await seen(server, group, "now belongs to shop")
    return group


async def invited(server, role, who=BOB, name="Bob"):
    known = {message.id for message in server.messages(ANN)}
    server.command(ANN, f"/invite {role}")
    invitation = await seen(server, ANN, lambda message: PAIRING.search(message.text) and message.id not in known)
    server.say(who, PAIRING.search(invitation.text)[0], name=name)
    await seen(server, who, f"You are in shop ({role})")
    return invitation


def picture(width=20):
    Image.new("RGB", (width, 20), "red").save(data := io.BytesIO(), "PNG")
    return data.getvalue()
