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


async def record(lease: Lease, engine: str, used: Usage) -> None:
    await ModelCall.add(turn=lease.turn.id, engine=engine, **vars(used))


async def requests_in(turn_id: int) -> int:
    return int(await fetch_value("SELECT count(*) FROM model_call WHERE turn = $1", turn_id))
