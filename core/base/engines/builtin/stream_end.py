"""Why a streamed response ended, in our terms."""

import re
from collections.abc import AsyncIterator
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass

import httpx2
from pydantic_ai.messages import ModelResponse

from core.base.engines.common import cut_answers
from core.base.engines.common.protocol import Cut
from core.base.engines.providers import model_server

_LAST_EVENT = re.compile(rb"\n(data: ?\[DONE\]|event: ?(response\.completed|message_stop))")


@dataclass
class Ending:
    was_sent: bool = False
    """Whether the stream had its closing event, which the libraries read and do not pass on."""


_watched: ContextVar[Ending] = ContextVar("ending")


def watch_next() -> Ending:
    """Of this task's next request through a client that has `on_response` for a hook."""
    _watched.set(ending := Ending())
    return ending


async def on_response(response: httpx2.Response) -> None:
    """An error in place of a stream is given the status that it should have had, so that the libraries raise it."""
    if response.is_success and "json" in response.headers.get("content-type", ""):
        await response.aread()
        with suppress(ValueError):
            body = response.json()
            if model_server.is_error(body):
                response.status_code = model_server.status_of(body)
    elif isinstance(response.stream, httpx2.AsyncByteStream):
        response.stream = _Watched(response.stream, _watched.get())


def settle(response: ModelResponse, ending: Ending) -> None:
    """Some servers never give a reason. With the closing event that is no fault, and without it, it is."""
    details = response.provider_details or {}
    if not (details.get("finish_reason") or details.get("refusal") or ending.was_sent):
        response.finish_reason = "error"


def cut_of(response: ModelResponse) -> Cut | None:
    own_word = (response.provider_details or {}).get("finish_reason")
    return cut_answers.named_by(response.finish_reason) or cut_answers.named_by(own_word)


class _Watched(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, ending: Ending) -> None:
        self._stream, self._ending = stream, ending

    async def __aiter__(self) -> AsyncIterator[bytes]:
        tail = b"\n"
        async for chunk in self._stream:
            self._ending.was_sent |= bool(_LAST_EVENT.search(tail + chunk))
            tail = (tail + chunk)[-40:]
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
