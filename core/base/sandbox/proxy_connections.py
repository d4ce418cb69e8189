"""The proxy's own connections: to a host, directly or through the user's proxy, and the pouring between two."""

import asyncio
import base64
import ipaddress
import socket
import ssl
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import dataclass
from typing import Literal
from urllib.parse import SplitResult, unquote, urlsplit

from core.base.system.network import is_loopback

CONNECT_SECONDS = 30

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]
Dial = Callable[[], Awaitable[Streams]]
Listener = Callable[[bytes], None]
Nearest = Literal["machine", "network", "public"]
"""How near a host's address may be: this machine, a private network, or only the public one."""


class Barred(Exception):
    """The host may not be reached. The message says why."""


@dataclass(frozen=True)
class Route:
    name: str
    port: int
    nearest: Nearest

    @property
    def where(self) -> str:
        return f"[{self.name}]:{self.port}" if ":" in self.name else f"{self.name}:{self.port}"

    async def tunnel(self) -> Streams:
        """A connection on which the host itself speaks."""
        if not (proxy := _users_proxy("https", self.where)):
            return await self.direct()
        reader, writer = await self._to_proxy(proxy)
        writer.write(head(f"CONNECT {self.where} HTTP/1.1", f"Host: {self.where}", *_login(proxy)))
        answer = (await reader.readuntil(b"\r\n\r\n")).decode("latin-1").partition("\r\n")[0]
        if " 200" not in answer:
            writer.close()
            raise OSError(f"your proxy answered {answer[:80]}")
        return reader, writer

    async def for_http(self) -> tuple[Streams, str, list[str]]:
        """A connection for plain requests, what goes before their paths, and the headers that they need."""
        where = self.where.removesuffix(":80")
        if proxy := _users_proxy("http", where):
            return await self._to_proxy(proxy), f"http://{where}", [f"Host: {where}", *_login(proxy)]
        return await self.direct(), "", [f"Host: {where}"]

    async def direct(self) -> Streams:
        """Whoever owns an allowed name can point it anywhere, so we connect to the very address that we checked."""
        failure = OSError("it has no address")
        for address in await self.addresses():
            try:
                async with asyncio.timeout(CONNECT_SECONDS / 3):
                    return await asyncio.open_connection(address, self.port)
            except OSError as error:
                failure = error
        raise failure

    async def addresses(self) -> list[str]:
        """Raises `Barred` if any is too near."""
        found = await asyncio.get_running_loop().getaddrinfo(self.name, self.port, type=socket.SOCK_STREAM)
        addresses = list(dict.fromkeys(str(each[4][0]) for each in found))
        for address in map(ipaddress.ip_address, addresses):
            address = getattr(address, "ipv4_mapped", None) or address
            is_ours = address.is_loopback or address.is_unspecified
            if address.is_link_local or (is_ours and self.nearest != "machine"):
                raise Barred(f"{self.name} leads to this machine or its own link.")
            if self.nearest == "public" and not address.is_global:
                raise Barred(f"{self.name} leads to a private network.")
        return addresses

    async def _to_proxy(self, proxy: SplitResult) -> Streams:
        if self.nearest == "public":
            with suppress(OSError):  # behind a proxy, public names often have no address here
                await self.addresses()
        return await asyncio.open_connection(proxy.hostname, proxy.port or 80)


@asynccontextmanager
async def streams_of(client: socket.socket, tls: ssl.SSLContext | None = None) -> AsyncIterator[Streams]:
    """The caller still closes `client`. What was written is delivered before the block is left."""
    loop, reader = asyncio.get_running_loop(), asyncio.StreamReader()
    if client.family != socket.AF_UNIX:  # or each small write waits 40 ms for the last to be acknowledged
        client.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    transport, protocol = await loop.connect_accepted_socket(
        lambda: asyncio.StreamReaderProtocol(reader), client.dup(), ssl=tls
    )
    writer = asyncio.StreamWriter(transport, protocol, reader, loop)
    try:
        yield reader, writer
        _close(writer)
        with suppress(OSError):
            await writer.wait_closed()
    except BaseException:
        transport.abort()
        raise


async def join(near: Streams, far: Streams, overhear: Listener | None = None) -> None:
    """Until the far end has no more to say. `overhear` gets what the near end sends."""
    with closing(far[1]):
        sending = asyncio.create_task(pour(near[0], far[1], overhear))
        try:
            await pour(far[0], near[1])
        finally:
            sending.cancel()


async def pour(reader: asyncio.StreamReader, writer: asyncio.StreamWriter, overhear: Listener | None = None) -> None:
    with suppress(OSError, RuntimeError):  # uvloop's word for a closed connection is RuntimeError
        while data := await reader.read(2**18):
            if overhear:
                overhear(data)
            writer.write(data)
            await writer.drain()
        if writer.can_write_eof():
            writer.write_eof()
        else:
            _close(writer)


def _close(writer: asyncio.StreamWriter) -> None:
    """Closed twice, a TLS transport can no longer be aborted."""
    if not writer.is_closing():
        writer.close()


async def readable(connection: socket.socket) -> None:
    loop, arrived = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(connection, arrived.set)
    try:
        await arrived.wait()
    finally:
        loop.remove_reader(connection)


def head(*lines: str) -> bytes:
    return "\r\n".join([*lines, "", ""]).encode("latin-1")


def answer(status: str, text: str) -> bytes:
    body = f"pocketcrew: {text}\n".encode()
    return head(f"HTTP/1.1 {status}", f"Content-Length: {len(body)}", "Connection: close") + body


def _users_proxy(scheme: str, where: str) -> SplitResult | None:
    import urllib.request

    proxies = urllib.request.getproxies_environment()
    address = proxies.get(scheme) or proxies.get("all") or ""
    if not address or is_loopback(f"//{where}") or urllib.request.proxy_bypass(where):
        return None
    proxy = urlsplit(address if "://" in address else f"http://{address}")
    return proxy if proxy.scheme == "http" else None


def _login(proxy: SplitResult) -> list[str]:
    secret = base64.b64encode(unquote(f"{proxy.username}:{proxy.password or ''}").encode()).decode()
    return [f"Proxy-Authorization: Basic {secret}"] if proxy.username else []
