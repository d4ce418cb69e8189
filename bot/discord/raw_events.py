"""Discord's events as updates to store, each with all that reading it later will need."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from discord.http import Route

from bot.chat.render.platform import RawUpdate
from bot.chat.render.update_fields import storable
from bot.discord.api import Api, Failure
from bot.discord.channels import Channels
from bot.discord.updates import chat_of_interaction

_CHANNEL_MENTION = re.compile(r"<#([0-9]+)>")
_MOST_CHANNELS_NAMED = 5
_OLDEST_EDIT = timedelta(hours=1)


def is_fresh_edit(message: dict[str, Any]) -> bool:
    """A link's preview or a pin also updates a message, but leaves its time of editing as it was."""
    edited = message.get("edited_timestamp")
    return bool(edited and datetime.now(UTC) - datetime.fromisoformat(edited) < _OLDEST_EDIT)


class Recorder:
    def __init__(self, api: Api, channels: Channels, bot_id: str) -> None:
        self._api = api
        self._channels = channels
        self._bot_id = bot_id

    async def message(self, chat: str, message: dict[str, Any]) -> RawUpdate:
        payload = await self._payload("message", chat, message)
        return RawUpdate(f"{self._bot_id}:{message['id']}", payload, (chat, int(message["id"])))

    async def edit(self, chat: str, message: dict[str, Any]) -> RawUpdate:
        payload = await self._payload("edit", chat, message)
        return RawUpdate(self._key_of_edit(message), payload)

    def edit_already_read(self, message: dict[str, Any]) -> RawUpdate:
        """It says nothing, and keeps the edit of a message that was first read after it from being taken again."""
        return RawUpdate(self._key_of_edit(message), {})

    def interaction(self, interaction: dict[str, Any]) -> RawUpdate:
        """It has a cursor too, so that what a channel said before its /bind is never caught up on."""
        chat = chat_of_interaction(interaction)
        payload = {"kind": "interaction", "chat": chat, "event": storable(interaction)}
        return RawUpdate(f"{self._bot_id}:{interaction['id']}", payload, (chat, int(interaction["id"])))

    def _key_of_edit(self, message: dict[str, Any]) -> str:
        return f"{self._bot_id}:{message['id']}:{message['edited_timestamp']}"

    async def _payload(self, kind: str, chat: str, message: dict[str, Any]) -> dict[str, Any]:
        roles = await self._mentioned_roles(message)
        payload = {
            "kind": kind,
            "chat": chat,
            "bot": self._bot_id,
            "our_role": next((role["id"] for role in roles if role.get("tags", {}).get("bot_id") == self._bot_id), ""),
            "names": {role["id"]: role["name"] for role in roles} | await self._channel_names(message),
            "event": message,
        }
        return dict(storable(payload))

    async def _mentioned_roles(self, message: dict[str, Any]) -> list[dict[str, Any]]:
        # A role that may not be pinged is missing from `mention_roles`, so the text decides.
        content, guild_id = message.get("content", ""), message.get("guild_id")
        if "<@&" not in content or not guild_id:
            return []
        try:
            roles = await self._api.call(Route("GET", "/guilds/{guild_id}/roles", guild_id=guild_id))
        except Failure as failure:
            if not failure.is_lasting:
                raise
            return []
        return [role for role in roles if f"<@&{role['id']}>" in content]

    async def _channel_names(self, message: dict[str, Any]) -> dict[str, str]:
        names = {}
        for channel_id in _CHANNEL_MENTION.findall(message.get("content", ""))[:_MOST_CHANNELS_NAMED]:
            with suppress(Failure):
                channel = await self._channels.describe(channel_id)
                if message.get("guild_id") and channel.get("guild_id") == message["guild_id"]:
                    names[channel_id] = channel["name"]
        return names
