"""What the turns of one process share."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from core.base.engines.catalogue import Engines
from core.base.engines.providers.context_window import Windows
from core.base.engines.providers.login_queue import Logins
from core.base.engines.providers.server_queue import Queues
from core.base.sandbox.machine import Machine
from core.base.store.presence_connection import Presence
from core.control.turns.slots import Slots
from core.team.agents.agents import Agent
from core.work.forge.server import LocalServer


@dataclass(frozen=True)
class TurnServices:
    machine: Machine
    engines: Engines
    presence: Presence
    slots: Slots
    windows: Windows = field(default_factory=Windows)
    queues: Queues = field(default_factory=Queues)
    logins: Logins = field(default_factory=Logins)
    local_server: LocalServer = field(default_factory=LocalServer)

    _workspaces: dict[int, int] = field(default_factory=dict)

    async def workspace_of(self, agent_id: int) -> int:
        """An agent never changes it."""
        if agent_id not in self._workspaces:
            self._workspaces[agent_id] = (await Agent.get(agent_id)).workspace
        return self._workspaces[agent_id]

    @contextmanager
    def released_after(self, agent_id: int) -> Iterator[None]:
        """The agent's slot and its hold on a login are given up when the block ends, if it has them."""
        try:
            yield
        finally:
            self.slots.give_back(agent_id)
            self.logins.end(agent_id)
