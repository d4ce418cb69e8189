"""The workspace's place at a mail hub, and its mail with other organisations."""

from typing import Any, Literal

from litestar import Router, get, put
from litestar.params import FromPath, JSONBody

from core.control.actions.messages import hub_mail_acts, hub_member_acts
from core.control.reports import hub_reports as report
from core.team.messages import hub_contacts
from webview.access.visit import Visit
from webview.api.files import attached
from webview.api.shapes import Body, Done, delete, post

MOST_MAILS = 50


class Joining(Body):
    address: str
    name: str = ""
    about: str = ""


class Ruling(Body):
    standing: Literal["allowed", "blocked"]


class Writer(Body):
    may: bool


class Letter(Body):
    to: str
    text: str = ""
    attachments: tuple[str, ...] = ()


@get()
async def read_hub(request: Visit) -> dict[str, Any]:
    """Your address, the agents that may write out, and the other organisations. It calls the hub."""
    return await report.status(await hub_contacts.require_hub(request.workspace.id))


@put()
async def join_hub(request: Visit, data: JSONBody[Joining]) -> Done:
    return Done.of(await hub_member_acts.join(request.person, request.workspace, data.address, data.name, data.about))


@delete()
async def leave_hub(request: Visit) -> Done:
    return Done.of(await hub_member_acts.leave(*request.within))


@put("/contacts/{name:str}")
async def rule_on(request: Visit, name: FromPath[str], data: JSONBody[Ruling]) -> Done:
    return Done.of(await hub_member_acts.set_standing(request.person, request.workspace, name, data.standing))


@put("/writers/{name:str}")
async def set_writer(request: Visit, name: FromPath[str], data: JSONBody[Writer]) -> Done:
    return Done.of(await hub_member_acts.set_writer(*request.within, name, may=data.may))


@get("/mail")
async def list_outside_mail(request: Visit) -> list[dict[str, Any]]:
    """The latest, oldest first. Its attachments are names under /files."""
    hub = await hub_contacts.require_hub(request.workspace.id)
    return [
        await report.row(request.settings.home, hub, each) | {"attachments": each.attachments.splitlines()}
        for each in await hub_contacts.latest(hub, MOST_MAILS)
    ]


@post("/mail")
async def write_out(request: Visit, data: JSONBody[Letter]) -> Done:
    paths = attached(request, data.attachments)
    return Done.of(await hub_mail_acts.send_as_person(request.person, request.workspace, data.to, data.text, paths))


router = Router(
    "/hub",
    route_handlers=[read_hub, join_hub, leave_hub, rule_on, set_writer, list_outside_mail, write_out],
    tags=["hub"],
)
