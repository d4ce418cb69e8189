"""A merge card's preview."""

from dataclasses import dataclass

from litestar import Router
from litestar.params import FromPath

from webview.access.visit import Visit
from webview.api.shapes import post
from webview.previews.tickets import Door

WAITING_SECONDS = 20


@dataclass(frozen=True)
class Opened:
    address: str
    """It works once, within a minute. It is empty while the preview starts: ask again."""


@post("/{number:int}")
async def open_preview(request: Visit, number: FromPath[int]) -> Opened:
    """Runs the commit of the merge card that has this id."""
    door: Door = request.app.state.preview_door
    origin = request.headers.get("origin") or f"http://{request.headers.get('host')}"
    return Opened(await door.address(request.key, request.workspace.id, number, origin, WAITING_SECONDS))


router = Router("/previews", route_handlers=[open_preview], tags=["issues"])
