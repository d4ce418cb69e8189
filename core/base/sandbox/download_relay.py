"""Stands between one command and its download hosts. It looks at each request, and passes on those that only read."""

import asyncio
import socket
import ssl
import time
from contextlib import ExitStack, suppress

from core.base.sandbox import certificates, download_filter, proxy_connections
from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.package_indexes import is_unverified
from core.base.sandbox.proxy_connections import CONNECT_SECONDS, Barred, Route, Streams, answer

_TLS_HANDSHAKE = b"\x16"
_RESERVE_SECONDS = 0.5


class DownloadRelay:
    def __init__(self) -> None:
        self._blocked: dict[str, Obstacle] = {}
        self._asked: dict[str, float] = {}
        """When each host last got a request."""
        self._hung_up: dict[str, float] = {}
        """When a tool left it with no request, which is all that some show of their distrust of our certificate."""
        self._contexts: dict[str, ssl.SSLContext] = {}

    @property
    def blocked(self) -> dict[str, Obstacle]:
        distrusted: dict[str, Obstacle] = dict.fromkeys(self._hung_up, "certificate")
        return distrusted | self._blocked

    async def serve(self, client: socket.socket, host: str, route: Route) -> None:
        """A connection that was meant for the host itself, in HTTP or HTTPS."""
        began = time.monotonic()
        await proxy_connections.readable(client)
        if client.recv(1, socket.MSG_PEEK) != _TLS_HANDSHAKE:
            await self.serve_http(client, host, route)
            return
        if host not in self._contexts:
            self._contexts[host] = certificates.context_posing_as(route.name)
        try:
            async with proxy_connections.streams_of(client, self._contexts[host]) as near:
                await self._answer(near, host, route, is_tls=True)
        except ssl.SSLError:
            self._blocked.setdefault(host, "certificate")
        finally:
            if self._asked.get(host, 0) < began:
                self._hung_up.setdefault(host, time.monotonic())

    async def serve_http(self, client: socket.socket, host: str, route: Route, received: bytes = b"") -> None:
        """`received` is a request that was made to the proxy. It is the only one, as the next may be for any host."""
        async with proxy_connections.streams_of(client) as near:
            await self._answer(near, host, route, received)

    async def _answer(
        self, near: Streams, host: str, route: Route, received: bytes = b"", *, is_tls: bool = False
    ) -> None:
        try:
            await self._relay(near, host, route, received, is_tls=is_tls)
            return
        except Barred as refusal:
            self._blocked.setdefault(host, "host")
            last_words = answer("403 Forbidden", str(refusal))
        except ssl.SSLCertVerificationError as error:
            self._blocked.setdefault(host, "certificate")
            last_words = answer("502 Bad Gateway", f"the certificate of {host}: {error.verify_message}.")
        except ValueError:
            last_words = answer("400 Bad Request", "that is not HTTP/1.")
        except (OSError, EOFError) as error:
            last_words = answer("502 Bad Gateway", f"the host cannot be reached ({error}).")
        with suppress(RuntimeError):  # it may have been closed
            near[1].write(last_words)

    async def _relay(self, near: Streams, host: str, route: Route, received: bytes, *, is_tls: bool) -> None:
        """Answers are poured back unread."""
        far: Streams | None = None
        with ExitStack() as stack:
            async for request in download_filter.requests_from(near[0], received):
                self._note_request(host)
                if not download_filter.only_reads(request):
                    self._blocked[host] = "upload"
                    raise Barred(f"{host} is allowed for downloads only.")
                if not download_filter.is_in_bounds(host, request):
                    self._blocked.setdefault(host, "folder")
                    raise Barred(f"that part of {host} is not on the allow-list.")
                if far is None:
                    async with asyncio.timeout(CONNECT_SECONDS):
                        far, before, headers = await (_over_tls(host, route) if is_tls else route.for_http())
                    stack.callback(far[1].close)
                    answering = asyncio.create_task(proxy_connections.pour(far[0], near[1]))
                    stack.callback(answering.cancel)
                if received or request.is_last:
                    far[1].write(request.written(before + request.path, *headers, "Connection: close"))
                    await answering
                    return
                far[1].write(request.written(before + request.path, *headers))
                await far[1].drain()

    def _note_request(self, host: str) -> None:
        """A connection that was given up just before had only been opened in reserve."""
        self._asked[host] = now = time.monotonic()
        if now - self._hung_up.get(host, 0) < _RESERVE_SECONDS:
            self._hung_up.pop(host, None)


async def _over_tls(host: str, route: Route) -> tuple[Streams, str, list[str]]:
    context = await asyncio.to_thread(lambda: certificates.context_for_hosts(verifies=not is_unverified(host)))
    far = await route.tunnel()
    try:
        await far[1].start_tls(context, server_hostname=route.name)
    except BaseException:
        far[1].close()
        raise
    return far, "", [f"Host: {route.where.removesuffix(':443')}"]
