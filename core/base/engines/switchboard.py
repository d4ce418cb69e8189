"""Connects an outside engine's MCP requests to the turn that started it."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager

from core.base.engines.protocol import Brief


class Switchboard:
    def __init__(self, url: str) -> None:
        self.url = url
        self._briefs: dict[str, Brief] = {}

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
