"""Heartbeats, routines and watchdogs."""

from litestar import Router, get

from core.control.reports import schedule_reports, watchdog_reports
from core.team.agents import agents
from core.team.automation.watchdogs import KINDS
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get("/schedules")
async def schedules(request: Visit) -> Page:
    workspace_id = request.workspace.id
    return await page(
        request,
        "schedules.html",
        schedules=await schedule_reports.schedules_of(workspace_id),
        watchdogs=await watchdog_reports.watchdogs_of(workspace_id),
        agents=[agent.name for agent in await agents.active(workspace_id) if agent.permanent],
        kinds=KINDS,
    )


router = Router("/", route_handlers=[schedules])
