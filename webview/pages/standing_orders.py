"""What goes on by itself: goals, heartbeats, routines and watchdogs."""

from litestar import Router, get

from core.control.reports import standing_orders
from core.team.agents import agents
from core.team.automation.watchdogs import KINDS
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get("/goals")
async def goals(request: Visit) -> Page:
    found = await standing_orders.goals_of(request.workspace.id, closed_too=True)
    return await page(request, "goals.html", goals=sorted(found, key=lambda goal: goal.status != "open"))


@get("/schedules")
async def schedules(request: Visit) -> Page:
    workspace_id = request.workspace.id
    return await page(
        request,
        "schedules.html",
        schedules=await standing_orders.schedules_of(workspace_id),
        watchdogs=await standing_orders.watchdogs_of(workspace_id),
        agents=[agent.name for agent in await agents.active(workspace_id) if agent.permanent],
        kinds=KINDS,
    )


router = Router("/", route_handlers=[goals, schedules])
