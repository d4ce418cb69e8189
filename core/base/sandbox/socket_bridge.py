"""Joins a sandbox that has a network of its own to what it may reach, and to what may reach it.

A socket stays in the network in which it was made. So a few lines of Python run in there beside the command, and hand
out a fresh socket whenever we ask. We listen or connect on it; as the namespace's owner, on the low ports too.
"""

import asyncio
import fcntl
import os
import shlex
import socket
import struct
import sys
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from core.base.sandbox import hosts, name_server, proxy_connections
from core.base.sandbox.proxy import Handler, Proxy, pass_on
from core.base.sandbox.proxy_connections import Dial, Streams
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal

PORT = 31287
LOOPBACKS = ("127.0.0.1", "::1")
NAME_SERVER = "127.0.0.1"
USUAL_PORTS = (22, 80, 443)
MOST_NAMES = 100
FOLLOW_SECONDS = 0.1
# Bare `_socket`, since importing `socket` would double what this adds to each command.
_HAND_OUT = """
import _socket as s, sys, posix
line = s.socket(fileno={fd})
while kind := line.recv(1):
    if kind in b'!?':
        if posix.fork(): sys.exit(kind == b'?')
        continue
    try:
        door = s.socket(s.AF_INET6 if kind == b'6' else s.AF_INET, s.SOCK_DGRAM if kind == b'u' else s.SOCK_STREAM)
        line.sendmsg([b'.'], [(s.SOL_SOCKET, s.SCM_RIGHTS, door.fileno().to_bytes(4, sys.byteorder))])
        door.close()
    except OSError: line.send(b'.')
"""
_SET_ADDRESS = 0x8916  # SIOCSIFADDR
_START_WITH_NAMES, _START_WITHOUT, _TCP4, _TCP6, _UDP = b"!", b"?", b"4", b"6", b"u"
# Through a proxy Yarn makes a new connection for each request, which takes it several times as long.
_YARN_BY_NAME = 'unset YARN_HTTPS_PROXY && no_proxy="$no_proxy,registry.yarnpkg.com" && NO_PROXY="$no_proxy"'


@dataclass(frozen=True)
class Ports:
    """Of the loopback, each with the same number on both sides."""

    reached: tuple[int, ...] = ()
    """The machine's, which the command may connect to."""
    own: tuple[int, ...] = ()
    """Those that it may listen on, where the sandbox shares the machine's loopback."""
    published: tuple[int, ...] = ()
    """The command's, which the machine's 127.0.0.1 leads to while it runs. With nothing listening on the inside, a
    connection is accepted and closed at once."""
    socket: str = ""
    """A path at which the one published port is, in place of the machine's 127.0.0.1."""
    of_others: Callable[[], Mapping[int, Dial]] | None = None
    """Gives those that other commands listen on just now, which this one may connect to."""


@dataclass(frozen=True)
class SocketBridge:
    port: int = 0
    """Where the command finds the proxy; 0 if it has none."""
    prelude: str = ""
    """Shell to run before the command."""
    descriptors: tuple[int, ...] = ()
    ports: Ports = Ports()
    stand_ins: Mapping[str, Path] = field(default_factory=dict)
    """Files to show in place of the system's."""
    env: Mapping[str, str] = field(default_factory=dict)
    doors: "Doors | None" = None


@asynccontextmanager
async def opened(proxy: Proxy, ports: Ports, given: Path) -> AsyncIterator[SocketBridge]:
    async with AsyncExitStack() as stack:
        ours, theirs = map(stack.enter_context, socket.socketpair())
        doors = Doors(ours, proxy)
        for port in ports.published:
            listener = stack.enter_context(_listen(port, ports.socket))
            await stack.enter_async_context(proxy.serving(listener, partial(pass_on, partial(doors.dial, port))))
        (resolver := given / "resolv.conf").write_text(f"nameserver {NAME_SERVER}\n")
        opening = shlex.join([os.path.realpath(sys.executable), "-ISc", _HAND_OUT.format(fd=theirs.fileno())])
        prelude = f"{opening} </dev/null >/dev/null 2>&1 && {_YARN_BY_NAME}; "
        serving = asyncio.create_task(doors.serve(ports))
        try:
            yield SocketBridge(PORT, prelude, (theirs.fileno(),), ports, {"/etc/resolv.conf": resolver}, doors=doors)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
            await doors.close()


