"""The settings, a page each."""

import zoneinfo

from litestar import Router, get

from core.base.speech.speaker import ONLINE_VOICES
from core.control.actions.admin import people_acts
from core.control.actions.agents import role_acts
from core.control.reports import model_reports, rule_reports, source_reports, team_reports, worker_reports
from core.team.agents import agents
from core.team.agents.agents import FORGE_MODES
from core.team.agents.default_roles import KINDS
from core.team.agents.permission_modes import MEANINGS
from core.team.limits import account_states
from core.team.permissions import rights, rule_lines
from core.team.workspace import people, sources, voice_choices, web_keys
from core.work.forge import local_model
from webview.access.visit import Visit
from webview.pages.frame import Page, page


@get()
async def index(request: Visit) -> Page:
    return await page(request, "settings/frame.html")


@get("/workspaces")
async def workspaces(request: Visit) -> Page:
    return await page(request, "settings/workspaces.html")


@get("/sources")
async def source_settings(request: Visit) -> Page:
    present, role = await sources.of(request.workspace.id), await people.role_of(request.person, request.workspace.id)
    settings = {each.id: await source_reports.settings(each, with_values=role == "owner") for each in present}
    return await page(request, "settings/sources.html", sources=present, source_settings=settings)


@get("/roster")
async def roster(request: Visit) -> Page:
    offers = await team_reports.roster(request.workspace.id, request.settings)
    choices = {"kinds": KINDS, "accounts": account_states.account_names(request.settings), "efforts": role_acts.EFFORTS}
    forge = {"forge_modes": FORGE_MODES, "has_local_model": local_model.name_in(request.settings)}
    return await page(
        request,
        "settings/roster.html",
        offers=offers,
        record_of=team_reports.record_of,
        needed_roles=role_acts.NEEDED,
        **choices,
        **forge,
    )


@get("/accounts")
async def accounts(request: Visit) -> Page:
    return await page(
        request, "settings/accounts.html", accounts=await model_reports.listing(*request.within, request.settings)
    )


@get("/machines")
async def machine_settings(request: Visit) -> Page:
    found = await worker_reports.standings(*request.within)
    active, roles = await agents.active(request.workspace.id), await agents.roster(request.workspace.id)
    hired = [agent for agent in active if agent.permanent or agent.machine]
    return await page(
        request,
        "settings/machines.html",
        machines=found,
        labels=list(dict.fromkeys(word for each in found for word in (each.name, *each.labels))),
        agents=hired,
        roles=[role for role in roles if not agents.called(hired, role.name)],
    )


@get("/permissions")
async def permission_settings(request: Visit) -> Page:
    return await page(
        request,
        "settings/permissions.html",
        described=rights.describe(request.site.machine),
        rules=await rule_lines.of(request.workspace.id),
        modes=await rule_reports.mode_lines(request.workspace.id, request.settings),
        meanings=MEANINGS,
        servers=await rule_reports.server_lines(request.workspace.id),
    )


@get("/people")
async def members(request: Visit) -> Page:
    return await page(
        request,
        "settings/people.html",
        members=await people.members_of(request.workspace.id),
        invitations=await people_acts.invitations(request.person, request.workspace) if request.may("owner") else [],
        rights=people_acts.RIGHTS,
    )


@get("/voice")
async def voice(request: Visit) -> Page:
    return await page(
        request, "settings/voice.html", choice=await voice_choices.of(request.person.id), voices=ONLINE_VOICES
    )


@get("/clock")
async def clock(request: Visit) -> Page:
    return await page(request, "settings/quiet_hours.html", zones=zoneinfo.available_timezones)


@get("/keys")
async def own_keys(request: Visit) -> Page:
    return await page(request, "settings/keys.html", keys=await web_keys.of(request.person), this_key=request.key.id)


router = Router(
    "/settings",
    route_handlers=[
        index,
        workspaces,
        source_settings,
        roster,
        accounts,
        machine_settings,
        permission_settings,
        members,
        voice,
        clock,
        own_keys,
    ],
)
