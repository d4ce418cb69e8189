"""How freely an agent's commands run. The settings give the widest mode, and each agent can only narrow it."""

from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.system.settings import Settings
from core.team.agents.agents import Agent

MODES = ("ask", "sandbox", "trust")
"""The narrowest first."""
MEANINGS = {
    "ask": "each command waits for a person",
    "sandbox": "commands run freely in the sandbox",
    "trust": "commands run with your full rights, and nothing is asked",
}
CHAIN = """
    WITH RECURSIVE chain AS (
        SELECT id, superior, mode FROM agent WHERE id = $1
        UNION SELECT agent.id, agent.superior, agent.mode FROM agent JOIN chain ON agent.id = chain.superior
    ) SELECT mode FROM chain"""


def narrowest(*modes: str) -> str:
    """An empty one narrows nothing."""
    return min(filter(None, modes), key=MODES.index, default="")


async def inherited(agent_id: int | None) -> str:
    """The narrowest that is set on that agent or above it."""
    return narrowest(*(row["mode"] for row in await fetch(CHAIN, agent_id)))


async def in_force(settings: Settings, agent: Agent) -> str:
    return narrowest(settings.permissions, await inherited(agent.id) if agent.superior else agent.mode)


async def machine_for(machine: Machine, agent: Agent) -> Machine:
    """The machine as that agent has it: its mode in the settings, and a runner to match."""
    if (mode := await in_force(machine.settings, agent)) == machine.settings.permissions:
        return machine
    return Machine(machine.settings.model_copy(update={"permissions": mode}), await machine.runner.confined())
