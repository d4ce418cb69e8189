"""The phone's side of `up`: opens Telegram, admits the owners, and prints the pairing link."""

import asyncio
import logging

from bot.chat import relaying
from bot.chat.chatting import run_chat
from bot.chat.listening import MENU, switch_chat
from bot.chat.platform import TryLater
from bot.cli.screen import show
from bot.telegram.adapter import Telegram
from core.base.store.database import transaction
from core.base.store.presence import Presence
from core.base.system.settings import Settings, revealed
from core.team import pairing, people

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 30
NO_TELEGRAM = 'Telegram is not set up: `pocketcrew setup` does that. Until then, talk with `pocketcrew say "..."`.'


async def serve(settings: Settings, presence: Presence, *, pair: bool, switch_to: int | None) -> None:
    if settings.telegram_token is None:
        show(f"{NO_TELEGRAM}\nReady. Ctrl-C stops it.")
        return
    telegram = _telegram(settings)
    try:
        await _open(telegram)
        async with transaction():
            await people.admit_only_listed(telegram.name, [str(owner) for owner in settings.telegram_owners])
            await relaying.seat_everyone(telegram)
            admitted = await people.accounts_on(telegram.name)
            for identity in admitted if switch_to else []:
                await switch_chat(telegram, identity.account, switch_to or 0)
        if pair or not admitted:
            _show_pairing(telegram.pairing_link(await pairing.new_code()))
        show(f"Ready: write to @{telegram.username} on Telegram. Ctrl-C stops it.")
        await run_chat(telegram, presence, settings.home)
    finally:
        await telegram.close()


async def bot_name(settings: Settings) -> str:
    """Tries the token."""
    telegram = _telegram(settings)
    try:
        await telegram.open()
        return telegram.username
    finally:
        await telegram.close()


def _telegram(settings: Settings) -> Telegram:
    return Telegram(revealed(settings.telegram_token), settings.telegram_api_url)


async def _open(telegram: Telegram) -> None:
    """A laptop may well start before its network does."""
    pause = 0.5
    while True:
        try:
            return await telegram.open(MENU)
        except TryLater as fault:
            log.log(logging.INFO if pause > 0.5 else logging.WARNING, "%s. I keep trying.", str(fault).rstrip("."))
        await asyncio.sleep(pause)
        pause = min(pause * 2, LONGEST_BACKOFF)


def _show_pairing(link: str) -> None:
    import segno

    show("\nPair your phone: scan this or open the link, then press Start. It works once; whoever uses it is an owner.")
    segno.make(link, error="l").terminal(compact=True, border=2)
    show(f"{link}\n")
