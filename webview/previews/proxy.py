"""The previews' server. It passes on requests and WebSockets whole, so an app has the root of its origin."""

import asyncio
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import aiohttp
from aiohttp import web
from yarl import URL

from webview.previews import headers
from webview.previews.tickets import ENTRANCE, Door, Pass

COOKIE = "pocketcrew_preview"
NOT_OPEN = "This preview has stopped, or is not open to you. Press Preview on its card."
LARGEST_MESSAGE = 16 * 2**20

Socket = web.WebSocketResponse | aiohttp.ClientWebSocketResponse[Any]


@asynccontextmanager
async def serving(door: Door, host: str, port: int) -> AsyncIterator[int]:
    server = web.Server(partial(_answer, door), access_log=None, auto_decompress=False, handler_cancellation=True)
    with socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET) as listener:
        await (runner := web.ServerRunner(server, shutdown_timeout=0.1)).setup()
        try:
            await web.SockSite(runner, listener).start()
            yield listener.getsockname()[1]
        finally:
            await runner.cleanup()


async def _answer(door: Door, request: web.BaseRequest) -> web.StreamResponse:
    if request.path == ENTRANCE:
        return _enter(door, request)
    given = await door.admit(request.cookies.get(COOKIE, ""))
    if given is None:
        return _refusal(401, NOT_OPEN)
    if request.host.lower().partition(":")[0] != urlsplit(given.origin).hostname:
        return _refusal(421, f"This preview is at {given.origin}. A proxy in front has to pass the Host header on.")
    if request.headers.get("Origin", given.origin) != given.origin and not _is_a_form_of_its_own(request):
        return _refusal(403, "That request came from another site.")
    if "Service-Worker" in request.headers and not given.has_own_origin:
        return _refusal(403, "A service worker would outlive this preview, and take over the next.")
    preview = given.preview
    async with aiohttp.ClientSession(
        connector=aiohttp.UnixConnector(preview.socket) if preview.socket else None,
        cookie_jar=aiohttp.DummyCookieJar(),
        auto_decompress=False,
        timeout=aiohttp.ClientTimeout(),
        skip_auto_headers=("Accept", "Accept-Encoding", "Content-Type", "User-Agent"),
    ) as session:
        address = URL(f"http://localhost:{preview.port}{request.rel_url.raw_path_qs}", encoded=True)
        sent = headers.inward(request.headers.items(), given.origin, preview.port)
        relay = _relay_socket if request.headers.get("Upgrade", "").lower() == "websocket" else _relay
        try:
            return await relay(request, session, address, sent, given)
        except aiohttp.ClientError:
            return _refusal(502, "The previewed app did not answer. Reload to try again.")


def _enter(door: Door, request: web.BaseRequest) -> web.Response:
    if (redeemed := door.redeem(request.query.get("ticket", ""))) is None:
        return _refusal(401, NOT_OPEN)
    secret, given = redeemed
    response = web.Response(status=303, headers={"Location": "/", "Cache-Control": "no-store"})
    response.set_cookie(COOKIE, secret, httponly=True, samesite="Lax", secure=given.origin.startswith("https:"))
    return response


def _is_a_form_of_its_own(request: web.BaseRequest) -> bool:
    """An app that sends no referrer makes the browser say that its origin is null."""
    return request.headers.get("Sec-Fetch-Site") == "same-origin"


async def _relay(
    request: web.BaseRequest, session: aiohttp.ClientSession, address: URL, sent: headers.Headers, given: Pass
) -> web.StreamResponse:
    body = request.content if request.body_exists else None
    async with session.request(request.method, address, headers=sent, data=body, allow_redirects=False) as answer:
        passed = headers.outward(answer.headers.items(), given.origin, given.preview.port)
        response = web.StreamResponse(status=answer.status, headers=passed)
        if not given.has_own_origin:  # the next preview has other files at these addresses
            response.headers["Cache-Control"] = "no-store"
        await response.prepare(request)
        try:
            async for chunk in answer.content.iter_any():
                await response.write(chunk)
        except (aiohttp.ClientError, ConnectionError):
            if request.transport:
                request.transport.abort()
        return response


async def _relay_socket(
    request: web.BaseRequest, session: aiohttp.ClientSession, address: URL, sent: headers.Headers, _: Pass
) -> web.StreamResponse:
    wanted = request.headers.get("Sec-WebSocket-Protocol", "").replace(",", " ").split()
    async with session.ws_connect(address, headers=sent, protocols=wanted, max_msg_size=LARGEST_MESSAGE) as inner:
        outer = web.WebSocketResponse(protocols=[*filter(None, [inner.protocol])], max_msg_size=LARGEST_MESSAGE)
        await outer.prepare(request)
        await asyncio.gather(_carry(inner, outer), _carry(outer, inner))
        return outer


async def _carry(source: Socket, sink: Socket) -> None:
    with suppress(ConnectionError):
        async for message in source:
            if message.type == aiohttp.WSMsgType.TEXT:
                await sink.send_str(message.data)
            elif message.type == aiohttp.WSMsgType.BINARY:
                await sink.send_bytes(message.data)
    await sink.close()


def _refusal(status: int, text: str) -> web.Response:
    return web.Response(status=status, text=text, headers={"Cache-Control": "no-store"})
