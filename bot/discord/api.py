"""Calls to Discord through discord.py: raw JSON in and out, one kind of failure, and no token in any message."""

import asyncio
import logging
import re
from collections.abc import Awaitable
from typing import Any, TypeVar

import aiohttp
import discord
from discord.http import Route

from core.base.system.network import proxy_for, ssl_context
from core.base.system.slow_work import require_no_transaction

T = TypeVar("T")

_INTERACTION_TOKEN = re.compile(r"(/(?:interactions|webhooks)/\d+/)[^/\s]+")
_LONGEST_RATE_WAIT = 5.0


class Failure(Exception):
    """`status` is the HTTP status, or 0 when no answer came from Discord. `code` is Discord's own error number."""

    def __init__(self, reason: str, status: int = 0, code: int = 0, retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.status = status
        self.code = code
        self.retry_after = retry_after

    @property
    def is_lasting(self) -> bool:
        """Whether asking again would get the same answer. A revoked token is not the request's fault."""
        return 400 <= self.status < 500 and self.status not in (401, 408, 429)


class Api:
    def __init__(self, token: str, url: str) -> None:
        for name in ("discord.http", "discord.gateway"):
            logging.getLogger(name).addFilter(_hide_tokens)
        discord.VoiceClient.warn_nacl = discord.VoiceClient.warn_dave = False
        self._token = token
        self._root = f"{url}/api/v10"
        self.client = discord.Client(
            intents=discord.Intents(guilds=True, messages=True),
            max_messages=None,
            proxy=proxy_for(url),
            connector=aiohttp.TCPConnector(limit=0, ssl=ssl_context() if url.startswith("https:") else True),
        )
        # The constructor takes nothing under 30 seconds, and a wait that long belongs to the outbox.
        self.client.http.max_ratelimit_timeout = _LONGEST_RATE_WAIT
        self._request = self.client.http.request
        self.client.http.request = self._request_at_root  # type: ignore[method-assign]

    async def log_in(self) -> dict[str, Any]:
        """The bot's own user. This spends none of the day's gateway logins."""
        await self.client.__aenter__()
        return dict(_checked(await self._within(10, self.client.http.static_login(self._token))))

    async def call(self, route: Route, seconds: float = 20, **options: Any) -> Any:
        require_no_transaction("Discord")
        answer = await self._within(seconds, self.client.http.request(route, **options))
        return _checked(answer)

    async def fetch_file(self, url: str, seconds: float) -> bytes:
        return await self._within(seconds, self.client.http.get_from_cdn(url), is_file=True)

    async def close(self) -> None:
        await self.client.close()

    async def _request_at_root(self, route: Route, **options: Any) -> Any:
        # Route.BASE is one for the whole process.
        route.url = self._root + route.url.removeprefix(Route.BASE).removeprefix(self._root)
        try:
            return await self._request(route, **options)
        except asyncio.CancelledError:
            self.client.http._global_over.set()  # if it was waiting out a global limit, nothing else would end that
            raise

    async def _within(self, seconds: float, request: Awaitable[T], is_file: bool = False) -> T:
        try:
            async with asyncio.timeout(seconds):
                return await request
        except discord.LoginFailure:
            failure = Failure("the token is not accepted", 401)
        except discord.RateLimited as limit:
            failure = Failure("too many requests", 429, retry_after=limit.retry_after)
        except discord.HTTPException as error:
            failure = Failure(error.text, error.status) if is_file else _answered(error)
        except TimeoutError:
            failure = Failure(f"no answer in {seconds:g} seconds")
        except (aiohttp.ClientError, OSError, ValueError) as error:
            failure = Failure(getattr(error, "strerror", None) or type(error).__name__)
        # Raised out here so that it has no link to the library's exceptions, which hold the request's headers.
        raise failure


def _checked(answer: Any) -> Any:
    if answer and isinstance(answer, str):  # such as a hotel network's sign-in page
        raise Failure("the answer did not come from Discord")
    return answer


def _answered(error: discord.HTTPException) -> Failure:
    if error.code or error.status in (401, 413):
        return Failure(error.text or f"HTTP {error.status}", error.status, error.code)
    # A proxy's own 403 page must not pass for a person who blocked the bot.
    wait = error.response.headers.get("Retry-After", "")
    return Failure(f"HTTP {error.status}", retry_after=float(wait) if wait.isdecimal() else None)


def _hide_tokens(record: logging.LogRecord) -> bool:
    if record.levelno <= logging.DEBUG:  # these hold whole events, and so interactions' tokens
        return False
    record.msg, record.args = _INTERACTION_TOKEN.sub(r"\1<token>", record.getMessage()), ()
    return True
