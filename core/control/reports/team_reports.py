"""The org chart and the roster, with experience and credits."""

from dataclasses import dataclass
from decimal import Decimal

from core.base.system.settings import Settings
from core.control.reports import agent_states
from core.team.agents import chart, credits, experience, seats
from core.team.agents.agents import Agent, Role
from core.team.agents.experience import Experience
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues

MOST_AGENTS = 200


@dataclass(frozen=True)
class Member:
    agent: Agent
    role: Role
    depth: int
    state: str
    why: str
    """It is not at work."""
    has_work: bool
    issues: list[int]
    """The numbers of those that it has, or is to review."""
    free: Decimal
    standing: Experience


@dataclass(frozen=True)
class Offer:
    role: Role
    model: str
    seat: Decimal
    standing: Experience


async def members(workspace_id: int) -> list[Member]:
    """Each before its own team."""
    team, standings = await chart.load(workspace_id), await experience.standings(workspace_id)
    agents, in_hand = team.subtree(team.ceo), await issues.in_hand(workspace_id)
    heads = {agent.superior for agent in agents}
    return [
        Member(
            agent,
            team.role(agent),
            len(team.above(agent)),
            now.state,
            now.why,
            now.has_work,
            [each.number for each in in_hand if agent.id in (each.assignee, each.reviewer) or agent.issue == each.id],
            team.free(agent) if agent.id in heads else agent.credits,
            standings.of_agent(agent),
        )
        for agent, now in zip(agents, await agent_states.of(await Workspace.get(workspace_id), agents), strict=True)
    ]


async def roster(workspace_id: int, settings: Settings) -> list[Offer]:
    team, standings = await chart.load(workspace_id), await experience.standings(workspace_id)
    return [
        Offer(role, seats.model_of(settings, role), await seats.cost(settings, role), standings.of_role(role.id))
        for role in team.roles.values()
    ]


async def for_manager(workspace_id: int, settings: Settings) -> str:
    team = [
        f"{'  ' * each.depth}- {each.agent.name} ({each.role.name}, {'hired' if each.agent.permanent else 'spawned'}): "
        + "; ".join(filter(None, [doing(each), holding(each), record_of(each.role, each.standing)]))
        for each in (await members(workspace_id))[:MOST_AGENTS]
    ]
    roles = [
        f"- {each.role.name} ({each.role.kind}): "
        + "; ".join(
            filter(None, [f"{each.model}, seat {credits.shown(each.seat)}", record_of(each.role, each.standing)])
        )
        for each in await roster(workspace_id, settings)
    ]
    return "\n".join(["The team:", *team, "", "The roster:", *roles])


def doing(member: Member) -> str:
    numbers = ", ".join(f"#{number}" for number in member.issues[:10]) + (", …" if len(member.issues) > 10 else "")
    return f"{member.state} ({numbers})" if numbers else member.state


def holding(member: Member) -> str:
    if member.role.kind != "manager":
        return ""
    return f"{credits.shown(member.free)} of {credits.shown(member.agent.credits)} credits free"


def record_of(role: Role, standing: Experience) -> str:
    """Only builders and reviewers earn experience."""
    if role.kind not in ("builder", "reviewer"):
        return ""
    if not standing.merges:
        return standing.level
    domains = ", ".join(f"{domain} {points}" for domain, points in standing.by_domain.items())
    rate, each = standing.first_passes / standing.merges, standing.tokens // standing.merges
    spent = f"{each:,} tokens each (estimated)" if standing.estimated_requests else f"{each:,} tokens each"
    return f"{standing.level} (XP: {domains}), {rate:.0%} of {standing.merges} at first pass, {spent}"
