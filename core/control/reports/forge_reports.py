"""How often the local model sufficed, and what that is estimated to have saved."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Any

from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_lists import section
from core.team.limits import amounts, usage
from core.work.forge import runs, savings

DAYS, MOST_DAYS, MOST_KINDS = 30, 3660, 30
NO_RUNS = "The Forge has had no run in the last {} days."

_COUNTS = """
    count(*) FILTER (WHERE outcome = 'local'), count(*) FILTER (WHERE outcome IN ('escalating', 'escalated')),
    count(*) FILTER (WHERE outcome = 'failed'), count(*) FILTER (WHERE outcome = 'direct')"""
_SUMS = ", ".join(
    f"coalesce(sum({name}_tokens), 0)::bigint" for name in ("input", "output", "spared", "planning", "escalation")
)
_RUNS = "FROM forge_run WHERE workspace = $1 AND created >= $2"
TOTAL = f"""
    SELECT {_COUNTS},
        coalesce(percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) FILTER (WHERE outcome <> 'direct'), 0),
        coalesce(sum(seconds), 0), {_SUMS}, sum(spared_usd), sum(planning_usd), sum(escalation_usd),
        count(*) - count(spared_usd) {_RUNS}"""
ANY_ESTIMATE = f"""
    SELECT EXISTS (SELECT FROM model_call WHERE created >= $2 AND estimated AND engine = $3 AND {usage.IN_WORKSPACE})"""
BY_KIND = (
    f"SELECT model, kind, size, {_COUNTS} {_RUNS} GROUP BY 1, 2, 3 ORDER BY count(*) DESC, 2, 3 LIMIT {MOST_KINDS}"
)


@dataclass(frozen=True)
class Kind:
    model: str
    kind: str
    size: str
    local: int
    escalated: int
    failed: int
    direct: int
    is_skipped: bool
    """Whether such changes now go straight to the premium model."""

    @property
    def tried(self) -> int:
        return self.local + self.escalated + self.failed


@dataclass(frozen=True)
class Figures:
    local: int
    escalated: int
    failed: int
    direct: int
    """Sent straight to the premium model."""
    median_seconds: float
    total_seconds: float
    local_input_tokens: int
    local_output_tokens: int
    spared_tokens: int
    planning_tokens: int
    escalation_tokens: int
    spared_usd: float | None
    planning_usd: float | None
    escalation_usd: float | None
    unpriced_runs: int
    estimated_savings_usd: float | None
    """Net of planning and escalation, so it may be below zero. None if no premium model's price is known."""
    estimated_savings_tokens: int
    kinds: list[Kind]
    has_estimated_tokens: bool
    """Whether the local server left some of its tokens unreported."""

    @property
    def tried(self) -> int:
        return self.local + self.escalated + self.failed

    @property
    def runs(self) -> int:
        return self.tried + self.direct

    @property
    def savings(self) -> str:
        """In tokens where the premium model has no price, as on a subscription."""
        if self.estimated_savings_usd:
            return ("-" if self.estimated_savings_usd < 0 else "") + amounts.shown(
                "usd", abs(self.estimated_savings_usd)
            )
        return f"{self.estimated_savings_tokens:,} tokens"


async def figures(workspace_id: int, days: int = DAYS) -> Figures:
    if not 1 <= days <= MOST_DAYS:
        raise Refusal(f"The Forge's figures are for 1 to {MOST_DAYS:,} days.")
    since = now() - timedelta(days)
    (row,) = await fetch(TOTAL, workspace_id, since)
    *_, spared, planning, escalation, spared_usd, planning_usd, escalation_usd, _ = row
    net = None if spared_usd is None else round(spared_usd - planning_usd - escalation_usd, 6)
    kinds = []
    for model, kind, size, *counts in await fetch(BY_KIND, workspace_id, since):
        is_skipped = size == "huge" or runs.mostly_fails(await runs.outcomes_like(workspace_id, model, kind, size))
        kinds.append(Kind(model, kind, size, *counts, is_skipped=is_skipped))  # type: ignore[misc]
    ((is_rough,),) = await fetch(ANY_ESTIMATE, workspace_id, since, savings.ENGINE)
    values: list[Any] = [*row, net, spared - planning - escalation, kinds, is_rough]
    return Figures(*values)


def summary(found: Figures, days: int) -> str:
    """Empty if there was no run."""
    share = f" ({found.local / found.tried:.0%})" if found.tried else ""
    rough = " (estimated)" if found.has_estimated_tokens else ""
    lines = [
        f"Resolved locally: {found.local} of {found.tried}{share}; {found.escalated} escalated, {found.failed} failed",
        *([f"Sent straight to the premium model: {found.direct}"] if found.direct else []),
        f"Median run: {found.median_seconds:.0f} s; "
        f"{found.local_input_tokens:,} local tokens in, {found.local_output_tokens:,} out{rough}",
        f"Estimated savings, net of planning and escalation: {found.savings}",
    ]
    return section("The Forge, " + ("last 24 hours" if days == 1 else f"over {days} days"), lines if found.runs else [])


def by_kind(found: Figures) -> str:
    lines = [
        f"{each.kind}, {each.size}: {each.local} of {each.tried} locally" + ("; now skipped" if each.is_skipped else "")
        for each in found.kinds
    ]
    return section("By kind of change", lines)


def model_in_words(name: str) -> str:
    return f"The local model is {name}." if name else "There is no local model: `pocketcrew forge setup` downloads one."
