"""One row for each model request."""

from piccolo.columns import BigInt, Text

from core.base.engines.protocol import Usage
from core.base.store.database import fetch_value
from core.base.store.rows import Row, link
from core.team.leases import Lease, Turn


class ModelCall(Row):
    turn = link(Turn)
    engine = Text()
    model = Text()
    input_tokens = BigInt()
    output_tokens = BigInt()
    cached_tokens = BigInt()

    rules = ("CREATE INDEX model_call_turn ON model_call (turn)",)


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
