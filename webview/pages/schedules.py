"""Heartbeats, routines and watchdogs."""

from litestar import Router, get

from core.base.system import web_address
from core.control.actions.automation import schedule_takers
from core.control.reports import schedule_reports, watchdog_reports
from core.team.agents import chart
from core.team.automation.watchdogs import KINDS
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get("/schedules")
async def schedules(request: Visit) -> Page:
    workspace_id = request.workspace.id
    team = await chart.load(workspace_id)
    return await page(
        request,
        "schedules.html",
        schedules=await schedule_reports.schedules_of(workspace_id),
        watchdogs=await watchdog_reports.watchdogs_of(workspace_id),
        agents=[agent.name for agent in team.agents.values() if agent.permanent],
        takers=schedule_takers.names_in(team),
        kinds=KINDS,
        root=web_address.best(request.settings),
    )


router = Router("/", route_handlers=[schedules])
