"""Whom a schedule is for. It is found by name once, and known by its row from then on."""

from dataclasses import dataclass

from core.base.system.refusal import Refusal
from core.team.agents import agents
from core.team.agents.agents import Agent, Role
from core.team.agents.chart import Chart
from core.team.automation.schedules import NOBODY, Schedule, ScheduleFields


@dataclass(frozen=True)
class Taker:
    """A hired agent, or a role to spawn, or with neither, nobody."""

    agent: Agent | None = None
    role: Role | None = None

    @property
    def name(self) -> str:
        found = self.agent or self.role
        return str(found.name) if found else NOBODY

    @property
    def columns(self) -> dict[str, int | None]:
        return {"agent": self.agent.id if self.agent else None, "role": self.role.id if self.role else None}


def named(team: Chart, wanted: ScheduleFields) -> Taker:
    if wanted.kind == "improve" or (wanted.kind == "routine" and agents.slug(wanted.who) == NOBODY):
        return Taker()
    name = wanted.who.strip() or ("builder" if wanted.kind == "routine" else team.ceo.name)
    agent = team.find(name)
    if agent and not agent.permanent:
        raise Refusal(f"{agent.name} leaves when its task is done: name a hired agent, or a role to spawn.")
    taker = Taker(agent) if agent else Taker(role=agents.called(team.roles.values(), name))
    if not (taker.agent or taker.role):
        raise Refusal(f"No agent or role is called {name[:80]}.")
    if taker.name not in names_in(team):
        raise Refusal(f"{taker.name} cannot take that: name a hired manager, or a builder or scout.")
    return taker


def names_in(team: Chart) -> list[str]:
    """All that may be chosen: hired agents, and then the roles that no agent is called after."""
    hired = [each for each in team.agents.values() if each.permanent and team.role(each).kind != "reviewer"]
    roles = [each for each in team.roles.values() if each.kind in ("builder", "scout") and not team.find(each.name)]
    return [each.name for each in hired] + [each.name for each in roles]


async def of(team: Chart, schedule: Schedule) -> Taker:
    """At a run. A routine's issues go up the chart from an agent that has retired, as its open ones did."""
    agent = await Agent.get(schedule.agent) if schedule.agent else None
    if schedule.kind == "heartbeat" and (agent.retired if agent else not schedule.role):
        who = agent.name if agent else "Its agent"
        raise Refusal(f"{who} is no longer on the team. Give it to another: /schedules {schedule.id} who NAME.")
    while agent and agent.retired:
        agent = await Agent.get(agent.superior)
    return Taker(agent, await Role.get(schedule.role) if schedule.role else None)
