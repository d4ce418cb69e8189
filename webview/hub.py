"""The mail hub's routes. They need no sign-in: each call carries its organisation's secret. No page shows the mail."""

import math
import socket
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from litestar import Litestar, MediaType, Request, Response, Router, get, post
from litestar.connection import ASGIConnection
from litestar.datastructures import State
from litestar.di import NamedDependency, Provide
from litestar.params import FromPath, FromQuery
from litestar.response import File
from pydantic import ValidationError

from core.base.hub import registry, relay, uploads, wire
from core.base.hub.registry import HubOrg
from core.base.hub.wire import Acks, Profile, Receipts, Rejected, Sending, Shape
from core.base.store.presence_connection import Presence
from webview import failures

S = TypeVar("S", bound=Shape)
Call = Request[Any, Any, State]
Answer = dict[str, Any]

LARGEST_REQUEST = 4 * 2**20
SWEEP_SECONDS = 3600


@dataclass
class Hub:
    home: Path
    presence: Presence
    swept: float = -math.inf


Ours = NamedDependency[Hub]


def router(path: str, hub: Hub) -> Router:
    async def provide() -> Hub:
        if time.monotonic() - hub.swept > SWEEP_SECONDS:
            hub.swept = time.monotonic()
            await relay.forget_old(hub.home)
        return hub

    return Router(
        path,
        route_handlers=[register, unregister, send, poll, ack, receipts, upload, download, roster, health],
        dependencies={"hub": Provide(provide)},
        guards=[_no_browser],
        exception_handlers={Exception: _failure},
        request_max_body_size=LARGEST_REQUEST,
        include_in_schema=False,
        opt={"as_it_is": True},
    )


def standalone(hub: Hub) -> Litestar:
    return Litestar([router("/", hub)], openapi_config=None, logging_config=None)


@post("/api/register", status_code=200)
async def register(request: Call) -> Answer:
    await registry.register(request.headers.get(wire.AUTH, ""), await _read(request, Profile))
    return {"ok": True, "retention_days": relay.RETENTION_DAYS} | await _roster()


@post("/api/unregister", status_code=200)
async def unregister(request: Call) -> Answer:
    await registry.unregister(callers := await _callers(request))
    return {"unregistered": [org.slug for org in callers]}


@post("/api/send", status_code=200)
async def send(request: Call) -> Answer:
    return await relay.send(await _callers(request), await _read(request, Sending))


@post("/api/poll", status_code=200)
async def poll(request: Call, hub: Ours, wait: FromQuery[float] = 25) -> Answer:
    return await relay.poll(hub.presence, await _callers(request), wait if wait > 0 else 0) | await _roster()


@post("/api/ack", status_code=200)
async def ack(request: Call) -> Answer:
    return {"acked": await relay.acknowledge(await _callers(request), (await _read(request, Acks)).ids or [])}


@post("/api/receipts", status_code=200)
async def receipts(request: Call) -> Answer:
    return {"recorded": await relay.record(await _callers(request), (await _read(request, Receipts)).receipts or [])}


@post("/api/attachments", status_code=200, request_max_body_size=uploads.LARGEST)
async def upload(request: Call, hub: Ours, name: FromQuery[str] = "file") -> Answer:
    file = await uploads.keep(hub.home, (await _callers(request))[0], name, request.stream())
    return {"id": file.key, "bytes": file.size}


@get("/api/attachments/{key:str}")
async def download(request: Call, hub: Ours, key: FromPath[str]) -> File:
    path, name = await uploads.for_reading(hub.home, await _callers(request), key)
    return File(path, filename=name, media_type="application/octet-stream")


@get("/api/roster")
async def roster(request: Call) -> Answer:
    await _callers(request)
    return await _roster()


@get("/healthz")
async def health() -> Answer:
    limits = {"retention_days": relay.RETENTION_DAYS, "max_attachment_bytes": uploads.LARGEST}
    return {"ok": True, "name": socket.gethostname(), **await relay.counts(), **limits}


async def _callers(request: Call) -> list[HubOrg]:
    return await registry.calling(request.headers.get(wire.AUTH, ""))


async def _read(request: Call, shape: type[S]) -> S:
    try:
        return shape.model_validate_json(await request.body())
    except ValidationError as error:
        problem = error.errors()[0]
        raise Rejected(422, f"{'.'.join(map(str, problem['loc'])) or 'the body'}: {problem['msg']}") from None


async def _roster() -> Answer:
    return {"name": socket.gethostname(), "roster": await registry.roster()}


async def _no_browser(connection: ASGIConnection[Any, Any, Any, Any], _: object) -> None:
    """A hub answers to any host name, so a stranger's page could otherwise reach one on loopback."""
    if "origin" in connection.headers:
        raise Rejected(403, "this hub does not serve web pages")


def _failure(request: Call, error: Exception) -> Response[Answer]:
    status, reason = (error.status, str(error)) if isinstance(error, Rejected) else failures.read(error)
    return Response({"detail": reason}, status_code=status, media_type=MediaType.JSON)
