"""The way out of the sandbox: an HTTP proxy that lets through only the hosts of an allow-list."""

import asyncio
import re
import resource
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from functools import partial
from typing import TYPE_CHECKING
from urllib.parse import SplitResult, urlsplit

from core.base.sandbox import hosts, proxy_connections
from core.base.sandbox.hosts import AllowList, Obstacle
from core.base.sandbox.proxy_connections import CONNECT_SECONDS, Barred, Dial, Route, answer, head
from core.base.system.network import is_loopback

if TYPE_CHECKING:
    from core.base.sandbox.download_relay import DownloadRelay

MOST_AT_ONCE = 128
MOST_REFUSED = 20
LONGEST_HEAD = 65536
RETRY_SECONDS = 0.05
OPEN_FILES = 10240
"""The most that macOS takes."""
_NOT_PASSED_ON = ("host", "connection", "keep-alive", "proxy-connection", "proxy-authorization")
_READING_REQUEST = re.compile(rb"(?:GET|HEAD) \S+ HTTP/1")
_BROWSERS_OWN_HOSTS = re.compile(
    r"(accounts|www|mtalk|clients\d*|android\.clients)\.google\.com(:5228)?|.+\.gvt[12]\.com|www\.gstatic\.com"
    r"|(update|clientservices|safebrowsing|content-autofill|[\w-]+-pa)\.googleapis\.com"
)
"""Chromium calls these by itself. They are refused like any other, and nobody is asked about them."""
_FROM_CHROMIUM = re.compile(rb"(?im)^user-agent:.*Chrome/")
_OPENED = head("HTTP/1.1 200 OK")

Handler = Callable[[socket.socket], Awaitable[None]]


class Proxy:
    def __init__(self, allow_list: AllowList, *, for_our_own_reading: bool = False) -> None:
        """With `for_our_own_reading` the client is our code, which only reads, so nothing is looked into."""
        self.allow_list, self._for_our_own_reading = allow_list, for_our_own_reading
        self._refused: dict[str, Obstacle] = {}
        self._downloads: DownloadRelay | None = None
        self._room = asyncio.Semaphore(MOST_AT_ONCE)
        self.wrote_to_a_service = False

    @property
    def refused(self) -> dict[str, Obstacle]:
        """The hosts that were tried in vain."""
        return self._refused | (self._downloads.blocked if self._downloads else {})

    @asynccontextmanager
    async def serving(self, listener: socket.socket, handler: Handler | None = None) -> AsyncIterator[None]:
        """As the proxy, unless `handler` takes each connection."""
        listener.setblocking(False)
        visits: set[asyncio.Task[None]] = set()
        accepting = asyncio.create_task(self._accept(listener, handler or self._proxy, visits))
        try:
            yield
        finally:
            for task in (accepting, *visits):
                task.cancel()
            await asyncio.gather(accepting, *visits, return_exceptions=True)

    @asynccontextmanager
    async def on_loopback(self) -> AsyncIterator[int]:
        """Gives its port."""
        with socket.create_server(("127.0.0.1", 0)) as listener:
            async with self.serving(listener):
                yield listener.getsockname()[1]

    async def stand_in_for(self, name: str, port: int, client: socket.socket) -> None:
        """For a program that knows no proxy, and believes that it has reached the host itself."""
        with suppress(Barred):
            host, route = self._route(name, port)
            if self._looks_into(host):
                await self._relay().serve(client, host, route)
            elif self._is_a_service(host, port):
                await self.to_service(route.direct, client)
            else:
                await pass_on(route.tunnel if port == 443 else route.direct, client)

    async def to_service(self, dial: Dial, client: socket.socket) -> None:
        await _join(client, await dial(), overhear=self._note_writes)

    def _is_a_service(self, host: str, port: int) -> bool:
        """What is reached by HTTPS or SSH is taken for a registry or a git host."""
        return port not in (22, 443) and host not in self.allow_list.downloads

    def _note_writes(self, sent: bytes) -> None:
        if not _READING_REQUEST.match(sent):
            self.wrote_to_a_service = True

    async def _accept(self, listener: socket.socket, handler: Handler, visits: set[asyncio.Task[None]]) -> None:
        async def visit(client: socket.socket) -> None:
            with suppress(OSError, EOFError, asyncio.LimitOverrunError):
                await handler(client)

        def leave(client: socket.socket, task: asyncio.Task[None]) -> None:
            client.close()
            visits.discard(task)
            self._room.release()

        while True:
            await proxy_connections.readable(listener)
            await self._room.acquire()  # meanwhile, connections wait in the listener's queue
            try:
                client = listener.accept()[0]
            except OSError:
                self._room.release()
                await asyncio.sleep(RETRY_SECONDS)
                continue
            client.setblocking(False)
            visits.add(task := asyncio.create_task(visit(client)))
            task.add_done_callback(partial(leave, client))

    async def _proxy(self, client: socket.socket) -> None:
        loop = asyncio.get_running_loop()
        try:
            async with asyncio.timeout(CONNECT_SECONDS):
                received = await _read_head(client)
            method, target, _ = received.partition(b"\r\n")[0].decode("latin-1").split(" ")
            url = urlsplit(f"https://{target}" if method == "CONNECT" else target)
            if not (url.hostname and (method == "CONNECT" or url.scheme == "http")):
                raise ValueError(target)
            port = url.port or (443 if method == "CONNECT" else 80)
            host, route = self._route(url.hostname, port, for_chromium=bool(_FROM_CHROMIUM.search(received)))
            if not self._looks_into(host):
                if self._is_a_service(host, route.port):
                    self._note_writes(received)
                await (
                    _tunnel(client, route, received) if method == "CONNECT" else _forward(client, route, received, url)
                )
            elif method == "CONNECT":
                await loop.sock_sendall(client, _OPENED)
                await self._relay().serve(client, host, route)
            else:
                await self._relay().serve_http(client, host, route, received)
        except Barred as refusal:
            await loop.sock_sendall(client, answer("403 Forbidden", str(refusal)))
        except ValueError:
            await loop.sock_sendall(client, answer("400 Bad Request", "that is not a request to a proxy."))
        except OSError as error:
            await loop.sock_sendall(client, answer("502 Bad Gateway", f"the host cannot be reached ({error})."))

    def _route(self, name: str, port: int, *, for_chromium: bool = False) -> tuple[str, Route]:
        """What goes on is made of the host that was checked, whatever else the request says."""
        host, name = hosts.named(name, port), hosts.named(name, None)
        access = self.allow_list.access_to(host)
        if access == "none":
            if len(self._refused) < MOST_REFUSED and not (for_chromium and _BROWSERS_OWN_HOSTS.fullmatch(host)):
                self._refused[host] = "host"
            raise Barred(f"{host} is not on the allow-list.")
        if access == "public download":
            return host, Route(name.strip("[]"), port, "public")
        may_be_ours = host in self.allow_list.downloads or is_loopback(f"//{name}")
        return host, Route(name.strip("[]"), port, "machine" if may_be_ours else "network")

    def _looks_into(self, host: str) -> bool:
        return self.allow_list.access_to(host) != "full" and not self._for_our_own_reading

    def _relay(self) -> "DownloadRelay":
        from core.base.sandbox.download_relay import DownloadRelay

        self._downloads = self._downloads or DownloadRelay()
        return self._downloads


