"""Where a person waits for a preview to start."""

from litestar import Router, get
from litestar.params import FromPath

from core.control.actions.delivery import preview_acts
from webview.access.visit import Visit
from webview.pages.frame import Page, part


@get("/{number:int}")
async def waiting(request: Visit, number: FromPath[int]) -> Page:
    issue, ask = await preview_acts.allowed(*request.within, number)
    return await part(request, "preview.html", issue=issue, ask=ask)


router = Router("/previews", route_handlers=[waiting])
