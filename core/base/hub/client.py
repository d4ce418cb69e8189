"""One organisation's calls to a hub, ours or Orgtree's. Nothing that a hub answers is trusted."""

import asyncio
import json
import ssl
from collections.abc import AsyncIterator, Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any, Self, TypeVar
from urllib.parse import quote

import httpx
from pydantic import ValidationError

from core.base.hub import wire
from core.base.hub.wire import Attachment, Away, News, Profile, Rejected, Roster, Sending, Shape
from core.base.store.rows import now
from core.base.system.slow_work import require_no_transaction
from core.base.system.text_length import one_line

S = TypeVar("S", bound=Shape)

LARGEST_ANSWER = 64 * 2**20
SILENT_SECONDS = 70  # longer than any poll
CALL_SECONDS = 900
PASSING = (401, 408, 429)


class Client:
    def __init__(self, url: str, profile: Profile, secret: str) -> None:
        self._url, self._profile = url, profile
        self._http = httpx.AsyncClient(
            base_url=url,
            headers={wire.AUTH: f"{profile.slug}:{secret}", "Accept-Encoding": "identity"},
            timeout=httpx.Timeout(SILENT_SECONDS, connect=10),
            verify=_tls(),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def register(self) -> Roster:
        return await self._ask(Roster, "POST", "register", json=self._profile.model_dump())

    async def unregister(self) -> None:
        await self._ask(Shape, "POST", "unregister")

    async def roster(self) -> Roster:
        return await self._ask(Roster, "GET", "roster")

    async def poll(self, seconds: float) -> News:
        return await self._ask(News, "POST", "poll", params={"wait": seconds})

    async def acknowledge(self, ids: list[str]) -> None:
        await self._ask(Shape, "POST", "ack", json={"ids": ids})

    async def report(self, states: list[tuple[str, str]]) -> None:
        receipts = [{"id": key, "state": state, "at": wire.stamp(now())} for key, state in states]
        await self._ask(Shape, "POST", "receipts", json={"receipts": receipts})

    async def send(self, message: Sending) -> None:
        await self._ask(Attachment, "POST", "send", json=message.model_dump(by_alias=True, exclude_none=True))

    async def upload(self, name: str, content: bytes) -> str:
        return (await self._ask(Attachment, "POST", "attachments", params={"name": name}, content=content)).id

    async def download(self, offered: Attachment, to: Path, largest: int) -> None:
        key = quote(offered.id, safe="").replace(".", "%2E")
        route = f"messages/{key}/body" if offered.is_body else f"attachments/{key}"
        with to.open("wb") as file:
            await self._call("GET", route, file.write, largest, {})

    async def _ask(self, shape: type[S], method: str, route: str, **request: Any) -> S:
        answer = bytearray()
        await self._call(method, route, answer.extend, LARGEST_ANSWER, request)
        try:
            return shape.model_validate_json(answer)
        except ValidationError:
            raise Away(f"{self._url} does not answer as a mail hub does.") from None

    async def _call(
        self, method: str, route: str, take: Callable[[bytes], object], largest: int, request: Mapping[str, Any]
    ) -> None:
        """A hub that has forgotten us answers 401, and takes the same address and secret again."""
        require_no_transaction("A hub")
        for may_register in (route != "register", False):
            try:
                async with (
                    asyncio.timeout(CALL_SECONDS),
                    self._http.stream(method, f"api/{route}", **request) as answer,
                ):
                    if answer.is_success:
                        return await _pass_on(answer.aiter_raw(), take, largest)
                    status, reason = answer.status_code, _reason(await anext(answer.aiter_raw(), b""))
            except (httpx.HTTPError, TimeoutError) as error:
                raise Away(f"The hub at {self._url} cannot be reached ({str(error) or 'no answer'}).") from None
            if not (status == 401 and may_register):
                break
            await self.register()
        said = f"The hub at {self._url} answered {status}{reason}."
        raise Away(said) if status in PASSING or status >= 500 else Rejected(status, said)


@cache
def _tls() -> ssl.SSLContext:
    """Loading the certificates would hold up the loop at every poll."""
    return httpx.create_ssl_context()


async def _pass_on(chunks: AsyncIterator[bytes], take: Callable[[bytes], object], largest: int) -> None:
    size = 0
    async for chunk in chunks:
        if (size := size + len(chunk)) > largest:
            raise Rejected(413, f"It is over {largest // 10**6} MB.")
        take(chunk)


def _reason(answer: bytes) -> str:
    try:
        return f" ({one_line(str(json.loads(answer[:1000])['detail']), 200)})"
    except (ValueError, LookupError, TypeError, RecursionError):
        return ""
