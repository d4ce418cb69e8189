"""The org chart, and each agent's page."""

from urllib.parse import quote

from litestar import Router, get
from litestar.params import FromPath, FromQuery

from core.control.actions.agents.role_acts import EFFORTS
from core.control.reports import agent_activity, team_reports
from core.control.reports.team_reports import Member
from core.team.agents import account_choice, agents, audiences, chart, seats
from core.team.agents.agents import Role
from core.team.limits import account_states
from core.team.messages import asks, mail
from webview.access.visit import Visit
from webview.api.agents import anyone_called
from webview.pages import cards
from webview.pages.frame import Page, moved, page, part

MOST_RETIRED = 30


@get()
async def canvas(request: Visit) -> Page:
    team = await team_reports.members(request.workspace.id)
    running = {
        each.agent.id: seats.model_of(request.settings, each.role, each.agent.model, each.agent.account)
        for each in team
    }
    return await page(request, "team/canvas.html", team=team, models=running)


@get("/{name:str}/menu")
async def menu(request: Visit, name: FromPath[str]) -> Page:
    team = await chart.load(request.workspace.id)
    agent = team.named(name)
    managers = [each for each in team.subtree(team.ceo) if team.role(each).kind == "manager"]
    return await part(
        request,
        "team/menu.html",
        member=await _member(request, agent.id),
        superiors=[each for each in managers if not team.leads(agent, each.id) and each.id != agent.superior],
        beneath=len(team.subtree(agent)) - 1,
    )


@get("/{name:str}/hire")
async def hire(request: Visit, name: FromPath[str]) -> Page:
    team, everyone = await chart.load(request.workspace.id), await agents.every(request.workspace.id)
    return await part(
        request,
        "team/hire.html",
        under=team.named(name),
        managers=[each for each in team.subtree(team.ceo) if team.role(each).kind == "manager" and each.permanent],
        offers=[
            each
            for each in await team_reports.roster(request.workspace.id, request.settings)
            if each.role.id != team.ceo.role
        ],
        retired=[each for each in everyone if each.retired and each.permanent][-MOST_RETIRED:],
    )


@get("/{name:str}")
async def agent_page(request: Visit, name: FromPath[str], tab: FromQuery[str] = "", before: FromQuery[int] = 0) -> Page:
    """A conversation holds what others wrote in private, so it is not for viewers."""
    agent = await anyone_called(request, name)
    if not agents.called([agent], name):
        return moved(request, f"/w/{request.workspace.id}/team/{quote(agent.name)}")
    role, is_member = await Role.get(agent.role), request.may("member")
    turns = await agent_activity.conversation(agent, before) if is_member else []
    return await page(
        request,
        "team/agent.html",
        agent=agent,
        role=role,
        member=await _member(request, agent.id),
        model=seats.model_of(request.settings, role, agent.model, agent.account),
        account=account_choice.name_for(request.settings, role, agent),
        accounts=account_states.account_names(request.settings),
        efforts=EFFORTS,
        context=await agent_activity.context_used(agent),
        turns=turns,
        has_earlier=len(turns) == agent_activity.TURNS_AT_ONCE,
        before=before,
        inbox=[agent_activity.as_entry(each) for each in await mail.waiting(agent.id)] if is_member else [],
        cards=await cards.shown(await asks.open_for(agent)),
        tab=tab,
        audiences=await audiences.of(agent),
    )


async def _member(request: Visit, agent_id: int) -> Member | None:
    return next((each for each in await team_reports.members(request.workspace.id) if each.agent.id == agent_id), None)


router = Router("/team", route_handlers=[canvas, menu, hire, agent_page])