class Doors:
    """The addresses inside the sandbox at which we listen."""

    def __init__(self, line: socket.socket, proxy: Proxy) -> None:
        self._line, self._proxy = line, proxy
        self._lock, self._is_open, self._stack = asyncio.Lock(), asyncio.Event(), AsyncExitStack()
        self._addresses: dict[str, str] = {}
        self._followed: dict[int, AsyncExitStack] = {}
        self._served_by_others: Mapping[int, Dial] = {}
        self.inodes: set[int] = set()
        """Of our own sockets in there."""
        line.setblocking(False)

    async def serve(self, ports: Ports) -> None:
        async with self._stack:
            await self._open(LOOPBACKS[0], PORT, None)
            for port in ports.reached:
                await self._open_on_loopback(port, partial(self._proxy.to_service, partial(_to_machine, port)))
            # Tools go to a mirror on this machine directly, since they take it for their own loopback.
            for mirror in self._proxy.allow_list.downloads:
                if is_loopback(f"//{mirror}"):
                    name, own_port = hosts.name_and_port(mirror)
                    for port in [own_port] if own_port else [80, 443]:
                        await self._open_on_loopback(port, partial(self._proxy.stand_in_for, name, port))
            if ports.of_others:
                self._stack.push_async_callback(self._follow, {})
                await self._follow(ports.of_others())
            asked_at = await self._bound(_UDP, NAME_SERVER, 53, self._stack)
            if asked_at:
                _look_online(asked_at)
            self._line.send(_START_WITH_NAMES if asked_at else _START_WITHOUT)
            self._is_open.set()
            async with asyncio.TaskGroup() as tasks:
                if asked_at:
                    tasks.create_task(name_server.serve(asked_at, self._address_of))
                while ports.of_others:
                    await asyncio.sleep(FOLLOW_SECONDS)
                    await self._follow(ports.of_others())
                await asyncio.get_running_loop().create_future()

    async def close(self) -> None:
        """Another command may still be waiting for a socket."""
        self._is_open.set()
        with suppress(OSError):
            self._line.shutdown(socket.SHUT_RDWR)
        async with self._lock:
            return

    async def dial(self, port: int) -> Streams:
        await self._is_open.wait()
        for address, kind in zip(LOOPBACKS, (_TCP4, _TCP6), strict=True):
            # Shielded, or the socket that was asked for would go to the next who asks.
            if inner := await asyncio.shield(self._fresh(kind)):
                with suppress(OSError):
                    await asyncio.get_running_loop().sock_connect(inner, (address, port))
                    return await asyncio.open_connection(sock=inner)
                inner.close()
        raise ConnectionRefusedError

    async def _address_of(self, asked: str) -> str:
        """A program that knows no proxy, such as ssh or a database's client, finds the proxy there."""
        name, allow_list = hosts.named(asked, None), self._proxy.allow_list
        if name == socket.gethostname().lower() or is_loopback(f"//{name}"):
            return LOOPBACKS[0]
        if name not in self._addresses:
            own_ports = allow_list.ports_of(name)
            is_a_host = ("." in name and not name.endswith((".invalid", ".arpa"))) or own_ports
            if not (is_a_host or allow_list.access_to(name) != "none") or len(self._addresses) >= MOST_NAMES:
                return ""
            self._addresses[name] = address = f"127.0.2.{len(self._addresses) + 1}"
            for port in {*USUAL_PORTS, *own_ports}:
                await self._open(address, port, partial(self._proxy.stand_in_for, name, port))
        return self._addresses[name]

    async def _follow(self, served: Mapping[int, Dial]) -> None:
        self._served_by_others = served
        for port in self._followed.keys() - served.keys():
            await self._followed.pop(port).aclose()
        for port in served.keys() - self._followed.keys():
            self._followed[port] = stack = AsyncExitStack()
            await self._open_on_loopback(port, partial(pass_on, partial(self._to_other, port)), stack)

    async def _to_other(self, port: int) -> Streams:
        if port not in self._served_by_others:
            raise ConnectionRefusedError
        return await self._served_by_others[port]()

    async def _open_on_loopback(self, port: int, handler: Handler, stack: AsyncExitStack | None = None) -> None:
        for address in LOOPBACKS:
            await self._open(address, port, handler, stack)

    async def _open(
        self, address: str, port: int, handler: Handler | None, stack: AsyncExitStack | None = None
    ) -> None:
        """Until `stack` is closed, or else the command has ended."""
        stack = stack or self._stack
        if listener := await self._bound(_TCP6 if ":" in address else _TCP4, address, port, stack):
            with suppress(OSError):
                listener.listen(512)
                await stack.enter_async_context(self._proxy.serving(listener, handler))

    async def _bound(self, kind: bytes, address: str, port: int, stack: AsyncExitStack) -> socket.socket | None:
        if inner := await self._fresh(kind):
            stack.enter_context(inner)
            self.inodes.add(os.fstat(inner.fileno()).st_ino)
            with suppress(OSError):
                # So that a port can be opened again at once, for a server that was restarted.
                inner.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, kind != _UDP)
                inner.bind((address, port))
                return inner
        return None

    async def _fresh(self, kind: bytes) -> socket.socket | None:
        async with self._lock:
            try:
                self._line.send(kind)
            except OSError:
                return None
            await proxy_connections.readable(self._line)
            for descriptor in socket.recv_fds(self._line, 1, 1)[1]:
                os.set_inheritable(descriptor, False)
                inner = socket.socket(fileno=descriptor)
                inner.setblocking(False)
                return inner
        return None


def _look_online(inner: socket.socket) -> None:
    """Give the loopback a second address. With only its usual one, Yarn says that the machine is offline."""
    request = struct.pack("16sHH4s16x", b"lo:1", socket.AF_INET, 0, socket.inet_aton("127.0.2.254"))
    with suppress(OSError):
        fcntl.ioctl(inner, _SET_ADDRESS, request)


def _listen(port: int, path: str) -> socket.socket:
    if path:
        return socket.create_server(path, family=socket.AF_UNIX)
    try:
        return socket.create_server((LOOPBACKS[0], port))
    except OSError:
        raise Refusal(f"Another program is using port {port}.") from None


async def _to_machine(port: int) -> Streams:
    try:
        return await asyncio.open_connection(LOOPBACKS[0], port)
    except OSError:
        return await asyncio.open_connection(LOOPBACKS[1], port)
