"""Tells a request that only reads from one that could publish, for the hosts that are allowed for downloads alone."""

import asyncio
import json
import re
import zlib
from collections.abc import AsyncIterator
from dataclasses import dataclass
from urllib.parse import unquote

import h11

from core.base.sandbox.download_hosts import ONLY_UNDER

LARGEST_BODY = 8 * 2**20
"""Of a request that reads: git's list of what it has, or npm's of what it has installed."""
LONGEST_ADDRESS = 8000

# With these, a GET would be taken for another method, or turn into a tunnel.
_DROPPED = re.compile(
    rb"host|connection|keep-alive|proxy-.*|upgrade|te|trailer|expect|transfer-encoding|content-length"
    rb"|x.(http.)?method(.override)?|x.(original|rewrite).url|x.forwarded.*|forwarded"
)
_PLAIN_PATH = re.compile(r"(/[\w@~+-][\w@~+.-]*|/\.[\w-][\w.-]*)+", re.ASCII)
_AUDIT = re.compile(r".*/-/npm/v1/security/(advisories/bulk|audits(/quick)?)")
_GIT_ASKS = re.compile(
    rb"(want|want-ref|have|done|shallow|deepen[\w-]*|filter|thin-pack|no-progress|include-tag|ofs-delta|peel|symrefs"
    rb"|unborn|ref-prefix|sideband-all|packfile-uris|wait-for-done|command=(fetch|ls-refs|bundle-uri)"
    rb"|(agent|object-format|session-id|promisor-remote)=\S*)( [ -~\x80-\xff]*)?\n?"
)


@dataclass(frozen=True)
class Request:
    method: str
    path: str
    """With its query."""
    version: str
    headers: list[tuple[bytes, bytes]]
    body: bytes | None
    """None if it was too large to be read."""

    @property
    def is_last(self) -> bool:
        return self.version == "1.0" or dict(self.headers).get(b"connection", b"").lower() == b"close"

    def written(self, target: str, *headers: str) -> bytes:
        """Made afresh from what was checked, so that the host cannot read it differently than we did."""
        lines = [f"{self.method} {target} HTTP/{self.version}".encode(), *(header.encode() for header in headers)]
        lines += [b"%s: %s" % (name, value) for name, value in self.headers if not _DROPPED.fullmatch(name)]
        if self.body:
            lines.append(b"Content-Length: %d" % len(self.body))
        return b"\r\n".join([*lines, b"", self.body or b""])


async def requests_from(reader: asyncio.StreamReader, received: bytes = b"") -> AsyncIterator[Request]:
    """Until the connection closes. Raises `ValueError` for what is not HTTP."""
    while True:
        parser = h11.Connection(h11.SERVER)
        if received:
            parser.receive_data(received)
        try:
            head = await _next_event(parser, reader)
            if not isinstance(head, h11.Request):
                return
            body = None if parser.they_are_waiting_for_100_continue else await _body(parser, reader)
        except h11.RemoteProtocolError as error:
            raise ValueError(error) from None
        path = re.sub(r"^https?://[^/?]*/?", "/", head.target.decode())
        yield Request(head.method.decode(), path, head.http_version.decode(), list(head.headers), body)
        received = parser.trailing_data[0]


def only_reads(request: Request) -> bool:
    path, _, query = request.path.partition("?")
    if request.body is None or len(request.path) > LONGEST_ADDRESS or not path.startswith("/"):
        return False
    if request.method in ("GET", "HEAD"):
        return not request.body and not re.search(r"(^|[&;])_method=", unquote(query))
    if request.method != "POST" or query or not _PLAIN_PATH.fullmatch(path):
        return False
    headers = dict(request.headers)
    try:
        body = _unpacked(request.body) if headers.get(b"content-encoding") else request.body
        if path.endswith("/git-upload-pack"):
            return _is_git_fetch(body)
        if b"json" not in headers.get(b"content-type", b"") or not isinstance(asked := json.loads(body), dict):
            return False
    except (ValueError, zlib.error, RecursionError):
        return False
    is_lfs_download = path.endswith("/info/lfs/objects/batch") and asked.get("operation") == "download"
    return is_lfs_download or bool(_AUDIT.fullmatch(path))


def is_in_bounds(host: str, request: Request) -> bool:
    """Of a host that strangers share, only the well-known folders may be read."""
    path = unquote(request.path.partition("?")[0])
    return host not in ONLY_UNDER or (path.startswith(ONLY_UNDER[host]) and ".." not in path)


async def _next_event(parser: h11.Connection, reader: asyncio.StreamReader) -> object:
    while (event := parser.next_event()) is h11.NEED_DATA:
        parser.receive_data(await reader.read(65536))
    return event


async def _body(parser: h11.Connection, reader: asyncio.StreamReader) -> bytes | None:
    """One that is too large is still read to its end, or its sender would see a broken pipe and not our answer."""
    body = bytearray()
    while isinstance(event := await _next_event(parser, reader), h11.Data):
        if len(body) <= LARGEST_BODY:
            body += event.data
    return bytes(body) if len(body) <= LARGEST_BODY else None


def _unpacked(body: bytes) -> bytes:
    unpacker = zlib.decompressobj(wbits=31)
    plain = unpacker.decompress(body, LARGEST_BODY)
    if not unpacker.eof or unpacker.unused_data:
        raise ValueError("It is too large, or has more after its end.")
    return plain


def _is_git_fetch(body: bytes) -> bool:
    """Each packet starts with its length in four hex digits. Lengths below 4 are separators."""
    at = 0
    while at < len(body):
        length = int(body[at : at + 4], 16)
        if length > 4 and not _GIT_ASKS.fullmatch(body, at + 4, at + length):
            return False
        at += max(length, 4)
    return True