def allow_enough_open_files() -> None:
    """Each connection of each command takes three of ours, and a service starts with 1,024, or on macOS 256."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < OPEN_FILES:
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard if 0 <= hard < OPEN_FILES else OPEN_FILES, hard))


async def pass_on(dial: Dial, client: socket.socket) -> None:
    far = await dial()
    await _join(client, far)


async def _tunnel(client: socket.socket, route: Route, received: bytes) -> None:
    async with asyncio.timeout(CONNECT_SECONDS):
        far = await route.tunnel()
    far[1].write(received.partition(b"\r\n\r\n")[2])
    await _join(client, far, greeting=_OPENED)


async def _forward(client: socket.socket, route: Route, received: bytes, url: SplitResult) -> None:
    request, _, body = received.partition(b"\r\n\r\n")
    first, *headers = request.decode("latin-1").split("\r\n")
    method, _, version = first.split(" ")
    async with asyncio.timeout(CONNECT_SECONDS):
        far, before, ours = await route.for_http()
    path = (url.path or "/") + (f"?{url.query}" if url.query else "")
    kept = [line for line in headers if line.partition(":")[0].strip().lower() not in _NOT_PASSED_ON]
    far[1].write(head(f"{method} {before}{path} {version}", *ours, "Connection: close", *kept) + body)
    await _join(client, far)


async def _join(
    client: socket.socket,
    far: proxy_connections.Streams,
    greeting: bytes = b"",
    overhear: proxy_connections.Listener | None = None,
) -> None:
    with closing(far[1]):
        async with proxy_connections.streams_of(client) as near:
            near[1].write(greeting)
            await proxy_connections.join(near, far, overhear)


async def _read_head(client: socket.socket) -> bytes:
    """With whatever came along after it."""
    received = b""
    while b"\r\n\r\n" not in received:
        more = await asyncio.get_running_loop().sock_recv(client, LONGEST_HEAD)
        received += more
        if not more or len(received) > 2 * LONGEST_HEAD:
            raise ValueError("The head has no end.")
    return received
