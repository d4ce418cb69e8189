"""The machines that run turns, and what is on each."""

from dataclasses import dataclass

from core.base.store.presence_connection import is_up
from core.base.system.text_lists import some_of
from core.team.agents import agents, workers
from core.team.agents.workers import Worker
from core.team.turns import leases
from core.team.workspace import quiet_hours
from core.team.workspace.people import Person

MOST_NAMED = 8
HOW_TO_ADD_ONE = "To add a machine, run `pocketcrew worker invite` on the main one."


@dataclass(frozen=True)
class MachineState:
    name: str
    state: str
    labels: list[str]
    turns: int
    """Of this workspace's, that are running."""
    agents: list[str]
    when_away: str

    @property
    def in_words(self) -> str:
        labels = f" ({', '.join(self.labels)})" if self.labels else ""
        at_work = f", {self.turns} at work" if self.turns else ""
        agents = f" Its agents: {some_of(self.agents, MOST_NAMED)}." if self.agents else ""
        return f"{self.name}{labels}: {self.state}{at_work}.{agents}"


async def standings(reader: Person, workspace_id: int) -> list[MachineState]:
    placed = [agent for agent in await agents.active(workspace_id) if agent.placed]
    running = {turn.agent for turn in await leases.every_running()}

    def standing(worker: Worker | None, state: str) -> MachineState:
        its = [agent for agent in placed if agent.worker == (worker.id if worker else None)]
        turns, names = sum(agent.id in running for agent in its), [agent.name for agent in its]
        if worker is None:
            return MachineState(workers.MAIN, state, [], turns, names, "")
        return MachineState(worker.name, state, worker.labels, turns, names, "move" if worker.moves else "ask")

    main = standing(None, "running" if await is_up() else "stopped")
    return [main, *[standing(each, await _state_of(each, reader)) for each in await workers.every()]]


async def _state_of(worker: Worker, reader: Person) -> str:
    if not await worker.is_present():
        return f"away since {quiet_hours.local(reader, worker.seen):%d %b %H:%M}" if worker.seen else "invited"
    return "stopping" if not worker.slots else "running" if worker.accounts else "running, with no model that works"
