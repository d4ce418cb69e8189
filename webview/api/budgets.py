"""The ledger, and the budgets."""

from typing import Literal

from litestar import Router, get, put
from litestar.params import FromQuery, JSONBody

from core.control.actions.admin import budget_acts, price_acts
from core.control.actions.admin.budget_acts import Scope
from core.control.reports import budget_reports, cost_reports, forge_reports, price_reports
from core.team.limits import amounts
from core.team.limits.budgets import Per
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post

Amount = float | str | None


class Limits(Body):
    """A unit that is left out stays as it is, and one that is null or empty loses its limit. 200k is understood."""

    per: Per = "day"
    agent: str = ""
    issue: int | None = None
    usd: Amount = None
    tokens: Amount = None
    turns: Amount = None
    minutes: Amount = None
    on_clash: budget_acts.OnClash = "replace"


class Raise(Body):
    number: int | Literal["all"] | None = None
    """Which, if several budgets are spent. The refusal lists them."""
    allows: str = ""
    """What Raise was shown to allow, so that it allows nothing else."""


class Share(Body):
    percent: int


class NewPrice(Body):
    """In dollars for a million tokens. Cached tokens cost what others do, unless they have a price."""

    model: str
    input: float | str
    output: float | str
    cached: float | str = ""


@get("/costs")
async def ledger(
    request: Visit, by: FromQuery[cost_reports.By] = "day", days: FromQuery[int] = 7
) -> list[cost_reports.Line]:
    return await cost_reports.ledger(request.workspace.id, by, days)


@get("/forge")
async def forge_figures(request: Visit, days: FromQuery[int] = forge_reports.DAYS) -> forge_reports.Figures:
    """How often the local model sufficed. The savings are an estimate."""
    return await forge_reports.figures(request.workspace.id, days)


@get("/budgets")
async def list_budgets(request: Visit) -> list[budget_reports.Limit]:
    return await budget_reports.of(request.workspace.id)


@put("/budgets")
async def set_budget(request: Visit, data: JSONBody[Limits]) -> Done:
    given = {unit: getattr(data, unit) for unit in amounts.UNITS if unit in data.model_fields_set}
    wanted = {
        unit: amounts.read(unit, most or "off") if isinstance(most, str) else most for unit, most in given.items()
    }
    scope = Scope(data.per, data.agent, data.issue)
    return Done.of(await budget_acts.set_limits(*request.within, scope, wanted, data.on_clash))


@post("/budgets/raise")
async def raise_spent(request: Visit, data: JSONBody[Raise | None] = None) -> Done:
    """Let the work that is parked behind a spent budget go on."""
    wanted = data or Raise()
    which = "" if wanted.number is None else str(wanted.number)
    return Done.of(await budget_acts.raise_spent(*request.within, which, shown=wanted.allows))


@put("/budgets/plan-share")
async def set_share(request: Visit, data: JSONBody[Share]) -> Done:
    """How much of a subscription's windows background work may use."""
    return Done.of(await budget_acts.set_plan_share(*request.within, data.percent))


@get("/prices")
async def list_prices(request: Visit) -> list[price_reports.Price]:
    return await price_reports.of(request.workspace.id)


@put("/prices")
async def set_price(request: Visit, data: JSONBody[NewPrice]) -> Done:
    return Done.of(await price_acts.set_price(*request.within, data.model, data.input, data.output, data.cached))


@delete("/prices")
async def remove_price(request: Visit, model: FromQuery[str]) -> Done:
    return Done.of(await price_acts.remove_price(*request.within, model))


router = Router(
    "/",
    route_handlers=[
        *(ledger, forge_figures, list_budgets, set_budget, raise_spent, set_share),
        *(list_prices, set_price, remove_price),
    ],
    tags=["spending"],
)
