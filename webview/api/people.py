"""The people of a workspace."""

from dataclasses import dataclass

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.control.actions.admin import people_acts
from core.team.workspace import people
from webview.access.guard import require_session
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, Secret, delete, post


class Rank(Body):
    role: people.Rank


@dataclass(frozen=True)
class Person:
    id: int
    name: str
    role: str


@get("/people")
async def list_people(request: Visit) -> list[Person]:
    return [Person(each.id, each.name, role) for each, role in await people.members_of(request.workspace.id)]


@put("/people/{number:int}")
async def set_rank(request: Visit, number: FromPath[int], data: JSONBody[Rank]) -> Done:
    return Done.of(await people_acts.set_role(*request.within, str(number), data.role))


@delete("/people/{number:int}")
async def remove_person(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await people_acts.set_role(*request.within, str(number), people_acts.REMOVE))


@post("/invitations")
async def invite(request: Visit, data: JSONBody[Rank]) -> Secret:
    """It takes a session."""
    require_session(request.key)
    invited = await people_acts.invite(*request.within, data.role, request.settings)
    return Secret(f"{invited.sentence}\n\n{request.site.how_to_join(invited.facts)}", f"/start {invited.facts}")


@get("/invitations")
async def list_invitations(request: Visit) -> list[people_acts.Invitation]:
    """Those that nobody has used yet."""
    return await people_acts.invitations(request.person, request.workspace)


@delete("/invitations/{number:int}")
async def withdraw_invitation(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await people_acts.withdraw_invitation(*request.within, number))


router = Router(
    "/",
    route_handlers=[list_people, set_rank, remove_person, invite, list_invitations, withdraw_invitation],
    tags=["team"],
)
