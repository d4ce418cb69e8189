"""The bot's application: its intent, its invite link and its slash commands."""

from collections.abc import Sequence
from typing import Any

import discord
from discord.http import Route

from bot.chat.render.platform import MenuItem
from bot.chat.render.rich_text import shorten
from bot.discord.api import Api

CONTENT_INTENT_OFF = (
    "Discord shows the bot only direct messages and mentions, until you switch on Message Content Intent "
    "on its Bot page at https://discord.com/developers/applications and restart."
)
_PERMISSIONS = discord.Permissions(
    view_channel=True,
    send_messages=True,
    attach_files=True,
    read_message_history=True,
    create_public_threads=True,
    send_messages_in_threads=True,
)
_STRING = 3
_SERVERS_AND_DIRECT_MESSAGES = [0, 1]


async def fetch_application(api: Api) -> dict[str, Any]:
    return dict(await api.call(Route("GET", "/oauth2/applications/@me")))


def has_content_intent(application: dict[str, Any]) -> bool:
    intent = discord.ApplicationFlags(gateway_message_content=True, gateway_message_content_limited=True)
    return bool(application.get("flags", 0) & intent.value)


def invite_link(application_id: str) -> str:
    return discord.utils.oauth_url(application_id, permissions=_PERMISSIONS)


async def register_commands(api: Api, application_id: str, menu: Sequence[MenuItem]) -> None:
    """Only when they changed, since Discord allows 200 new commands a day."""
    path = "/applications/{application_id}/commands"
    wanted = [_command(item) for item in menu]
    present = await api.call(Route("GET", path, application_id=application_id), 10)
    if _essence(present) != _essence(wanted):
        await api.call(Route("PUT", path, application_id=application_id), 10, json=wanted)


def _command(item: MenuItem) -> dict[str, Any]:
    option = {"type": _STRING, "name": "text", "description": shorten(item.argument, 100), "autocomplete": True}
    return {
        "name": item.name.removeprefix("/"),
        "description": shorten(item.purpose or item.name, 100),
        "options": [option] if item.argument else [],
        "contexts": _SERVERS_AND_DIRECT_MESSAGES,
    }


def _essence(commands: list[dict[str, Any]]) -> dict[str, object]:
    """Without the fields that Discord adds."""
    return {
        command["name"]: (
            command["description"],
            sorted(command.get("contexts") or []),
            [(each["name"], each["description"], each.get("autocomplete")) for each in command.get("options") or []],
        )
        for command in commands
    }
