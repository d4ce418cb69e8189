"""The org chart, as it stands inside one transaction."""

from collections import defaultdict
from dataclasses import dataclass, field
from decimal import Decimal

from core.base.system.refusal import Refusal
from core.team.agents import agents, credits
from core.team.agents.agents import Agent, Role

DEEPEST = 10


@dataclass(frozen=True)
class Chart:
    agents: dict[int, Agent]
    """The active ones."""
    roles: dict[int, Role]
    removed_roles: dict[int, Role] = field(default_factory=dict)

    @property
    def ceo(self) -> Agent:
        return next(agent for agent in self.agents.values() if agent.superior is None)

    def role(self, agent: Agent) -> Role:
        return self.roles.get(agent.role) or self.removed_roles[agent.role]

    def find(self, name: str) -> Agent | None:
        return agents.called(self.agents.values(), name)

    def named(self, name: str) -> Agent:
        return agents.pick(list(self.agents.values()), name)

    def above(self, agent: Agent) -> list[Agent]:
        """Its superiors, the nearest first."""
        return [self.agents[each] for each in credits.chain(self.agents, agent.id)[1:]]

    def children(self, agent: Agent) -> list[Agent]:
        return [each for each in self.agents.values() if each.superior == agent.id]

    def subtree(self, agent: Agent) -> list[Agent]:
        """It and all beneath it, each before its own team."""
        teams = defaultdict(list)
        for each in self.agents.values():
            teams[each.superior].append(each)

        def walk(head: Agent) -> list[Agent]:
            return [head, *(each for child in teams[head.id] for each in walk(child))]

        return walk(agent)

    def leads(self, head: Agent, agent_id: int | None) -> bool:
        """Whether that agent is `head`, or is beneath it."""
        return agent_id in self.agents and head.id in credits.chain(self.agents, agent_id)

    def free(self, agent: Agent) -> Decimal:
        return credits.free(self.agents, agent.id)

    async def make_room(self, under: Agent, top: Agent, amount: Decimal) -> None:
        """Leave `under` that much free credit, drawing down the chain from `top`."""
        grants = credits.drawn(self.agents, under.id, top.id, amount)
        if grants is None:
            has = credits.shown(credits.within_reach(self.agents, under.id, top.id))
            raise Refusal(
                f"That takes {credits.shown(amount)} credits, and {top.name} can free {has}: "
                f"retire someone, or have the grant of {top.name} raised."
            )
        await self.grant(grants)

    async def grant(self, grants: credits.Grants) -> None:
        for agent_id, amount in grants.items():
            await self.agents[agent_id].change(credits=amount)

    def require_room_under(self, superior: Agent, *, height: int = 1, for_hired: bool) -> None:
        if self.role(superior).kind != "manager":
            raise Refusal(f"Only a manager has a team, and {superior.name} is a {self.role(superior).kind}.")
        if superior.pending or (for_hired and not superior.permanent):
            raise Refusal(
                f"{superior.name} is here for one epic, and its team retires with it: choose a hired manager."
            )
        if len(self.above(superior)) + 1 + height > DEEPEST:
            raise Refusal(f"The chart can be {DEEPEST} levels deep at most: choose someone higher up.")


async def load(workspace_id: int) -> Chart:
    active, roles = await agents.active(workspace_id), await agents.every_role(workspace_id)
    return Chart(
        {agent.id: agent for agent in active},
        {role.id: role for role in roles if not role.is_removed},
        {role.id: role for role in roles if role.is_removed},
    )
