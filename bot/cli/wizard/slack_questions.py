"""The Slack part of `setup`: the app's manifest and its two tokens, each tried as it is given."""

import asyncio

from bot.chat.render.platform import TryLater
from bot.cli.common.screen import show, show_wrapped
from bot.cli.process.chat_platforms import try_token
from bot.cli.wizard.model_questions import secret
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, revealed

APP = """Your team can talk to you through a Slack app of your own. To make one:
  1. Open https://api.slack.com/apps, press Create New App, and choose From a manifest and your workspace.
  2. Replace the JSON that it shows with this, and press Next and Create:
"""
BOT_TOKEN = "  3. On its Install App page, install it to your workspace, and copy the Bot User OAuth Token (xoxb-...)."
APP_TOKEN = """  4. On its Basic Information page, under App-Level Tokens, press Generate Token and Scopes.
     Give it any name and the scope connections:write, and copy the token (xapp-...)."""


def choose_slack(settings: Settings) -> dict[str, str]:
    """The settings to save: none if Slack was skipped."""
    from bot.slack import manifest

    show(f"{APP}\n{manifest.as_json()}\n\n{BOT_TOKEN}")
    bot_token = _ask_for_bot_token(settings)
    app_token = bot_token and _ask_for_app_token(settings, bot_token)
    return {"slack_bot_token": bot_token, "slack_app_token": app_token} if app_token else {}


def _ask_for_bot_token(settings: Settings) -> str:
    while token := secret("The bot token (Enter to skip)", default=""):
        try:
            show(f"It works: your bot is {asyncio.run(_describe(settings, token))}.")
            return token
        except (Refusal, TryLater) as fault:
            show_wrapped(f"That did not work. {fault}")
    return ""


def _ask_for_app_token(settings: Settings, bot_token: str) -> str:
    from bot.slack.adapter import Slack

    show(APP_TOKEN)
    is_new = bot_token != revealed(settings.slack_bot_token)
    while token := secret("The app token (Enter to skip Slack)", default=""):
        try:
            asyncio.run(try_token(Slack(bot_token, token, settings.slack_api_url), may_poll=is_new))
            show("It works: Slack can reach this machine, with no public address.")
            return token
        except (Refusal, TryLater) as fault:
            show_wrapped(f"That did not work. {fault}")
    return ""


async def _describe(settings: Settings, bot_token: str) -> str:
    from bot.slack.adapter import Slack

    slack = Slack(bot_token, "", settings.slack_api_url)
    await slack.open()
    await slack.close()
    return f"{slack.handle()} in {slack.team}"
