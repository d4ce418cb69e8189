"""Calls to the Bot API: raw JSON in and out, one kind of failure, and the token in no message."""

import asyncio
import json
import logging
import re
import ssl
from typing import Any

import httpx
from telegram import Bot
from telegram.error import TelegramError
from telegram.request import HTTPXRequest

from core.base.system.network import is_loopback, ssl_context
from core.base.system.refusal import Refusal

_TOKEN_IN_ADDRESS = re.compile(r"(/bot\d+(?::|%3A))[\w-]+")
_NOT_THE_API = "the answer did not come from a Bot API server"


class Failure(Exception):
    """`status` is Telegram's HTTP status, or 0 when no answer came."""

    def __init__(self, status: int, description: str, retry_after: float | None = None) -> None:
        super().__init__(description)
        self.status = status
        self.retry_after = retry_after


class Api:
    def __init__(self, token: str, url: str) -> None:
        for name in ("httpx", "telegram.Bot"):
            logging.getLogger(name).addFilter(_hide_token)
        self._secret = token.partition(":")[2]
        self._connections = _connect(url)
        self._bot = Bot(token, f"{url}/bot", request=self._connections, get_updates_request=self._connections)

    async def call(self, method: str, parameters: dict[str, Any], seconds: float = 20) -> Any:
        """The method's result, within `seconds`, or a `Failure`."""
        await self._connections.initialize()  # does nothing unless they were closed
        try:
            async with asyncio.timeout(seconds):
                # The library strips the underscore. Without it, it warns that it has a method of that name,
                # which would parse the reply into objects and fail on one that it does not understand.
                return await self._bot.do_api_request(f"{method}_", parameters)
        except _Answered as answer:
            status, description, retry_after = answer.status, answer.description, answer.retry_after
        except TimeoutError:
            status, description, retry_after = 0, f"no answer in {seconds:g} seconds", None
        except TelegramError as error:
            status, description, retry_after = 0, error.message.removeprefix("httpx.").rstrip(": ."), None
        # Raised out here so that it has no link to the library's exceptions, which hold the address.
        raise Failure(status, description.replace(self._secret, "<token>"), retry_after)

    async def close(self) -> None:
        await self._connections.shutdown()


class _Answered(TelegramError):
    """A `TelegramError`, because the library lets no other kind through."""

    def __init__(self, status: int, payload: bytes) -> None:
        super().__init__(str(status))
        body = _read_object(payload)
        parameters = body.get("parameters")
        seconds = parameters.get("retry_after") if isinstance(parameters, dict) else None
        # A proxy's own 403 page must not pass for a person who blocked the bot.
        self.status = status if "description" in body or status == 413 else 0
        self.description = str(body.get("description") or f"HTTP {status}, and {_NOT_THE_API}")
        self.retry_after = float(seconds) if isinstance(seconds, int | float) else None


class _Connections(HTTPXRequest):
    """Keeps the HTTP status, which the library's exceptions blur: 401 with 404, and 413 with 500."""

    async def do_request(self, *args: Any, **kwargs: Any) -> tuple[int, bytes]:
        status, payload = await super().do_request(*args, **kwargs)
        if status != 200:
            raise _Answered(status, payload)
        return status, payload

    @staticmethod
    def parse_json_payload(payload: bytes) -> dict[str, Any]:
        if "result" not in (body := _read_object(payload)):
            raise TelegramError(_NOT_THE_API)
        return body


def _connect(url: str) -> _Connections:
    options = {
        # httpx insists on a context. For http:// it gets an empty one, which reads no certificates.
        "verify": ssl_context() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "trust_env": not is_loopback(url),
        # With the default of 5 seconds, nearly every answer would wait for a new TLS handshake.
        "limits": httpx.Limits(max_connections=32, keepalive_expiry=50),
    }
    try:
        return _Connections(
            connect_timeout=10,
            read_timeout=None,
            write_timeout=None,
            media_write_timeout=None,
            pool_timeout=None,
            httpx_kwargs=options,
        )
    except (RuntimeError, ValueError, httpx.InvalidURL):
        raise Refusal(
            "The proxy in HTTPS_PROXY, HTTP_PROXY or ALL_PROXY cannot be used to reach Telegram: "
            "give an http:// proxy, or install socksio for a socks5:// one."
        ) from None


def _read_object(payload: bytes) -> dict[str, Any]:
    try:
        body = json.loads(payload.decode(errors="replace"))
    except ValueError:
        return {}
    return body if isinstance(body, dict) else {}


def _hide_token(record: logging.LogRecord) -> bool:
    message, found = _TOKEN_IN_ADDRESS.subn(r"\1<token>", record.getMessage())
    if found:
        record.msg, record.args = message, ()
    return True
