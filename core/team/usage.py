"""One row for each model request."""

from dataclasses import dataclass
from datetime import datetime

from piccolo.columns import BigInt, Text

from core.base.engines.protocol import Usage
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.leases import Lease, Turn


class ModelCall(Row):
    turn = link(Turn)
    engine = Text()
    model = Text()
    input_tokens = BigInt()
    output_tokens = BigInt()
    cached_tokens = BigInt()

    rules = (
        "CREATE INDEX model_call_turn ON model_call (turn)",
        "CREATE INDEX model_call_time ON model_call (created)",
    )


@dataclass(frozen=True)
class Spent:
    role: str
    model: str
    requests: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int


SPENT = """
    SELECT role.name, model_call.model, count(*),
        sum(input_tokens)::bigint, sum(output_tokens)::bigint, sum(cached_tokens)::bigint
    FROM model_call JOIN turn ON turn.id = model_call.turn JOIN agent ON agent.id = turn.agent
        JOIN role ON role.id = agent.role
    WHERE agent.workspace = $1 AND model_call.created >= $2
    GROUP BY 1, 2 ORDER BY sum(input_tokens + output_tokens) DESC"""
IN_A_ROW = """
    SELECT count(*) FROM model_call JOIN turn ON turn.id = model_call.turn
    WHERE agent = $1 AND turn.id > coalesce(
        (SELECT max(id) FROM turn WHERE agent = $1 AND outcome NOT IN ('', 'failed', 'interrupted')), 0
    )"""


async def record(lease: Lease, engine: str, used: Usage) -> None:
    await ModelCall.add(turn=lease.turn.id, engine=engine, **vars(used))


async def requests_in_a_row(agent_id: int) -> int:
    """In its running turn, and in those that a failure or a kill cut off just before it."""
    return int(await fetch_value(IN_A_ROW, agent_id))


async def spent_since(workspace_id: int, since: datetime) -> list[Spent]:
    """By role and model, the most tokens first."""
    return [Spent(*row) for row in await fetch(SPENT, workspace_id, since)]
