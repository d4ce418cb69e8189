"""Who has a say over which agents and issues. A person acts from above the CEO, and a manager from its own place."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.team.agents import chart
from core.team.agents.agents import Agent
from core.team.agents.chart import Chart
from core.team.messages import mail
from core.team.permissions.rights import Actor, as_actor, behind
from core.team.turns.leases import Lease
from core.team.workspace import people
from core.team.workspace.people import Person, Rank
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue, progress


@dataclass(frozen=True)
class Boss:
    actor: Actor
    workspace: Workspace
    chart: Chart
    settings: Settings | None
    """They name the default model, by which a seat is priced."""

    @property
    def name(self) -> str:
        return str(behind(self.actor).name)

    @property
    def is_person(self) -> bool:
        return isinstance(self.actor, Person)

    @property
    def top(self) -> Agent:
        """Whose free credit it draws on."""
        return self.chart.agents[self.actor.agent.id] if isinstance(self.actor, Lease) else self.chart.ceo

    def beneath(self, name: str) -> Agent:
        agent = self.chart.named(name)
        if not (self.is_person or self.chart.leads(self.top, agent.superior)):
            raise Refusal(f"You can act only on those beneath you, and {agent.name} is not.")
        return agent

    def self_or_beneath(self, name: str) -> Agent:
        return self.top if not name or self.chart.named(name).id == self.top.id else self.beneath(name)

    async def require(self, least: Rank) -> None:
        if isinstance(self.actor, Person):
            await people.require(self.actor, self.workspace, least)

    def require_say_over(self, issue: Issue) -> None:
        if issue.assignee and not any(self.chart.leads(self.top, each) for each in (issue.assignee, issue.manager)):
            raise Refusal(f"#{issue.number} is in the hands of another team: write to its manager or to your superior.")

    async def require_leave_to_move(self, issue: Issue) -> None:
        """Only an approver interrupts an issue that is under way, and no manager by itself moves a blocked one."""
        if isinstance(self.actor, Lease) and issue.status == "blocked":
            await require_a_person(self.actor, issue)
        if issue.step:
            await self.require("approver")


@asynccontextmanager
async def as_boss(
    actor: Actor, workspace_id: int, least: Rank, settings: Settings | None = None
) -> AsyncIterator[Boss]:
    async with as_actor(actor, workspace_id, least, "manager") as workspace:
        yield Boss(actor, workspace, await chart.load(workspace_id), settings)


async def require_a_person(lease: Lease, stuck: Issue) -> None:
    """Only an approver's word moves a stuck issue: a manager and a failing builder could wake each other all night."""
    for person_id in await people_heard(lease):
        if people.reaches(await people.role_of(await Person.get(person_id), stuck.workspace), "approver"):
            return
    raise Refusal(f"#{stuck.number} is {progress(stuck)}, and waits for a person who may approve. Say what you advise.")


async def people_heard(lease: Lease) -> set[int]:
    """Those who have written to the agent in this turn."""
    return set(filter(None, {lease.turn.person, *(each.person for each in await mail.handled_in(lease.turn.id))}))
