"""The phone's side of `up`: opens each chat platform, admits the owners, and prints how to pair."""

import asyncio
import itertools
import logging
from dataclasses import dataclass
from functools import partial

from bot.chat.main_loop import MENU, Chat
from bot.chat.outgoing import places
from bot.chat.render.platform import Platform, TryLater, how_to_join
from bot.cli.common.screen import show
from core.base.store.database import transaction
from core.base.store.presence_connection import Presence
from core.base.system import backoff
from core.base.system.imports import lasting_imports
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, revealed
from core.team.workspace import pairing_codes, people
from webview.site import Site

log = logging.getLogger(__name__)

LONGEST_BACKOFF = 30
NO_CHAT = "No chat is set up. To use your phone too, `pocketcrew setup` connects Telegram, Discord or Slack."


@dataclass(frozen=True)
class Line:
    """A platform that the settings name."""

    platform: Platform
    owners: list[str]


def lines(settings: Settings) -> list[Line]:
    """Each library is loaded only if it is used."""
    found = []
    with lasting_imports():
        if settings.telegram_token:
            from bot.telegram.adapter import Telegram

            telegram = Telegram(revealed(settings.telegram_token), settings.telegram_api_url)
            found.append(Line(telegram, [str(owner) for owner in settings.telegram_owners]))
        if settings.discord_token:
            from bot.discord.adapter import Discord

            discord = Discord(revealed(settings.discord_token), settings.discord_api_url, settings.home)
            found.append(Line(discord, [str(owner) for owner in settings.discord_owners]))
        if settings.slack_bot_token or settings.slack_app_token:
            from bot.slack.adapter import Slack

            tokens = revealed(settings.slack_bot_token), revealed(settings.slack_app_token)
            found.append(Line(Slack(*tokens, settings.slack_api_url), list(settings.slack_owners)))
    return found


async def serve(settings: Settings, presence: Presence, *, pair: bool, switch_to: int | None, site: Site) -> None:
    """One platform's fault harms no other. Only when none is left is it the end."""
    if not (configured := lines(settings)):
        show(f"{NO_CHAT}\nReady. Ctrl-C stops it.")
        return
    chat = Chat([line.platform for line in configured], presence, settings)
    await _seat(chat, configured, switch_to)
    working = {line.platform.name for line in configured}

    async def run(platform: Platform) -> None:
        try:
            await _open(platform, chat)
            site.bots.append(partial(how_to_join, platform))
            await _announce(platform, pair=pair)
            await chat.run_platform(platform)
        except* Refusal as refusals:
            working.remove(platform.name)
            if not working:
                raise
            log.warning("%s I go on without %s.", refusals.exceptions[0], platform.title)
            await chat.go_round(platform)
        finally:
            await platform.close()

    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(chat.run_relay())
        for line in configured:
            tasks.create_task(run(line.platform))


async def try_token(platform: Platform, *, may_poll: bool = False) -> str:
    """The bot's name."""
    try:
        await platform.open()
        await platform.require_to_be_heard(may_poll=may_poll)
        return platform.handle()
    finally:
        await platform.close()


async def show_pairing(platform: Platform) -> str:
    """Returns the code."""
    import segno

    link, sentence = platform.how_to_pair(code := await pairing_codes.new_code(platform=platform.name))
    show(f"\nPair your phone on {platform.title}. This works once, and whoever uses it is an owner.")
    segno.make(link, error="l").terminal(compact=True, border=2)
    show(f"{link}\n{sentence}\n")
    return code


async def _seat(chat: Chat, configured: list[Line], switch_to: int | None) -> None:
    async with transaction():
        for line in configured:
            await people.admit_only_listed(line.platform.name, line.owners)
        await chat.relay.seat_everyone()
        if switch_to:
            await places.switch_all_to(switch_to)


async def _open(platform: Platform, chat: Chat) -> None:
    """A laptop may well start before its network does."""
    for failures in itertools.count():
        try:
            await platform.open(MENU)
            return
        except TryLater as fault:
            log.log(logging.INFO if failures else logging.WARNING, "%s. I keep trying.", str(fault).rstrip("."))
            await chat.go_round(platform)
            await asyncio.sleep(fault.seconds or backoff.seconds(failures, first=0.5, longest=LONGEST_BACKOFF))


async def _announce(platform: Platform, *, pair: bool) -> None:
    if pair or not await people.accounts_on(platform.name):
        await show_pairing(platform)
    show(f"Ready: write to {platform.handle()} on {platform.title}. Ctrl-C stops it.")
