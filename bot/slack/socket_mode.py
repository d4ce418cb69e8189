"""One Socket Mode connection.

The library's client is not used: it hands out envelopes side by side and hides their faults, so order would be lost
and a failed store go unnoticed, and it tries a revoked token for ever.
"""

import asyncio
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import aiohttp
from slack_sdk.socket_mode.response import SocketModeResponse

from bot.chat.render.update_fields import count_at, text_at
from bot.slack.api import Api, Failure, within
from core.base.system.network import proxy_for
from core.base.system.refusal import Refusal

WRONG_APP_TOKEN = (
    "Slack does not accept the app token: on the app's Basic Information page, generate an app-level token with the "
    "scope connections:write. It starts with xapp-."
)
OTHER_APP = "The app token and the bot token belong to different Slack apps: take both from the same one."
SWITCHED_OFF = "Socket Mode is off for the Slack app: switch it on, on the app's Socket Mode page, and start again."
_PING_SECONDS = 20


class Connection:
    def __init__(self, socket: aiohttp.ClientWebSocketResponse) -> None:
        self._socket = socket
        self.others = 0
        """How many other connections the app has. Slack gives each event to only one."""

    async def next_envelope(self) -> dict[str, Any] | None:
        """None when the connection is over."""
        frame = await self._socket.receive()
        if frame.type != aiohttp.WSMsgType.TEXT:
            return None
        try:
            envelope = json.loads(frame.data)
        except ValueError:
            return {}
        if text_at(envelope, "reason") == "link_disabled":
            raise Refusal(SWITCHED_OFF)
        if text_at(envelope, "type") == "disconnect":
            return None
        return envelope if isinstance(envelope, dict) else {}

    async def acknowledge(self, envelope_id: str) -> None:
        with suppress(ConnectionError):  # it comes again
            await self._socket.send_json(SocketModeResponse(envelope_id).to_dict())


async def new_address(api: Api, app_token: str) -> str:
    """It is good for one connection."""
    try:
        return text_at(await api.call("apps.connections.open", token=app_token), "url")
    except Failure as failure:
        if failure.is_lasting or failure.is_wrong_token:
            raise Refusal(WRONG_APP_TOKEN) from None
        raise


@asynccontextmanager
async def connect(api: Api, app_token: str, app_id: str) -> AsyncIterator[Connection]:
    address = await new_address(api, app_token)
    proxy = proxy_for(address.replace("ws", "http", 1))
    socket = await within(20, api.session.ws_connect(address, heartbeat=_PING_SECONDS, proxy=proxy))
    try:
        connection = Connection(socket)
        hello = await within(20, connection.next_envelope())
        if text_at(hello, "type") != "hello":
            raise Failure("the connection was closed at once")
        if text_at(hello, "connection_info", "app_id") not in ("", app_id):
            raise Refusal(OTHER_APP)
        connection.others = max(count_at(hello, "num_connections") - 1, 0)
        yield connection
    finally:
        with suppress(TimeoutError):  # Slack is slow to close its side
            async with asyncio.timeout(1):
                await socket.close()
