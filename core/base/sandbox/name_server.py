"""DNS inside the sandbox. No question leaves it: each name is given an address at which the proxy stands in."""

import socket
import struct
from collections.abc import Awaitable, Callable
from contextlib import suppress

from core.base.sandbox import proxy_connections

_HEADER = struct.Struct("!2sHHHHH")
_ANSWER, _NO_SUCH_NAME = 0x8180, 0x8183
_TYPE_A = b"\0\1"
# A pointer to the question's name, type A, class IN, an hour to live, and four bytes of address.
_RECORD = b"\xc0\x0c" + struct.pack("!HHIH", 1, 1, 3600, 4)


async def serve(listener: socket.socket, address_of: Callable[[str], Awaitable[str]]) -> None:
    """`address_of` gives "" for a name that is to have none."""
    listener.setblocking(False)
    while True:
        await proxy_connections.readable(listener)
        with suppress(OSError, ValueError, IndexError):
            query, asker = listener.recvfrom(1024)
            name, question = _question_of(query)
            listener.sendto(_reply(query, question, await address_of(name)), asker)


def _question_of(query: bytes) -> tuple[str, bytes]:
    labels, at = [], _HEADER.size
    while length := query[at]:
        labels.append(query[at + 1 : at + 1 + length].decode("ascii"))
        at += 1 + length
    return ".".join(labels), query[_HEADER.size : at + 5]


def _reply(query: bytes, question: bytes, address: str) -> bytes:
    records = [_RECORD + socket.inet_aton(address)] if address and question[-4:-2] == _TYPE_A else []
    header = _HEADER.pack(query[:2], _ANSWER if address else _NO_SUCH_NAME, 1, len(records), 0, 0)
    return b"".join([header, question, *records])
