"""Calls to the Bot API: raw JSON in and out, one kind of failure, and the token in no message."""

import asyncio
import json
import logging
import re
import ssl
from collections.abc import AsyncGenerator
from typing import Any
from urllib.parse import quote

import httpx
from telegram import Bot
from telegram.error import TelegramError
from telegram.request import HTTPXRequest

from bot.chat.render.update_fields import at, id_at
from core.base.system.network import is_loopback, ssl_context
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction

_TOKEN_IN_ADDRESS = re.compile(r"(/bot\d+(?::|%3A))[\w-]+")
_NOT_THE_API = "the answer did not come from a Bot API server"


class Failure(Exception):
    """`status` is Telegram's HTTP status, or 0 when no answer came."""

    def __init__(self, status: int, description: str, retry_after: float | None = None, moved_to: str = "") -> None:
        super().__init__(description)
        self.status = status
        self.retry_after = retry_after
        self.moved_to = moved_to


class Api:
    def __init__(self, token: str, url: str) -> None:
        for name in ("httpx", "telegram.Bot"):
            logging.getLogger(name).addFilter(_hide_token)
        self._secret = token.partition(":")[2]
        self._url = url
        self._files = f"{url}/file/bot{token}"
        self._connections = _connect(url)
        self._bot = Bot(token, f"{url}/bot", request=self._connections, get_updates_request=self._connections)

    async def call(self, method: str, parameters: dict[str, Any], seconds: float = 20) -> Any:
        """The method's result, within `seconds`, or a `Failure`."""
        require_no_transaction("Telegram")
        await self._connections.initialize()  # does nothing unless they were closed
        try:
            async with asyncio.timeout(seconds):
                # The library strips the underscore. Without it, it warns that it has a method of that name,
                # which would parse the reply into objects and fail on one that it does not understand.
                return await self._bot.do_api_request(f"{method}_", parameters)
        except (TimeoutError, TelegramError) as error:
            failure = self._failure(error, f"no answer in {seconds:g} seconds")
        # Raised out here so that it has no link to the library's exceptions, which hold the address.
        raise failure

    async def stream(self, file_path: str) -> AsyncGenerator[bytes]:
        """The content at a path that getFile gave, or a `Failure`."""
        # The library would read a download whole into memory.
        client = httpx.AsyncClient(timeout=httpx.Timeout(None, connect=10), **_client_options(self._url))
        try:
            async with client, client.stream("GET", f"{self._files}/{quote(file_path)}") as response:
                if response.status_code != 200:
                    raise _Answered(response.status_code, await response.aread())
                async for chunk in response.aiter_bytes():
                    yield chunk
            return
        except (httpx.HTTPError, _Answered) as error:
            failure = self._failure(error, f"the download broke off ({type(error).__name__})")
        raise failure

    def has_token(self, text: str) -> bool:
        return self._secret in text

    async def close(self) -> None:
        await self._connections.shutdown()

    def _failure(self, error: Exception, otherwise: str) -> Failure:
        if isinstance(error, _Answered):
            return Failure(error.status, self._hidden(error.description), error.retry_after, error.moved_to)
        if isinstance(error, TelegramError):
            return Failure(0, self._hidden(error.message.removeprefix("httpx.").rstrip(": .")))
        return Failure(0, otherwise)

    def _hidden(self, text: str) -> str:
        return text.replace(self._secret, "<token>")


class _Answered(TelegramError):
    """A `TelegramError`, because the library lets no other kind through."""

    def __init__(self, status: int, payload: bytes) -> None:
        super().__init__(str(status))
        body = _read_object(payload)
        seconds = at(body, "parameters", "retry_after")
        self.moved_to = id_at(body, "parameters", "migrate_to_chat_id")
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


def _client_options(url: str) -> dict[str, Any]:
    return {
        # httpx insists on a context. For http:// it gets an empty one, which reads no certificates.
        "verify": ssl_context() if url.startswith("https:") else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "trust_env": not is_loopback(url),
        # With the default of 5 seconds, nearly every answer would wait for a new TLS handshake.
        "limits": httpx.Limits(max_connections=32, keepalive_expiry=50),
    }


def _connect(url: str) -> _Connections:
    try:
        return _Connections(
            connect_timeout=10,
            read_timeout=None,
            write_timeout=None,
            media_write_timeout=None,
            pool_timeout=None,
            httpx_kwargs=_client_options(url),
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
