"""After the machine has slept, people hear for how long, and get the open cards again.

After a day without `up`, they hear that Telegram may have dropped what they wrote.
"""

import asyncio
import sys
import time
from contextlib import suppress

from core.base.system import sleep_clock
from core.base.system.settings import Settings
from core.team.messages import asks
from core.team.workspace import events, threads, workspaces

WORTH_TELLING_SECONDS = 120
# A closed Mac wakes for some seconds many times a night, which is not yet the morning.
SETTLED_SECONDS = 60 if sys.platform == "darwin" else 5
TELEGRAM_KEEPS_SECONDS = 24 * 3600
MOST_CARDS = 10
SEND_AGAIN = "Telegram keeps a message for a day, so send again whatever gets no answer."
LAST_UP = "last-up"

_told = 0
"""How many naps. It outlasts a lost database, as they do."""


async def tell_of_downtime(settings: Settings) -> None:
    last_up = settings.home / LAST_UP
    if settings.telegram_token and last_up.exists() and time.time() - last_up.stat().st_mtime > TELEGRAM_KEEPS_SECONDS:
        for each in await workspaces.every():
            await events.emit(await threads.home(each.id), "progress", f"I was off for more than a day. {SEND_AGAIN}")
    await note_up(settings)


async def note_up(settings: Settings) -> None:
    with suppress(OSError):  # a full disk is told of elsewhere
        (settings.home / LAST_UP).touch()


async def tell_of_naps() -> None:
    """Runs until it is cancelled."""
    global _told
    while True:
        if (untold := sleep_clock.taken[_told:]) and sleep_clock.seconds_awake() >= SETTLED_SECONDS:
            if (seconds := sum(nap.seconds for nap in untold)) >= WORTH_TELLING_SECONDS:
                await tell(seconds)
            _told += len(untold)
        await asyncio.sleep(sleep_clock.PULSE_SECONDS)


async def tell(seconds: float) -> None:
    for each in await workspaces.every():
        async with workspaces.changing(each.id):
            waiting = await asks.open_in(each.id)
            await events.emit(await threads.home(each.id), "progress", _news(seconds, len(waiting)))
            for ask in waiting[-MOST_CARDS:]:
                await events.emit(ask.thread, "ask", "Still waiting", ask=ask.id)


def _news(seconds: float, cards: int) -> str:
    hours, minutes = divmod(round(seconds / 60), 60)
    span = " ".join(f"{count} {unit}" for count, unit in ((hours, "h"), (minutes, "min")) if count)
    lost = f" {SEND_AGAIN}"
    more = f" {cards} cards are open: here are the latest, and /attention has them all."
    return (
        f"I am back: the machine slept for {span}."
        + (lost if seconds > TELEGRAM_KEEPS_SECONDS else "")
        + (more if cards > MOST_CARDS else "")
    )
