"""What is around every page of a workspace: the ways to the others, and what the reader may do."""

from dataclasses import dataclass
from functools import partial
from typing import Annotated
from urllib.parse import urlencode

from litestar import Response
from litestar.params import QueryParameter
from litestar.response import Redirect

from core.base.store.rows import now
from core.control.reports import attention
from core.team.messages import people_inbox
from core.team.workspace import quiet_hours
from webview.access.visit import Visit
from webview.render.templates import html

Page = Response[str]
Skip = Annotated[int, QueryParameter(ge=0, le=10**9)]
"""How many of a list came on the pages before."""


@dataclass(frozen=True)
class Section:
    path: str
    label: str
    icon: str
    about: str = ""


SECTIONS = (
    Section("team", "Team", "team"),
    Section("attention", "Needs you", "bell"),
    Section("chat", "Chat", "chat"),
    Section("issues", "Docket", "board"),
    Section("kb", "Knowledge", "book"),
    Section("goals", "Goals", "target"),
    Section("schedules", "Schedules", "clock"),
    Section("costs", "Costs", "chart"),
    Section("sources", "Sources", "branch"),
    Section("hub", "Mail hub", "mail"),
    Section("settings", "Settings", "settings"),
)
"""A phone shows the first five in its bar, and the rest behind More."""
SETTINGS = (
    Section("workspaces", "Workspaces", "grid", "Name, colour, and further workspaces"),
    Section("sources", "Sources", "branch", "Repositories, their branch and their checks"),
    Section("roster", "Roster", "team", "Roles, their models and instructions"),
    Section("accounts", "Accounts", "chip", "Logins, keys and local servers"),
    Section("machines", "Machines", "machines", "Where agents run"),
    Section("permissions", "Permissions", "shield", "What runs without asking"),
    Section("people", "People", "person", "Who is here, and what they may do"),
    Section("voice", "Voice", "microphone", "The microphone and spoken replies"),
    Section("clock", "Quiet hours", "clock", "Your time zone, quiet hours and digest"),
    Section("keys", "Devices and tokens", "key", "Where you are signed in, and the API"),
)


async def page(request: Visit, template: str, /, **values: object) -> Page:
    workspace = request.workspace
    waiting = len(await attention.needs(workspace.id)) + await people_inbox.count_unread(workspace.id, request.person)
    _, _, _, section, *rest = [*request.scope["path"].split("/"), ""]
    frame = {"sections": SECTIONS, "section": section, "settings_sections": SETTINGS, "subsection": rest[0]}
    return await part(request, template, waiting=waiting, workspaces=request.state.workspaces, **frame, **values)


def moved(request: Visit, path: str = "", **changed: str) -> Page:
    """The same page, under the present name of what it is about."""
    query = urlencode(dict(request.query_params.items()) | changed)
    return Redirect((path or request.url.path) + (f"?{query}" if query else ""))


async def part(request: Visit, template: str, /, **values: object) -> Page:
    """With no frame, as for a sheet."""
    number = request.workspace.id
    return await html(
        template,
        workspace=request.workspace,
        person=request.person,
        may=request.may,
        here=quiet_hours.local(request.person, now()),
        signed=partial(request.app.state.signatures.address, request.key),
        base=f"/w/{number}",
        api=f"/api/workspaces/{number}",
        **values,
    )
