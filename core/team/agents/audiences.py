"""Who may write to whom: the chain, and the audiences that open a line outside it."""

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.agents.chart import Chart

PEOPLE = ("person", "people", "human", "owner", "user")
"""What an agent may call them."""


class Audience(Row):
    agent = link(Agent)
    other = link(Agent, null=True)
    """None for the workspace's people. A line between two agents is open both ways."""

    rules = ("CREATE UNIQUE INDEX audience_once ON audience (agent, coalesce(other, 0))",)


BETWEEN = "(agent = $1 AND other IS NOT DISTINCT FROM $2 OR agent = $2 AND other = $1)"
OF = """
    SELECT coalesce(name, 'person') FROM audience
    LEFT JOIN agent ON agent.id IN (audience.agent, other) AND agent.id <> $1
    WHERE $1 IN (audience.agent, other) ORDER BY audience.id"""


async def has_line(chart: Chart, agent: Agent, other: Agent | None) -> bool:
    """To its superior, its siblings and all beneath it. To people, for the CEO and those directly under it."""
    if other is None:
        by_chain = len(chart.above(agent)) <= 1
    else:
        by_chain = agents.may_write_to(agent, other) or chart.leads(agent, other.superior)
    return by_chain or await is_granted(agent, other)


async def is_granted(agent: Agent, other: Agent | None) -> bool:
    return bool(await fetch_value(f"SELECT 1 FROM audience WHERE {BETWEEN}", agent.id, other.id if other else None))


async def grant(agent: Agent, other: Agent | None) -> None:
    if not await is_granted(agent, other):
        await Audience.add(agent=agent.id, other=other.id if other else None)


async def revoke(agent: Agent, other: Agent | None) -> None:
    await fetch(f"DELETE FROM audience WHERE {BETWEEN}", agent.id, other.id if other else None)


async def revoke_all(agent: Agent) -> None:
    await fetch("DELETE FROM audience WHERE $1 IN (agent, other)", agent.id)


async def of(agent: Agent) -> list[str]:
    """With whom it has one."""
    return [row[0] for row in await fetch(OF, agent.id)]
