"""What is a person's own, and belongs to no workspace."""

from dataclasses import dataclass
from datetime import datetime

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.base.system import web_address
from core.control.actions.admin import preference_acts, web_key_acts, workspace_acts
from core.control.actions.admin.preference_acts import Clock, Speech
from core.team.workspace import people, web_keys
from webview.access.guard import require_session
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, Secret, delete, post


class Named(Body):
    name: str


@dataclass(frozen=True)
class Seat:
    id: int
    name: str
    role: str


@dataclass(frozen=True)
class NewSeat(Seat):
    message: str


class Zone(Body):
    zone: str


@dataclass(frozen=True)
class Key:
    id: int
    kind: str
    name: str
    used: datetime | None


@get("/workspaces")
async def list_workspaces(request: Visit) -> list[Seat]:
    """Those that you are in, with your role there."""
    return [
        Seat(each.id, each.name, await people.role_of(request.person, each.id)) for each in request.state.workspaces
    ]


@post("/workspaces")
async def create_workspace(request: Visit, data: JSONBody[Named]) -> NewSeat:
    """For whoever runs the installation."""
    made = await workspace_acts.create_workspace(request.person, data.name)
    return NewSeat(made.facts.id, made.facts.name, "owner", made.sentence)


@put("/me/clock")
async def set_clock(request: Visit, data: JSONBody[Clock]) -> Done:
    return Done.of(await preference_acts.set_clock(request.person, data))


@put("/me/zone")
async def set_zone(request: Visit, data: JSONBody[Zone]) -> Done:
    return Done.of(await preference_acts.set_zone(request.person, data.zone))


@put("/me/speech")
async def set_speech(request: Visit, data: JSONBody[Speech]) -> Done:
    return Done.of(await preference_acts.set_speech(request.person, data))


@get("/me/keys")
async def list_keys(request: Visit) -> list[Key]:
    """Your sessions and tokens."""
    return [Key(key.id, key.kind, key.name, key.last_used) for key in await web_keys.of(request.person)]


@post("/me/tokens")
async def create_token(request: Visit, data: JSONBody[Named]) -> Secret:
    """It takes a session: a token cannot make another."""
    require_session(request.key)
    made = await web_key_acts.new_token(request.person, data.name)
    return Secret(made.sentence, made.facts)


@post("/me/links")
async def create_link(request: Visit) -> Secret:
    """A one-time address that signs another device in. It takes a session."""
    require_session(request.key)
    made = await web_key_acts.new_link(request.person, web_address.best(request.settings))
    return Secret(f"{made.sentence} Open it on the other device.", made.facts)


@delete("/me/keys/{number:int}")
async def revoke_key(request: Visit, number: FromPath[int]) -> Done:
    return Done.of(await web_key_acts.revoke(request.person, number))


router = Router(
    "/",
    route_handlers=[
        *(list_workspaces, create_workspace, set_clock, set_zone, set_speech),
        *(list_keys, create_token, create_link, revoke_key),
    ],
    tags=["you"],
)
