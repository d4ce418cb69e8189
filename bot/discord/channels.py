"""Between addresses and Discord's channels. A DM is its person's id, a channel "#ID" and a thread "#PARENT/ID"."""

from typing import Any

from discord.http import Route

from bot.discord.api import Api
from bot.discord.updates import THREADS

_MOST_REMEMBERED = 2000


def is_direct(chat: str) -> bool:
    return not chat.startswith("#")


def is_thread(chat: str) -> bool:
    return "/" in chat


def address_of(channel: dict[str, Any]) -> str:
    """Of a server's channel. The parent of one that is no thread is only its category."""
    return f"#{channel['parent_id']}/{channel['id']}" if channel.get("type") in THREADS else f"#{channel['id']}"


class Channels:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._direct: dict[str, str] = {}
        self._addresses: dict[str, str] = {}

    async def id_of(self, chat: str) -> str:
        if not is_direct(chat):
            return chat.removeprefix("#").rpartition("/")[2]
        if chat not in self._direct:
            opened = await self._api.call(Route("POST", "/users/@me/channels"), json={"recipient_id": chat})
            _remember(self._direct, chat, opened["id"])
        return self._direct[chat]

    async def chat_of(self, message: dict[str, Any]) -> str:
        """Of a person's message from the gateway, which does not name a thread's parent."""
        channel_id = message["channel_id"]
        if not message.get("guild_id"):
            _remember(self._direct, message["author"]["id"], channel_id)
            return str(message["author"]["id"])
        if channel_id not in self._addresses:
            await self.describe(channel_id)
        return self._addresses[channel_id]

    async def describe(self, channel_id: str) -> dict[str, Any]:
        channel = await self._api.call(Route("GET", "/channels/{channel_id}", channel_id=channel_id))
        _remember(self._addresses, channel_id, address_of(channel))
        return dict(channel)


def _remember(known: dict[str, str], key: str, value: str) -> None:
    known[key] = value
    if len(known) > _MOST_REMEMBERED:
        del known[next(iter(known))]
