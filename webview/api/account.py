"""What is a person's own, and belongs to no workspace."""

from dataclasses import dataclass
from datetime import datetime

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.base.system import web_address
from core.control.actions.admin import preference_acts, workspace_acts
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
class Key:
    id: int
    kind: str
    name: str
    used: datetime


@get("/workspaces")
async def list_workspaces(request: Visit) -> list[Seat]:
    """Those that you are in, with your role there."""
    return [
        Seat(each.id, each.name, await people.role_of(request.person, each.id)) for each in request.state.workspaces
    ]


@post("/workspaces")
async def create_workspace(request: Visit, data: JSONBody[Named]) -> Seat:
    """For whoever runs the installation."""
    made = await workspace_acts.create_workspace(request.person, data.name)
    return Seat(made.id, made.name, "owner")


@put("/me/clock")
async def set_clock(request: Visit, data: JSONBody[Clock]) -> Done:
    await preference_acts.set_clock(request.person, data)
    return Done("Saved.")


@put("/me/speech")
async def set_speech(request: Visit, data: JSONBody[Speech]) -> Done:
    await preference_acts.set_speech(request.person, data)
    return Done("Saved.")


@get("/me/keys")
async def list_keys(request: Visit) -> list[Key]:
    """Your sessions and tokens."""
    return [Key(key.id, key.kind, key.name, key.used) for key in await web_keys.of(request.person)]


@post("/me/tokens")
async def create_token(request: Visit, data: JSONBody[Named]) -> Secret:
    """It takes a session: a token cannot make another."""
    require_session(request.key)
    return Secret(
        "Copy this token now: it cannot be shown again.", await web_keys.issue(request.person, "token", data.name)
    )


@post("/me/links")
async def create_link(request: Visit) -> Secret:
    """A one-time address that signs another device in. It takes a session."""
    require_session(request.key)
    link = web_address.sign_in(web_address.best(request.settings), await web_keys.issue(request.person, "link"))
    return Secret(f"Open this on the other device, within {web_keys.LINK_MINUTES} minutes.", link)


@delete("/me/keys/{number:int}")
async def revoke_key(request: Visit, number: FromPath[int]) -> Done:
    return Done(f"Revoked {(await web_keys.revoke(request.person, number)).name}.")


router = Router(
    "/",
    route_handlers=[
        *(list_workspaces, create_workspace, set_clock, set_speech),
        *(list_keys, create_token, create_link, revoke_key),
    ],
    tags=["you"],
)
