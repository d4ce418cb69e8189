"""Heartbeats and routines."""

from litestar import Router, get, patch
from litestar.params import FromPath, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.automation import schedule_acts, schedule_run
from core.control.reports import schedule_reports
from core.team.automation.schedules import Hook, Kind, ScheduleFields
from core.team.workspace import threads
from webview.access.guard import require_session
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, Secret, delete, post


class NewSchedule(Body, ScheduleFields):  # type: ignore[misc]  # only the dataclass is frozen
    """One with a webhook takes a session, since it has a key of its own."""


class ScheduleChange(Body):
    """What is left out stays as it is."""

    on: bool | None = None
    kind: Kind | None = None
    cron: str | None = None
    text: str | None = None
    who: str | None = None
    zone: str | None = None
    always: bool | None = None
    title: str | None = None
    hook: Hook | None = None
    events: str | None = None


@get("/schedules")
async def list_schedules(request: Visit) -> list[schedule_reports.ScheduleFacts]:
    return await schedule_reports.schedules_of(request.workspace.id)


@post("/schedules")
async def add_schedule(request: Visit, data: JSONBody[NewSchedule]) -> Secret:
    if data.hook:
        require_session(request.key)
    thread, wanted = await threads.own(*request.within), ScheduleFields(**data.model_dump())
    made = await schedule_acts.add(request.person, thread, wanted, settings=request.settings)
    return Secret(made.sentence, made.facts.secret)


@patch("/schedules/{number:int}")
async def change_schedule(request: Visit, number: FromPath[int], data: JSONBody[ScheduleChange]) -> Secret:
    """A webhook keeps its address and secret. Giving it a webhook, or another kind of one, takes a session."""
    changes = data.model_dump(exclude_none=True, exclude={"on"})
    if data.hook:
        require_session(request.key)
    if data.on is None:
        changed = await schedule_acts.edit(*request.within, number, changes, request.settings)
        return Secret(changed.sentence, changed.facts.secret)
    if changes:
        raise Refusal("Send `on` by itself.")
    return Secret((await schedule_acts.switch(*request.within, number, on=data.on)).sentence, "")


@post("/schedules/{number:int}/run")
async def run_now(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await schedule_run.run_now(*request.within, number, request.settings))


@post("/schedules/{number:int}/secret")
async def new_secret(request: Visit, number: FromPath[int]) -> Secret:
    """The old one stops working. It takes a session."""
    require_session(request.key)
    made = await schedule_acts.new_secret(*request.within, number, request.settings)
    return Secret(made.sentence, made.facts.secret)


@delete("/schedules/{number:int}")
async def remove_schedule(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await schedule_acts.remove(*request.within, number))


router = Router(
    "/",
    route_handlers=[list_schedules, add_schedule, change_schedule, run_now, new_secret, remove_schedule],
    tags=["schedules"],
)
