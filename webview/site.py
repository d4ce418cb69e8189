"""What the pages need of the running process. This file stays light, since `up` imports it at its start."""

from collections.abc import Callable
from dataclasses import dataclass, field

from core.base.sandbox.machine import Machine
from core.base.store.presence_connection import Presence

NO_BOT = "No chat bot is connected at the moment, and the code is sent to one. `pocketcrew setup` connects it."


@dataclass(frozen=True)
class Site:
    machine: Machine
    presence: Presence
    bots: list[Callable[[str], str]] = field(default_factory=list)
    """For each chat platform that has been opened, what says how to send it a code."""

    def how_to_join(self, code: str) -> str:
        return "\n\n".join(bot(code) for bot in self.bots) or f"{NO_BOT} Then, in a private chat: /start {code}"
