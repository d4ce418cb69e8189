"""A form that is sent again, because its answer was lost on the way, gets that answer and does nothing twice."""

import asyncio
from copy import deepcopy
from dataclasses import dataclass, field

from litestar.datastructures import Headers
from litestar.types import ASGIApp, Message, Receive, Scope, Send

from core.team.workspace import web_keys
from webview.access.guard import SESSION_HEADER

HEADER = "Idempotency-Key"
LONGEST_KEY = 100
MOST_KEPT = 200


@dataclass
class Attempt:
    answer: list[Message] = field(default_factory=list)
    """Empty until it has succeeded."""
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


def attempt_in(headers: Headers) -> str:
    return headers.get(HEADER, "")[:LONGEST_KEY]


def answer_once(app: ASGIApp) -> ASGIApp:
    """For browsers' sessions. The answers are kept in memory, so a restart forgets them."""

    async def serve(scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers.from_scope(scope)
        name = attempt_in(headers) if scope.get("method") != "GET" else ""
        session = await web_keys.find(headers.get(SESSION_HEADER, ""), "session") if name else None
        if session is None:
            await app(scope, receive, send)
            return
        attempts: dict[object, Attempt] = scope["litestar_app"].state.attempts
        attempt = attempts.setdefault((session.id, scope["path"], name), Attempt())
        if len(attempts) > MOST_KEPT:
            del attempts[next(iter(attempts))]
        async with attempt.lock:
            answer = attempt.answer or await _answer_of(app, scope, receive)
            if answer[0].get("status") == 200:
                attempt.answer = answer
        for message in deepcopy(answer):
            await send(message)

    return serve


async def _answer_of(app: ASGIApp, scope: Scope, receive: Receive) -> list[Message]:
    messages: list[Message] = []

    async def keep(message: Message) -> None:
        messages.append(message)

    await app(scope, receive, keep)
    return messages
