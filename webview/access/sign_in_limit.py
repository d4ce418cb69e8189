"""The limit on failed tries to sign in. It never touches a session that is open."""

import time
from collections import deque
from typing import Any

from litestar.connection import ASGIConnection
from litestar.exceptions import TooManyRequestsException

from core.base.system.network import is_loopback

MOST_FAILURES = 10
SECONDS = 60
REMEMBERED = 1000


class Tries:
    def __init__(self) -> None:
        self._failures: deque[tuple[str, float]] = deque(maxlen=REMEMBERED)

    def require_some_left(self, connection: ASGIConnection[Any, Any, Any, Any]) -> None:
        caller, since = _caller(connection), time.monotonic() - SECONDS
        if sum(who == caller and when > since for who, when in self._failures) >= MOST_FAILURES:
            raise TooManyRequestsException(
                "Too many tries to sign in have failed. Wait a minute.", headers={"Retry-After": str(SECONDS)}
            )

    def note_failure(self, connection: ASGIConnection[Any, Any, Any, Any]) -> None:
        self._failures.append((_caller(connection), time.monotonic()))


def _caller(connection: ASGIConnection[Any, Any, Any, Any]) -> str:
    """Behind a proxy on this machine, the last address that it gives is the one that it saw itself."""
    peer = connection.client.host if connection.client else ""
    forwarded = ",".join(connection.headers.getall("x-forwarded-for", [])).rpartition(",")[2].strip()
    return forwarded[:60] if forwarded and is_loopback(f"//[{peer}]" if ":" in peer else f"//{peer}") else peer
