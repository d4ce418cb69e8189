"""Connects an outside engine's MCP requests to the turn that started it."""

import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager

from core.base.engines.protocol import Brief


class Switchboard:
    def __init__(self, url: str) -> None:
        self.url = url
        self._briefs: dict[str, Brief] = {}

    @classmethod
    def at(cls, listener: socket.socket) -> "Switchboard":
        """For the web server that answers on `listener`."""
        host, port = listener.getsockname()[:2]
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
        return cls(f"http://{f'[{host}]' if ':' in host else host}:{port}/mcp")

    @contextmanager
    def connect(self, brief: Brief) -> Iterator[str]:
        """A bearer token that reaches this brief's tools until the block ends."""
        bearer = secrets.token_urlsafe(32)
        self._briefs[bearer] = brief
        try:
            yield bearer
        finally:
            del self._briefs[bearer]

    def find(self, bearer: str) -> Brief | None:
        return self._briefs.get(bearer)
