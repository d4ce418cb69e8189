"""Calls to Slack through slack-sdk: within each method's tier, one kind of failure, and no token in any message."""

import asyncio
import json
import logging
import time
from collections.abc import AsyncIterator, Awaitable
from typing import Any, TypeVar

import aiohttp
from slack_sdk.errors import SlackApiError
from slack_sdk.web.async_client import AsyncWebClient
from slack_sdk.web.async_slack_response import AsyncSlackResponse

from bot.chat.outgoing.rate_limits import Pacer
from bot.chat.render.platform import Rate
from bot.chat.render.update_fields import list_at, text_at
from bot.slack.addresses import channel_in, is_direct
from core.base.system.network import proxy_for, ssl_context
from core.base.system.slow_work import require_no_transaction

T = TypeVar("T")

PAGE = 300
_WRONG_TOKEN = ("not_authed", "invalid_auth", "account_inactive", "token_revoked", "token_expired")
_PASSING = (
    "ratelimited",
    "rate_limited",
    "internal_error",
    "fatal_error",
    "service_unavailable",
    "request_timeout",
    "team_added_to_org",
    "org_login_required",
)
_TIER_3, _TIER_4 = 50, 100
CALLS_A_MINUTE = {
    "chat.postEphemeral": _TIER_4,
    "conversations.history": _TIER_3,
    "conversations.open": _TIER_3,
    "conversations.replies": _TIER_3,
    "files.info": _TIER_4,
    "reactions.add": _TIER_3,
    "users.info": _TIER_4,
}
"""What the outbox does not pace."""


class Failure(Exception):
    """`code` is Slack's own name for the error. It is empty when no answer came from Slack."""

    def __init__(self, reason: str, code: str = "", retry_after: float | None = None) -> None:
        super().__init__(reason)
        self.code = code
        self.retry_after = retry_after

    @property
    def is_wrong_token(self) -> bool:
        return self.code in _WRONG_TOKEN

    @property
    def is_lasting(self) -> bool:
        """Whether asking again would get the same answer. A revoked token is not the request's fault."""
        return bool(self.code) and self.code not in (*_PASSING, *_WRONG_TOKEN)


class Api:
    def __init__(self, token: str, url: str) -> None:
        logging.getLogger("slack_sdk").setLevel(logging.INFO)  # below that it logs whole messages
        self.token, self.url = token, url
        self.session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(ssl=ssl_context() if url.startswith("https:") else True),
            timeout=aiohttp.ClientTimeout(total=None),
        )
        # The library would send a message again after a broken connection, and would ignore NO_PROXY.
        self._client = AsyncWebClient(token, f"{url}/api/", session=self.session, retry_handlers=[])
        self._client.proxy = proxy_for(url)
        self._pacer = Pacer(time.monotonic)
        self._direct: dict[str, str] = {}

    async def call(self, method: str, **arguments: Any) -> dict[str, Any]:
        data = (await self.answer(method, **arguments)).data
        return data if isinstance(data, dict) else {}

    async def answer(self, method: str, token: str = "", **arguments: Any) -> AsyncSlackResponse:
        """`token` stands in for the bot's. Arguments that are empty strings are left out."""
        require_no_transaction("Slack")
        rates = [Rate(method, CALLS_A_MINUTE[method], 60)] if method in CALLS_A_MINUTE else []
        while wait := self._pacer.wait(method, rates):
            await asyncio.sleep(wait)
        self._pacer.count(rates)
        form = {
            name: each if isinstance(each, str) else json.dumps(each) for name, each in arguments.items() if each != ""
        }
        try:
            return await within(20, self._client.api_call(method, data=form, params={"token": token or self.token}))
        except Failure as failure:
            if rates and failure.retry_after:
                self._pacer.hold(method, failure.retry_after)
            raise

    async def pages(self, method: str, **arguments: Any) -> AsyncIterator[list[dict[str, Any]]]:
        """Of messages."""
        cursor = ""
        while True:
            page = await self.call(method, limit=PAGE, cursor=cursor, **arguments)
            yield list_at(page, "messages")
            if not (cursor := text_at(page, "response_metadata", "next_cursor")):
                return

    async def thread(self, channel: str, ts: str, oldest: str = "") -> list[dict[str, Any]]:
        """Oldest first. Slack puts the thread's first message on every page."""
        pages = self.pages("conversations.replies", channel=channel, ts=ts, oldest=oldest)
        found = {message["ts"]: message async for page in pages for message in page}
        return [found[each] for each in sorted(found)]

    async def channel_of(self, chat: str) -> str:
        if not is_direct(chat):
            return channel_in(chat)
        if chat not in self._direct:
            self._direct[chat] = text_at(await self.call("conversations.open", users=chat), "channel", "id")
        return self._direct[chat]

    async def post(self, address: str, seconds: float, **body: Any) -> None:
        """To an address that Slack gave us, which needs no token."""

        async def request() -> None:
            async with self.session.post(address, proxy=proxy_for(address), **body) as response:
                if response.status != 200:
                    raise Failure(f"HTTP {response.status}")

        await within(seconds, request())

    async def close(self) -> None:
        await self.session.close()


async def within(seconds: float, request: Awaitable[T]) -> T:
    try:
        async with asyncio.timeout(seconds):
            return await request
    except SlackApiError as error:
        failure = _answered(error.response)
    except TimeoutError:
        failure = Failure(f"no answer in {seconds:g} seconds")
    except AttributeError:  # the library takes any text for JSON
        failure = Failure("the answer did not come from Slack")
    except (aiohttp.ClientError, OSError, ValueError) as error:
        failure = Failure(getattr(error, "strerror", None) or type(error).__name__)
    # Raised out here so that it has no link to the library's exceptions, which hold the request's headers.
    raise failure


def _answered(response: object) -> Failure:
    if not isinstance(response, AsyncSlackResponse):
        return Failure("the answer did not come from Slack")
    wait, code = response.headers.get("Retry-After", ""), text_at(response.data, "error")
    reason = code or f"HTTP {response.status_code}"
    return Failure(reason, code if response.status_code == 200 else "", float(wait) if wait.isdecimal() else None)
