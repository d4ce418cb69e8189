"""Runs one platform: its inbox, its outbox and its typing status."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bot.chat import inbox, outbox, places, relaying
from bot.chat.listening import Listener
from bot.chat.outbox import Courier
from bot.chat.platform import Platform, Pressed, RawUpdate
from core.base.jobs.lanes import Lanes
from core.base.store.presence import Presence, any_signal
from core.team import events, leases

TYPING_SECONDS = 4  # the status lasts five
ONLY = 0


async def run_chat(platform: Platform, presence: Presence, home: Path) -> None:
    """Runs until it is cancelled."""
    listener = Listener(platform, home)

    async def handle_waiting(_: int) -> None:
        for row in await inbox.waiting(platform.name):
            update = platform.read(json.loads(row.payload))
            said = await inbox.handle(listener, row, update)
            if isinstance(update, Pressed):
                tasks.create_task(platform.acknowledge(update.press_id, said))
            if update:
                sending.nudge(update.chat)

    async def relay(_: int) -> float | None:
        chats, is_more = await relaying.relay_events(platform)
        for chat in chats:
            sending.nudge(chat)
        return 0 if is_more else None

    async def store(updates: Sequence[RawUpdate]) -> None:
        await inbox.store(platform.name, updates)
        handling.nudge(ONLY)

    with presence.watch(events.TOPIC) as new_events:
        async with (
            asyncio.TaskGroup() as tasks,
            Lanes(Courier(platform).flush) as sending,
            Lanes(handle_waiting) as handling,
            Lanes(relay) as relays,
        ):
            await inbox.forget_old()
            tasks.create_task(platform.receive(store))
            tasks.create_task(_show_typing(platform, presence))
            tasks.create_task(_forget_daily())
            handling.nudge(ONLY)
            for chat in await outbox.chats_with_unsent(platform.name):
                sending.nudge(chat)
            while True:
                relays.nudge(ONLY)
                await any_signal(new_events)


async def _show_typing(platform: Platform, presence: Presence) -> None:
    with presence.watch(leases.STARTED) as started:
        while True:
            awaited = [turn for turn in await leases.every_running() if turn.person]
            for thread in {turn.thread for turn in awaited}:
                for place in await places.of_thread(thread):
                    await platform.show_typing(place.chat)
            with suppress(TimeoutError):
                async with asyncio.timeout(TYPING_SECONDS if awaited else None):
                    await any_signal(started)


async def _forget_daily() -> None:
    while True:
        await asyncio.sleep(24 * 3600)
        await inbox.forget_old()
