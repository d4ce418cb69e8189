"""The machines that run turns, and who runs where."""

from typing import Literal

from litestar import Router, get, patch, put
from litestar.params import FromPath, JSONBody

from core.control.actions.admin import worker_acts
from core.control.actions.agents import agent_placement
from core.control.reports import worker_reports
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete


class WorkerChange(Body):
    labels: list[str] | None = None
    when_away: Literal["ask", "move"] | None = None


class Placement(Body):
    name: str
    """An agent, or else a role."""
    label: str
    """A machine's name or label, or any."""


@get("/machines")
async def list_machines(request: Visit) -> list[worker_reports.MachineState]:
    return await worker_reports.standings(*request.within)


@patch("/machines/{name:str}")
async def change_worker(request: Visit, name: FromPath[str], data: JSONBody[WorkerChange]) -> Done:
    moves = None if data.when_away is None else data.when_away == "move"
    return Done.of(await worker_acts.change(request.person, name, data.labels, moves=moves))


@delete("/machines/{name:str}")
async def remove_worker(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await worker_acts.remove(request.person, name, is_embedded=not request.settings.database_url))


@put("/placements")
async def place(request: Visit, data: JSONBody[Placement]) -> Done:
    return Done.of(await agent_placement.set_label(*request.within, data.name, data.label))


router = Router("/", route_handlers=[list_machines, change_worker, remove_worker, place], tags=["machines"])
