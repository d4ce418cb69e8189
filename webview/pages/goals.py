"""Goals."""

from litestar import Router, get

from core.control.reports import goal_reports
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get("/goals")
async def goals(request: Visit) -> Page:
    found = await goal_reports.goals_of(request.workspace.id, closed_too=True)
    return await page(request, "goals.html", goals=sorted(found, key=lambda goal: goal.status != "open"))


router = Router("/", route_handlers=[goals])
