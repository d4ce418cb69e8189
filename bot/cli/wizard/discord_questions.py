"""The Discord part of `setup`: the token, the message-content intent and the invite, each tried as it is given."""

import asyncio
import sys
from dataclasses import dataclass

import click

from bot.chat.render.platform import TryLater
from bot.cli.common.screen import show
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

APPLICATION = """Your team can talk to you through a Discord bot of your own. To make one:
  1. Open https://discord.com/developers/applications, press New Application and give it any name.
  2. On its Bot page, switch on Message Content Intent and save.
  3. On the same page, press Reset Token and copy the token."""
INTENT_OFF = (
    "Message Content Intent is off, so in a server the bot would read only messages that mention it. "
    "Switch it on under Privileged Gateway Intents on the Bot page, and save."
)


@dataclass(frozen=True)
class _Bot:
    handle: str
    has_content_intent: bool
    invite_link: str
    servers: list[str]


def choose_discord(settings: Settings) -> dict[str, str]:
    """The settings to save: none if Discord was skipped."""
    show(APPLICATION)
    while token := _ask_for_token():
        if bot := _try(settings, token):
            show(f"It works: your bot is {bot.handle}.")
            _check_servers(settings, token, _check_intent(settings, token, bot))
            return {"discord_token": token}
    return {}


def _check_intent(settings: Settings, token: str, bot: _Bot) -> _Bot:
    while not bot.has_content_intent:
        show(INTENT_OFF)
        if not click.confirm("Check again? (No skips this)", default=True):
            return bot
        bot = _try(settings, token) or bot
    show("Message Content Intent is on.")
    return bot


def _check_servers(settings: Settings, token: str, bot: _Bot) -> None:
    show(f"This link adds the bot to a server of yours:\n  {bot.invite_link}")
    while not bot.servers:
        show("It is in no server yet, and you can write to it only once you share one.")
        if not click.confirm("Check again? (No skips this)", default=True):
            return
        bot = _try(settings, token) or bot
    show(f"It has joined {', '.join(bot.servers)}.")


def _ask_for_token() -> str:
    question = "The token (Enter to skip)"
    answer: str = click.prompt(question, hide_input=sys.stdin.isatty(), default="", show_default=False)
    return answer.strip()


def _try(settings: Settings, token: str) -> _Bot | None:
    try:
        return asyncio.run(_look_up(settings, token))
    except (Refusal, TryLater) as fault:
        show(f"That did not work. {fault}")
        return None


async def _look_up(settings: Settings, token: str) -> _Bot:
    from bot.discord.adapter import Discord

    discord = Discord(token, settings.discord_api_url, settings.home)
    await discord.open()
    try:
        has_intent, servers = await discord.has_content_intent(), await discord.server_names()
        return _Bot(discord.handle(), has_intent, discord.invite_link(), servers)
    finally:
        await discord.close()
