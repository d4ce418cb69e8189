"""`setup`: a guided walk through the settings, which tries each answer before it keeps it."""

import asyncio
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import click

from bot.chat.render.platform import TryLater
from bot.cli.common import tailscale
from bot.cli.common.screen import show, show_wrapped
from bot.cli.process.chat_platforms import try_token
from bot.cli.process.own_engines import own_engines
from bot.cli.wizard.discord_questions import choose_discord
from bot.cli.wizard.model_questions import choose_name, pick, secret, show_terms, with_a_larger_window
from bot.cli.wizard.pairing_wait import pair_now
from bot.cli.wizard.slack_questions import choose_slack
from bot.telegram.adapter import Telegram
from core.base.engines import accounts
from core.base.engines.account_discovery import Way, find_ways
from core.base.engines.account_trial import calls_tools
from core.base.engines.catalogue import describe_model, has_model
from core.base.engines.common.capabilities import capabilities_of
from core.base.engines.common.protocol import Account
from core.base.engines.providers import context_window, wsl
from core.base.engines.providers.context_window import Windows
from core.base.engines.providers.known_providers import PROVIDERS
from core.base.sandbox.machine import start_machine
from core.base.system import power
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import PREFIX, Settings, load_settings, revealed, save_settings, with_values
from core.team.permissions import rights

ANTHROPIC_KEY = Way("Claude Code, on an Anthropic API key", engine="claude")
OTHER_SERVER = Way("OpenAI, OpenRouter, Anthropic or a server of yours, on the built-in engine")
BOTFATHER = """Your team talks to you through a Telegram bot of your own. To make one:
  1. In Telegram, open @BotFather (https://t.me/BotFather) and send /newbot.
  2. Give it any name, then a username that ends in "bot".
  3. It answers with a token such as 123456789:AAE... Copy all of it."""
NEXT = """  pocketcrew up FOLDER               starts the team on your repository
  pocketcrew service install FOLDER  does so in the background, from login on
  pocketcrew account add NAME        adds a further login, key or server"""


@click.command()
def setup() -> None:
    """Choose a model and connect Telegram, Discord or Slack, step by step."""
    settings = load_settings()
    start_logging(settings)
    _ask_for_model(settings)
    _ask_for_chats(settings)
    pair_now(load_settings())
    show("5. Commands", bold=True)
    show_wrapped(rights.describe(asyncio.run(start_machine(settings))))
    show("\n6. The web view", bold=True)
    tailscale.offer(load_settings())
    if warning := power.lid_warning():
        show_wrapped(f"\n{warning}")
    show("\nNext", bold=True)
    show(NEXT)


def first_questions(settings: Settings) -> None:
    """Of a first `up`, which needs only a model."""
    _ask_for_model(settings)
    show("\nYou can write to the team in your browser at once, and connect a phone later with `pocketcrew setup`.")
    if click.confirm("Connect Telegram, Discord or Slack now?"):
        _ask_for_chats(settings)


def _ask_for_model(settings: Settings) -> None:
    show("1. The model", bold=True)
    if not has_model(settings) or click.confirm(f"{describe_model(settings)} Change that?"):
        _keep(settings, _choose_model(settings))


def _ask_for_chats(settings: Settings) -> None:
    show("\n2. Telegram (skip it if you only use Discord or Slack)", bold=True)
    if not settings.telegram_token or click.confirm("A bot is set up. Use another one?"):
        _keep(settings, _choose_bot(settings))
    show("\n3. Discord", bold=True)
    question = "A bot is set up. Use another one?" if settings.discord_token else "Connect Discord?"
    if click.confirm(question):
        _keep(settings, choose_discord(settings))
    show("\n4. Slack", bold=True)
    if click.confirm("An app is set up. Use another one?" if settings.slack_bot_token else "Connect Slack?"):
        _keep(settings, choose_slack(settings))
    show()


def _choose_model(settings: Settings) -> dict[str, str]:
    ways = [*asyncio.run(find_ways(settings)), ANTHROPIC_KEY, OTHER_SERVER]
    if wsl.is_inside() and not any(way.label.startswith("Ollama") for way in ways):
        show(wsl.ADVICE)
    while (number := pick([*(way.label for way in ways), "Skip this for now"])) < len(ways):
        try:
            values = _details(ways[number]) | {"account": ""}
            show("Trying it with one small request...")
            if asyncio.run(_calls_tools(with_values(settings, values))):
                show("It answers, and it calls tools.")
                return values
            if click.confirm("It answers, but it did not call the tool, and agents work through tools. Keep it?"):
                return values
        except Refusal as refusal:
            show_wrapped(f"That did not work. {refusal}")
    return {}


def _details(way: Way) -> dict[str, str]:
    if capabilities_of(way.engine).runs_a_program:
        key = secret("The key") if way is ANTHROPIC_KEY else ""
        show_terms(Account(engine=way.engine, key=key))
        return {"engine": way.engine} | ({"claude_key": key} if way.engine == "claude" else {})
    url, key = way.url, way.key
    if way is OTHER_SERVER:
        url = click.prompt("Type openai, openrouter or anthropic, or an address that ends in /v1", value_proc=_address)
        key = secret("Its key (Enter if it needs none)", default="")
    show_terms(account := Account("builtin", "builtin", url=url, key=key))
    account = replace(account, model=asyncio.run(choose_name(account)))
    return {
        "engine": "builtin",
        "model_url": url,
        "model_key": key,
        "model": asyncio.run(with_a_larger_window(account)),
    }


def _address(typed: str) -> str:
    typed = typed.strip().rstrip("/")
    if typed.lower() in PROVIDERS:
        return PROVIDERS[typed.lower()].url
    if not typed.lower().startswith(("http://", "https://")):
        raise click.UsageError("An address starts with http:// or https://, as in http://127.0.0.1:11434/v1.")
    return typed


async def _calls_tools(settings: Settings) -> bool:
    account = accounts.default(settings)
    async with own_engines(await start_machine(settings)) as engines:
        with tempfile.TemporaryDirectory() as folder:
            works = await calls_tools(await engines.get(account.engine), account, Path(folder).resolve())
    if warning := context_window.warning(account, await Windows().served(account)):
        show(warning)
    return works


def _choose_bot(settings: Settings) -> dict[str, str]:
    show(BOTFATHER)
    while token := secret("The token (Enter to skip)", default=""):
        try:
            is_new = token != revealed(settings.telegram_token)
            name = asyncio.run(try_token(Telegram(token, settings.telegram_api_url), may_poll=is_new))
        except (Refusal, TryLater) as fault:
            show_wrapped(f"That did not work. {fault}")
        else:
            show(f"It works: your bot is {name}.")
            return {"telegram_token": token}
    return {}


def _keep(settings: Settings, values: dict[str, str]) -> None:
    if values:
        save_settings(settings.home, values)
        show(f"Saved in {settings.home / 'config.toml'}.")
    for name, value in values.items():
        if os.environ.get(variable := PREFIX + name.upper()) not in (None, "", value):
            show(f"{variable} is set in your environment, and wins over this: unset it.")
