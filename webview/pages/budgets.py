"""Costs, and the budgets that hold them."""

from datetime import datetime, time, timedelta
from typing import Annotated, Literal

from litestar import Router, get
from litestar.params import FromQuery, QueryParameter

from core.base.store.rows import now
from core.control.reports import budget_reports, cost_reports, forge_reports, price_reports
from core.team.agents import agents
from core.team.limits import amounts
from core.team.limits.budgets import PERS
from core.team.workspace import quiet_hours
from core.work.forge import local_model
from webview.access.visit import Visit
from webview.pages.frame import Page, page
from webview.render import charts

MOST_BARS = 10


@get()
async def costs(
    request: Visit,
    days: Annotated[int, QueryParameter(ge=1, le=366)] = 14,
    unit: FromQuery[Literal["usd", "tokens"] | None] = None,
) -> Page:
    """In dollars, unless no request has cost any."""
    workspace_id = request.workspace.id
    today = now().astimezone(await quiet_hours.zone_in(workspace_id))
    total = await cost_reports.total(
        workspace_id, datetime.combine(today.date() - timedelta(days - 1), time(), today.tzinfo)
    )
    shown = unit or ("usd" if total.usd else "tokens")
    groups = {
        by: charts.bars(await cost_reports.ledger(workspace_id, by, days), shown)
        for by in cost_reports.GROUPINGS
        if by != "day"
    }
    return await page(
        request,
        "budgets/costs.html",
        days=days,
        unit=shown,
        total=total,
        dollars=charts.bars([total], "usd")[0].figure,
        daily=charts.by_day(await cost_reports.ledger(workspace_id, "day", days), shown, today.date(), days),
        groups={by: sorted(found, key=lambda bar: -bar.share)[:MOST_BARS] for by, found in groups.items()},
    )


@get("/budgets")
async def budgets(request: Visit) -> Page:
    return await page(
        request,
        "budgets/budgets.html",
        budgets=await budget_reports.with_offers(request.workspace.id),
        plans=await budget_reports.plan_use(),
        agents=[agent.name for agent in await agents.active(request.workspace.id) if agent.permanent],
        pers=PERS,
        prices=await price_reports.of(request.workspace.id),
        shown=amounts.shown,
        shown_as_used=amounts.shown_as_used,
    )


@get("/forge")
async def forge_figures(
    request: Visit, days: Annotated[int, QueryParameter(ge=1, le=366)] = forge_reports.DAYS
) -> Page:
    found, model = await forge_reports.figures(request.workspace.id, days), local_model.name_in(request.settings)
    return await page(request, "budgets/forge.html", days=days, found=found, model=model, shown=amounts.shown)


router = Router("/costs", route_handlers=[costs, budgets, forge_figures])
