"""What goes on by itself: goals, heartbeats, routines and watchdogs."""

from litestar import Router, get

from core.control.reports import schedule_reports
from core.team.agents import agents
from core.team.automation.watchdogs import KINDS
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get("/goals")
async def goals(request: Visit) -> Page:
    found = await schedule_reports.goals_of(request.workspace.id, closed_too=True)
    return await page(request, "goals.html", goals=sorted(found, key=lambda goal: goal.status != "open"))


@get("/schedules")
async def schedules(request: Visit) -> Page:
    workspace_id = request.workspace.id
    return await page(
        request,
        "schedules.html",
        schedules=await schedule_reports.schedules_of(workspace_id),
        watchdogs=await schedule_reports.watchdogs_of(workspace_id),
        agents=[agent.name for agent in await agents.active(workspace_id) if agent.permanent],
        kinds=KINDS,
    )


router = Router("/", route_handlers=[goals, schedules])
