"""The roster, and the people of a workspace."""

from dataclasses import dataclass

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.admin import people_acts
from core.control.actions.agents import role_acts
from core.control.actions.agents.role_acts import RoleEdit
from core.control.reports import org_reports
from core.team.agents import agents, credits
from core.team.workspace import people
from webview.access.guard import require_session
from webview.access.visit import Visit
from webview.api.shapes import Body, Credits, Done, Secret, delete, post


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


class SeatPrice(Body):
    model: str
    credits: Credits


class Rank(Body):
    role: people.Rank


@dataclass(frozen=True)
class Role:
    name: str
    kind: str
    model: str
    seat: float
    level: str


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    role: str


@get("/roles")
async def list_roles(request: Visit) -> list[Role]:
    return [
        Role(each.role.name, each.role.kind, each.model, credits.plain(each.seat), each.standing.level)
        for each in await org_reports.roster(request.workspace.id, request.settings)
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


@put("/seats")
async def set_seat(request: Visit, data: JSONBody[SeatPrice]) -> Done:
    await role_acts.set_seat(*request.within, data.model, credits.amount_of(data.credits), request.settings)
    return Done("Saved.")


@get("/people")
async def list_people(request: Visit) -> list[Person]:
    return [Person(each.id, each.name, role) for each, role in await people.members_of(request.workspace.id)]


@put("/people/{number:int}")
async def set_rank(request: Visit, number: FromPath[int], data: JSONBody[Rank]) -> Done:
    return Done(f"{(await people_acts.set_role(*request.within, str(number), data.role)).name} is now {data.role}.")


@delete("/people/{number:int}")
async def remove_person(request: Visit, number: FromPath[int]) -> Done:
    return Done(
        people_acts.removal_in_words(await people_acts.set_role(*request.within, str(number), people_acts.REMOVE))
    )


@post("/invitations")
async def invite(request: Visit, data: JSONBody[Rank]) -> Secret:
    """It takes a session."""
    require_session(request.key)
    code = await people_acts.invite(*request.within, data.role)
    return Secret(
        f"One person sends this to the bot, privately and within 24 hours, to become {data.role}.", f"/start {code}"
    )


async def _saved(request: Visit, data: RoleChange) -> Done:
    edit = RoleEdit(**data.model_dump(exclude={"name"}))
    return Done(f"Saved {(await role_acts.set_role(*request.within, data.name, edit, request.settings)).name}.")


router = Router(
    "/",
    route_handlers=[list_roles, add_role, set_role, set_seat, list_people, set_rank, remove_person, invite],
    tags=["team"],
)
