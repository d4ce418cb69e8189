"""A workspace as a whole, and the stream that tells of its changes."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import suppress
from dataclasses import dataclass

from litestar import Router, get, patch
from litestar.params import JSONBody
from litestar.response import ServerSentEvent, ServerSentEventMessage

from core.control.actions.admin import workspace_acts, workspace_removal
from core.control.actions.agents import pause_acts
from core.control.reports import status_reports
from core.team.workspace import people, workspaces
from webview.access import guard
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post

PACE_SECONDS = 0.3
KEEP_ALIVE_SECONDS = 20


class WorkspaceChange(Body):
    name: str | None = None
    accent: str | None = None


@dataclass(frozen=True)
class WorkspaceOverview:
    name: str
    accent: str
    paused: bool
    status: str


@get()
async def read_workspace(request: Visit) -> WorkspaceOverview:
    here = request.workspace
    return WorkspaceOverview(here.name, here.accent, here.paused, await status_reports.status(*request.within))


@patch()
async def change_workspace(request: Visit, data: JSONBody[WorkspaceChange]) -> Done:
    return Done.of(await workspace_acts.change_workspace(*request.within, name=data.name, accent=data.accent))


@delete()
async def remove_workspace(request: Visit) -> Done:
    """For whoever runs the installation."""
    return Done.of(await workspace_removal.remove(*request.within))


@post("/pause")
async def pause(request: Visit) -> Done:
    return Done.of(await pause_acts.pause(*request.within))


@post("/resume")
async def resume(request: Visit) -> Done:
    return Done.of(await pause_acts.resume(*request.within))


@post("/stop")
async def stop(request: Visit) -> Done:
    """Interrupt everyone who is at work."""
    return Done.of(await pause_acts.stop(*request.within))


@get("/changes", opt={"as_it_is": True})
async def changes(request: Visit) -> ServerSentEvent:
    """Server-sent events: `ready`, and then `changed` whenever something may have. Read again what you show."""
    return ServerSentEvent(_hints(request), headers={"X-Accel-Buffering": "no"})


async def _hints(request: Visit) -> AsyncIterator[ServerSentEventMessage]:
    """It ends when the key is revoked or the role is lost."""
    with request.site.presence.watch(workspaces.CHANGED) as changed:
        news = "ready"
        while await guard.key_of(request) and await people.role_of(*request.within):
            yield ServerSentEventMessage(event=news, data=request.workspace.id)
            news = "quiet"
            with suppress(TimeoutError):
                async with asyncio.timeout(KEEP_ALIVE_SECONDS):
                    while await changed.get() != request.workspace.id:
                        pass
                news = "changed"
            await asyncio.sleep(PACE_SECONDS)
            while not changed.empty():
                news = "changed" if changed.get_nowait() == request.workspace.id else news


router = Router(
    "/",
    route_handlers=[read_workspace, change_workspace, remove_workspace, pause, resume, stop, changes],
    tags=["workspace"],
)
