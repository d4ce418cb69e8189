"""Listens at once, and loads the web app when it is first called: someone who only chats never pays for it."""

import asyncio
import errno
import logging
import socket
from collections.abc import Callable
from typing import TYPE_CHECKING

from core.base.engines.common.mcp_router import McpRouter
from core.base.system.imports import load_in_turn
from core.base.system.refusal import Refusal
from webview.site import Site

if TYPE_CHECKING:
    from litestar import Litestar
    from uvicorn import Server

LARGEST_HEAD = 2**20
"""More than all the cookies that a browser keeps for a host, which any other server on it can set."""


def listen(host: str, port: int, *, named: tuple[str, str] = ("POCKETCREW_HOST", "POCKETCREW_PORT")) -> socket.socket:
    """A listening socket. Connections wait in it until `serve` is ready."""
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Refusal(f"Port {port} is in use by another program: set {named[1]} to a free one.") from None
        reason = str(error.strerror).partition(" (while")[0]
        raise Refusal(
            f"Port {port} on {host} cannot be listened on ({reason}): check {named[0]} and {named[1]}."
        ) from None


async def serve(listener: socket.socket, mcp_router: McpRouter, site: Site | None = None) -> None:
    def create() -> "Litestar":
        from webview.app import create_app

        return create_app(mcp_router, site)

    await serve_app(listener, create)


async def serve_app(listener: socket.socket, create: "Callable[[], Litestar]") -> None:
    """Serve until cancelled, then close `listener`."""
    with listener:
        await _first_caller(listener)
        app, server = await asyncio.to_thread(load_in_turn, _load, create)
        async with app.lifespan():
            # Not `Server.serve`, which takes over the process's signals.
            await server.startup([listener])
            try:
                await server.main_loop()
            finally:
                for request in server.server_state.tasks:
                    request.cancel()
                await server.shutdown()


async def _first_caller(listener: socket.socket) -> None:
    loop, is_calling = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(listener, is_calling.set)
    try:
        await is_calling.wait()
    finally:
        loop.remove_reader(listener)


def _is_a_fault(record: logging.LogRecord) -> bool:
    """A request that we cancel as we stop, such as an open page's stream, is none."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


def _load(create: "Callable[[], Litestar]") -> "tuple[Litestar, Server]":
    import uvicorn

    # These tell of every request at INFO, and of every stray client at WARNING.
    for name in ("uvicorn.error", "mcp"):
        logging.getLogger(name).setLevel(logging.ERROR)
    logging.getLogger("uvicorn.error").addFilter(_is_a_fault)
    config = uvicorn.Config(
        app := create(),
        lifespan="off",
        ws="none",
        log_config=None,
        access_log=False,
        proxy_headers=False,
        server_header=False,
        h11_max_incomplete_event_size=LARGEST_HEAD,
        timeout_graceful_shutdown=1,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    return app, server
