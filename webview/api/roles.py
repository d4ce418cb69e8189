"""The roster, and what a seat costs."""

from dataclasses import dataclass

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import team_reports
from core.team.agents import agents, credits
from webview.access.visit import Visit
from webview.api.shapes import Body, Credits, Done, delete, post


class RoleChange(Body):
    name: str
    """One that is not on the roster adds a role, which takes a kind."""
    kind: str | None = None
    engine: str | None = None
    account: str | None = None
    model: str | None = None
    effort: str | None = None
    instructions: str | None = None
    forge: str | None = None
    stronger_account: str | None = None
    stronger_model: str | None = None


class SeatPrice(Body):
    model: str
    credits: Credits


@dataclass(frozen=True)
class Role:
    name: str
    kind: str
    model: str
    seat: float
    level: str


@get("/roles")
async def list_roles(request: Visit) -> list[Role]:
    return [
        Role(each.role.name, each.role.kind, each.model, credits.plain(each.seat), each.standing.level)
        for each in await team_reports.roster(request.workspace.id, request.settings)
    ]


@post("/roles")
async def add_role(request: Visit, data: JSONBody[RoleChange]) -> Done:
    """It never changes one that is there."""
    await request.require("owner")
    if present := agents.called(await agents.roster(request.workspace.id), data.name):
        raise Refusal(f"The roster already has {present.name}: change that one, or choose another name.")
    return await _saved(request, data)


@put("/roles")
async def set_role(request: Visit, data: JSONBody[RoleChange]) -> Done:
    return await _saved(request, data)


@delete("/roles/{name:str}")
async def remove_role(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await role_acts.remove_role(*request.within, name))


@put("/seats")
async def set_seat(request: Visit, data: JSONBody[SeatPrice]) -> Done:
    return Done.of(
        await role_acts.set_seat(*request.within, data.model, credits.amount_of(data.credits), request.settings)
    )


async def _saved(request: Visit, data: RoleChange) -> Done:
    edit = RoleEdit(**data.model_dump(exclude={"name"}))
    return Done.of(await role_acts.set_role(*request.within, data.name, edit, request.settings))


router = Router("/", route_handlers=[list_roles, add_role, set_role, remove_role, set_seat], tags=["team"])
