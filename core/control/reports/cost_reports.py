"""What has been spent."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta
from typing import Literal, get_args

from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.text_length import counted
from core.base.system.text_lists import section
from core.control.reports import forge_reports
from core.team.limits import amounts
from core.team.workspace import quiet_hours

By = Literal["agent", "issue", "model", "day"]
GROUPINGS: tuple[By, ...] = get_args(By)
PERIODS = {"Last 24 hours": 1, "Last 7 days": 7, "Last 30 days": 30}
MOST_DAYS = 3660
MOST_LINES = 500

NAMES: dict[By, str] = {
    "agent": "agent.name",
    "issue": "coalesce('#' || issue.number || ' ' || issue.title, 'no issue')",
    "model": "model_call.model",
    "day": "($3::text[])[width_bucket(model_call.created, $4::timestamptz[])]",
}
LEDGER = f"""
    SELECT {{}}, count(*), coalesce(sum(input_tokens), 0)::bigint, coalesce(sum(output_tokens), 0)::bigint,
        coalesce(sum(cached_tokens), 0)::bigint, coalesce(sum(cache_write_tokens), 0)::bigint,
        round(sum(usd)::numeric, 6)::float, count(*) - count(usd), count(*) FILTER (WHERE estimated)
    FROM model_call JOIN turn ON turn.id = model_call.turn JOIN agent ON agent.id = turn.agent
        LEFT JOIN issue ON issue.id = turn.issue
    WHERE agent.workspace = $1 AND model_call.created >= $2 {{}} LIMIT {MOST_LINES}"""
DEAREST_FIRST = "GROUP BY 1 ORDER BY coalesce(sum(usd), 0) DESC, sum(input_tokens + output_tokens) DESC, 1"


@dataclass(frozen=True)
class Line:
    name: str
    requests: int
    input_tokens: int
    output_tokens: int
    cached_tokens: int
    cache_write_tokens: int
    usd: float | None
    """Of the requests whose price is known; None if there are none."""
    unpriced_requests: int
    estimated_requests: int
    """Those whose server reported no tokens, which are our estimate."""

    @property
    def cost(self) -> str:
        if self.usd is None:
            return "cost unknown"
        is_estimate = bool(self.estimated_requests)
        known = amounts.shown_as_used("usd", self.usd, is_estimate=is_estimate) if self.usd else "no charge"
        return known + (f", and {self.unpriced_requests:,} at an unknown price" if self.unpriced_requests else "")

    @property
    def summary(self) -> str:
        if not self.requests:
            return "nothing"
        read, cached = self.input_tokens, self.cached_tokens
        share = f" ({cached / read:.0%} cached)" if cached and read else ""
        requests = counted(self.requests, "request")
        if self.estimated_requests:
            requests += f" ({self.estimated_requests:,} estimated, since no usage was reported)"
            return f"{requests}, about {read:,} tokens in{share}, {self.output_tokens:,} out; {self.cost}"
        return f"{requests}, {read:,} tokens in{share}, {self.output_tokens:,} out; {self.cost}"


async def total(workspace_id: int, since: datetime) -> Line:
    return Line(*(await fetch(LEDGER.format("'total'", ""), workspace_id, since))[0])


async def ledger(workspace_id: int, by: By, days: int) -> list[Line]:
    """Of today and the days before it, by the workspace's clock. The dearest come first, or the latest day."""
    if by not in GROUPINGS or not 1 <= days <= MOST_DAYS:
        raise Refusal(f"The ledger is by {', '.join(GROUPINGS)}, for 1 to {MOST_DAYS:,} days.")
    today = now().astimezone(await quiet_hours.zone_in(workspace_id))
    dates = [today.date() - timedelta(back) for back in reversed(range(days))]
    starts = [datetime.combine(date, time(), today.tzinfo) for date in dates]
    order, more = (
        ("GROUP BY 1 ORDER BY 1 DESC", [list(map(str, dates)), starts]) if by == "day" else (DEAREST_FIRST, [])
    )
    return [Line(*row) for row in await fetch(LEDGER.format(NAMES[by], order), workspace_id, starts[0], *more)]


async def cost(workspace_id: int, moment: datetime, by: By = "agent", days: int = 7) -> str:
    totals = [f"{name}: {(await total(workspace_id, moment - timedelta(n))).summary}" for name, n in PERIODS.items()]
    lines = [f"{line.name}: {line.summary}" for line in await ledger(workspace_id, by, days)]
    heading = f"By {by}, " + ("today" if days == 1 else f"over {days} days")
    forged = forge_reports.summary(await forge_reports.figures(workspace_id, days), days)
    return "\n\n".join(filter(None, ["\n".join(totals), section(heading, lines), forged]))
