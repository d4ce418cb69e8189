"""The org chart, and each agent on it."""

from dataclasses import dataclass

from litestar import Router, get, patch
from litestar.params import FromPath, FromQuery, JSONBody

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit, agent_hire, agent_model, pause_acts
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.agent_hire import Hire
from core.control.reports import agent_activity, team_reports
from core.team.agents import agents, credits, seats
from core.team.agents.agents import Agent
from webview.access.visit import Visit
from webview.api.shapes import Body, Credits, Done, delete, post


class NewAgent(Body):
    role: str
    name: str = ""
    under: str = ""
    grant: Credits | None = None
    charter: str = ""


class AgentChange(Body):
    name: str | None = None
    under: str | None = None
    grant: Credits | None = None
    charter: str | None = None
    team_charter: str | None = None
    paused: bool | None = None
    open_line: str | None = None
    """Grants an audience: an agent's name, or "person"."""
    close_line: str | None = None


@dataclass(frozen=True)
class Member:
    name: str
    role: str
    superior: str | None
    state: str
    issues: list[int]
    model: str
    level: str
    seat: float
    grant: float
    free: float


@dataclass(frozen=True)
class Changed:
    message: str
    name: str


@get()
async def list_agents(request: Visit) -> list[Member]:
    """Each before its own team."""
    team = await team_reports.members(request.workspace.id)
    names = {each.agent.id: each.agent.name for each in team}
    return [
        Member(
            *(each.agent.name, each.role.name, names.get(each.agent.superior), each.state, each.issues),
            *(seats.model_of(request.settings, each.role, each.agent.model, each.agent.account), each.standing.level),
            *map(credits.plain, (each.agent.seat, each.agent.credits, each.free)),
        )
        for each in team
    ]


@post()
async def hire(request: Visit, data: JSONBody[NewAgent]) -> Done:
    grant = None if data.grant is None else credits.amount_of(data.grant)
    wanted = Hire(grant=grant, **data.model_dump(exclude={"grant"}))
    return Done.of(await agent_hire.hire(*request.within, wanted, request.settings))


@patch("/{name:str}")
async def change_agent(request: Visit, name: FromPath[str], data: JSONBody[AgentChange]) -> Changed:
    """Move, rename, pause or resume it, or set its grant, charters or audiences."""
    grant = None if data.grant is None else credits.amount_of(data.grant)
    changed = await agent_edit.change(*request.within, name, Change(grant=grant, **data.model_dump(exclude={"grant"})))
    return Changed(changed.sentence, changed.facts.name)


@delete("/{name:str}")
async def retire(request: Visit, name: FromPath[str]) -> Done:
    """With its team."""
    return Done.of(await agent_hire.retire(*request.within, name))


@post("/{name:str}/rehire")
async def rehire(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await agent_hire.rehire(*request.within, name, settings=request.settings))


@post("/{name:str}/stop")
async def stop_agent(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await pause_acts.stop(*request.within, name))


@post("/{name:str}/retry")
async def retry(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await agent_model.retry(*request.within, name))


@post("/{name:str}/reset")
async def reset(request: Visit, name: FromPath[str]) -> Done:
    return Done.of(await agent_model.reset(*request.within, name))


@get("/{name:str}/turns")
async def turns(request: Visit, name: FromPath[str], before: FromQuery[int] = 0) -> list[agent_activity.Account]:
    """Its latest turns, or those before the one given. It takes the member role."""
    await request.require("member")
    return await agent_activity.conversation(await anyone_called(request, name), before)


async def anyone_called(request: Visit, name: str) -> Agent:
    """Retired or not, and now or before a rename."""
    everyone = await agents.every(request.workspace.id)
    if agent := agents.called(everyone, name) or agents.once_called(everyone, name):
        return agent
    raise Refusal(f"Nobody here has ever been called {name[:80]}.")


router = Router(
    "/agents",
    route_handlers=[list_agents, hire, change_agent, retire, rehire, stop_agent, retry, reset, turns],
    tags=["agents"],
)
