"""The ledger of tool calls that must not happen twice."""

from piccolo.columns import Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.team.agents.agents import Agent
from core.team.turns.leases import Lease, Turn


class Call(Row):
    agent = link(Agent)
    turn = link(Turn)
    key = Text()
    tool = Text()
    result = optional(Text)
    """None from the moment that the call begins until its result is stored."""

    rules = ("CREATE UNIQUE INDEX call_once ON call (agent, key)",)


WRITE = """
    INSERT INTO call (agent, turn, key, tool, result) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (agent, key) DO UPDATE SET result = excluded.result"""


async def find(agent_id: int, key: str) -> Call | None:
    return await Call.first("SELECT * FROM call WHERE agent = $1 AND key = $2", agent_id, key)


async def write(lease: Lease, key: str, tool: str, result: str | None) -> None:
    await fetch(WRITE, lease.agent.id, lease.turn.id, key, tool, result)


async def made_in(turn: Turn) -> list[Call]:
    return await Call.query("SELECT * FROM call WHERE agent = $1 AND turn = $2 ORDER BY id", turn.agent, turn.id)
