"""Watchdogs."""

from litestar import Router, get
from litestar.params import FromPath, JSONBody

from core.control.actions.automation import watchdog_acts
from core.control.actions.automation.watchdog_acts import Watch
from core.control.reports import watchdog_reports
from core.team.automation.watchdogs import Kind
from core.team.workspace import threads
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post


class NewWatchdog(Body):
    kind: Kind
    target: str
    pattern: str = ""
    silence: float = 0
    """Minutes."""
    note: str = ""
    repeats: bool = True
    every: int = 0
    wakes: str = ""
    """An agent. With none, it only tells you."""


@get("/watchdogs")
async def list_watchdogs(request: Visit) -> list[watchdog_reports.WatchdogFacts]:
    return await watchdog_reports.watchdogs_of(request.workspace.id)


@post("/watchdogs")
async def add_watchdog(request: Visit, data: JSONBody[NewWatchdog]) -> Done:
    watch, thread = Watch(**data.model_dump(exclude={"wakes"})), await threads.own(*request.within)
    return Done.of(await watchdog_acts.set_for_person(request.person, thread, watch, request.settings, data.wakes))


@delete("/watchdogs/{number:int}")
async def remove_watchdog(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await watchdog_acts.remove(*request.within, number))


router = Router("/", route_handlers=[list_watchdogs, add_watchdog, remove_watchdog], tags=["schedules"])
