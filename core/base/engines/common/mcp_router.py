"""Connects an outside engine's MCP requests to the turn that started it."""

import secrets
import socket
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from core.base.engines.common.protocol import ToolCall, ToolResult, ToolSpec


@dataclass(frozen=True)
class Line:
    tools: Sequence[ToolSpec]
    call_tool: Callable[[ToolCall], Awaitable[ToolResult]]


class McpRouter:
    def __init__(self, url: str) -> None:
        self.url = url
        self._lines: dict[str, Line] = {}

    @classmethod
    def at(cls, listener: socket.socket) -> "McpRouter":
        """For the web server that answers on `listener`."""
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return cls(f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp")

    @contextmanager
    def connect(self, line: Line) -> Iterator[str]:
        """A bearer token that reaches this line's tools until the block ends."""
        bearer = secrets.token_urlsafe(32)
        self._lines[bearer] = line
        try:
            yield bearer
        finally:
            del self._lines[bearer]

    def find(self, bearer: str) -> Line | None:
        return self._lines.get(bearer)
