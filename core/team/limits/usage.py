"""The ledger: one row for each model request."""

from dataclasses import dataclass
from datetime import UTC, datetime

from piccolo.columns import BigInt, Boolean, DoublePrecision, Text

from core.base.engines.common.protocol import Usage
from core.base.engines.providers import price_list
from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.base.system import sleep_clock
from core.team.limits import amounts, model_prices
from core.team.limits.amounts import Amounts, Unit
from core.team.turns.leases import Lease, Turn

EVER = datetime(2000, 1, 1, tzinfo=UTC)


class ModelCall(Row):
    turn = link(Turn)
    engine = Text()
    model = Text()
    input_tokens = BigInt()
    output_tokens = BigInt()
    cached_tokens = BigInt()
    cache_write_tokens = BigInt()
    usd = optional(DoublePrecision)
    """None where the price is not known."""
    at_own_price = Boolean()
    estimated = Boolean()
    """Whether its server reported no tokens, so that these are our estimate."""

    rules = (
        "CREATE INDEX model_call_turn ON model_call (turn)",
        "CREATE INDEX model_call_time ON model_call (created)",
    )


@dataclass(frozen=True)
class Tally:
    used: Amounts
    in_flight: Amounts
    """What the requests of other turns may add, each taken to be as large as the largest so far."""
    requests: int
    unpriced: int
    estimated: int

    def shown(self, unit: Unit) -> str:
        return amounts.shown_as_used(unit, self.used[unit], is_estimate=bool(self.estimated))


RECORD = """
    WITH landed AS (UPDATE turn SET in_flight = false, active = $2, slept = $10 WHERE id = $1)
    INSERT INTO model_call (
        turn, created, engine, model, input_tokens, output_tokens, cached_tokens, cache_write_tokens, usd, at_own_price,
        estimated
    ) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $11, $12)"""
DROP_ESTIMATES = """
    UPDATE model_call SET input_tokens = 0, output_tokens = 0, usd = NULL, at_own_price = false, estimated = false
    WHERE id IN (SELECT id FROM model_call WHERE turn = $1 AND engine = $2 ORDER BY id DESC LIMIT $3)"""
IN_WORKSPACE = "turn IN (SELECT turn.id FROM turn JOIN agent ON agent.id = turn.agent WHERE workspace = $1)"
TO_PRICE = f"(usd IS NULL OR at_own_price) AND input_tokens + output_tokens > 0 AND {IN_WORKSPACE}"
REPRICE = f"""
    UPDATE model_call SET at_own_price = true,
        usd = greatest(input_tokens - cached_tokens, 0) * $3::float + cached_tokens * $4::float
            + output_tokens * $5::float
    WHERE model = $2 AND {TO_PRICE}"""
# $1 is the start of the period, and $2 the turn that asks, which is not counted among the turns.
# The array keeps the planner's estimate small: a large one would have the query compiled on each call.
TALLY = """
    SELECT count(*) FILTER (WHERE created >= $1 AND outcome <> 'failed' AND id <> $2) AS turns,
        coalesce(sum(greatest(extract(epoch FROM active - greatest(created, $1))::float - slept, 0)), 0) / 60
            AS minutes,
        count(*) FILTER (WHERE in_flight AND ended IS NULL AND id <> $2) AS others,
        coalesce(sum(requests), 0)::int AS requests, coalesce(sum(requests - priced), 0)::int AS unpriced,
        coalesce(sum(estimated), 0)::int AS estimated,
        coalesce(sum(tokens), 0)::float AS tokens, coalesce(sum(usd), 0) AS usd,
        coalesce(max(most_tokens), 0) AS most_tokens, coalesce(max(most_usd), 0) AS most_usd
    FROM turn, LATERAL (
        SELECT count(*) AS requests, count(usd) AS priced, sum(input_tokens + output_tokens) AS tokens, sum(usd) AS usd,
            max(input_tokens + output_tokens) AS most_tokens, max(usd) AS most_usd,
            count(*) FILTER (WHERE estimated) AS estimated
        FROM model_call WHERE turn = turn.id AND model_call.created >= $1
    ) AS calls WHERE id = ANY(ARRAY(SELECT id FROM turn WHERE {}))"""
OF_AGENTS = "agent = ANY(ARRAY(SELECT id FROM agent WHERE workspace = $3 AND id = coalesce($4, id)))"
IN_A_PERIOD = f"active >= $1 AND {OF_AGENTS}"
ON_AN_ISSUE = f"issue = $5 AND active >= $1 AND {OF_AGENTS}"
IN_A_ROW = """
    agent = $3 AND id > coalesce(
        (SELECT max(id) FROM turn WHERE agent = $3 AND outcome NOT IN ('', 'failed', 'interrupted')), 0
    )"""


async def record(lease: Lease, engine: str, used: Usage) -> None:
    tokens = used.input_tokens, used.output_tokens, used.cached_tokens, used.cache_write_tokens
    own, slept = await _own_cost(lease.agent.workspace, used), sleep_clock.slept_since(lease.turn.created)
    cost = await price_list.cost_of(used) if own is None else own
    if used.covers:
        await fetch(DROP_ESTIMATES, lease.turn.id, engine, used.covers)
    await fetch(
        RECORD, lease.turn.id, now(), engine, used.model, *tokens, cost, slept, own is not None, used.is_estimate
    )


async def cost_in(workspace_id: int, used: Usage) -> float | None:
    own = await _own_cost(workspace_id, used)
    return await price_list.cost_of(used) if own is None else own


async def reprice(price: model_prices.OwnPrice) -> None:
    """Earlier requests that had no price, or an owner's. So a budget holds at once, and a slip can be mended."""
    given = await model_prices.of(price.workspace)
    for (model,) in await fetch(f"SELECT DISTINCT model FROM model_call WHERE {TO_PRICE}", price.workspace):
        if (fitting := model_prices.for_model(given, model)) and fitting.id == price.id:
            await fetch(REPRICE, price.workspace, model, *price.rates)


async def unpriced_models(workspace_id: int, since: datetime) -> list[str]:
    sql = f"SELECT DISTINCT model FROM model_call WHERE created >= $2 AND usd IS NULL AND model <> '' AND {TO_PRICE}"
    return sorted(row["model"] for row in await fetch(sql, workspace_id, since))


async def _own_cost(workspace_id: int, used: Usage) -> float | None:
    if used.usd is not None or not (used.input_tokens or used.output_tokens):
        return None
    price = model_prices.for_model(await model_prices.of(workspace_id), used.model)
    return price.cost(used) if price else None


async def tally(workspace_id: int, since: datetime, *, agent: int | None, issue: int | None, but: int = 0) -> Tally:
    if issue:
        return await _tally(ON_AN_ISSUE, since, but, workspace_id, agent, issue)
    return await _tally(IN_A_PERIOD, since, but, workspace_id, agent)


async def in_a_row(lease: Lease) -> Tally:
    """In its running turn, and in those that a failure or a kill cut off just before it."""
    return await _tally(IN_A_ROW, EVER, lease.turn.id, lease.agent.id)


async def _tally(condition: str, *arguments: object) -> Tally:
    (row,) = await fetch(TALLY.format(condition), *arguments)
    return Tally(
        {"usd": round(row["usd"], 9), "tokens": row["tokens"], "turns": row["turns"], "minutes": row["minutes"]},
        {"usd": row["others"] * row["most_usd"], "tokens": row["others"] * row["most_tokens"]},
        row["requests"],
        row["unpriced"],
        row["estimated"],
    )
