"""A queue for each server that takes only so many requests at a time."""

import asyncio
from collections import defaultdict
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from core.base.system.network import is_loopback


@dataclass(eq=False)
class QueueTicket:
    """One turn's, taken for each request and left after it. With `at_once` 0 nobody waits."""

    at_once: int = 0
    for_person: bool = False
    line: list["QueueTicket"] = field(default_factory=list)
    _called: asyncio.Event = field(default_factory=asyncio.Event)

    async def take(self) -> None:
        if not self.at_once:
            return
        if self not in self.line:
            self.line.append(self)
            self._call_next()
        await self._called.wait()

    def leave(self) -> None:
        if self in self.line:
            self.line.remove(self)
            self._called.clear()
            self._call_next()

    def _call_next(self) -> None:
        """A person's turn goes before the others that wait."""
        for ticket in sorted(self.line, key=lambda ticket: not ticket.for_person):
            if sum(each._called.is_set() for each in self.line) < ticket.at_once:
                ticket._called.set()


class Queues:
    def __init__(self) -> None:
        self._lines: dict[tuple[str | None, int | None], list[QueueTicket]] = defaultdict(list)

    def ticket(self, url: str, at_once: int, *, for_person: bool) -> QueueTicket:
        address = urlsplit(url)
        return QueueTicket(at_once, for_person, self._lines["" if is_loopback(url) else address.hostname, address.port])
