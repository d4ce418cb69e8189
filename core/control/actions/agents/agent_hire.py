"""Hiring, retiring and rehiring."""

import re
from dataclasses import dataclass
from decimal import Decimal

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import dispatch, handover
from core.team.agents import agents, audiences, credits, seats
from core.team.agents.agents import Agent, Role
from core.team.limits import failure_retries
from core.team.messages import mail
from core.team.permissions.rights import Actor
from core.team.workspace import threads

LONGEST_NAME = 40
LONGEST_CHARTER = 20_000
RESERVED = (*audiences.PEOPLE, "team", "all", "everyone", "nobody", "none", "no-one", "pocketcrew", "default")


@dataclass(frozen=True)
class Hire:
    role: str
    name: str = ""
    under: str = ""
    """Empty for whoever hires; for a person, the CEO."""
    grant: Decimal | None = None
    charter: str = ""


async def hire(actor: Actor, workspace_id: int, wanted: Hire, settings: Settings | None = None) -> ActResult[Agent]:
    async with as_boss(actor, workspace_id, "approver", settings) as boss:
        role = await agents.role_named(workspace_id, wanted.role)
        agent = await add(boss, role, wanted, await seats.cost(settings, role))
        return ActResult(agent, f"Hired {agent.name}, under {boss.chart.agents[agent.superior].name}.")


async def add(boss: Boss, role: Role, wanted: Hire, seat: Decimal) -> Agent:
    if role.id == boss.chart.ceo.role:
        raise Refusal("A workspace has one CEO: hire a Tech Lead under it.")
    superior = boss.self_or_beneath(wanted.under)
    grant = await _make_room(boss, superior, role, seat, wanted.grant)
    named = {"name": await unused_name(boss.workspace.id, wanted.name)} if wanted.name else {}
    agent = await agents.add_agent(
        role,
        superior,
        label=None,
        issue=None,
        thread=await threads.home(boss.workspace.id),
        permanent=True,
        seat=seat,
        credits=grant,
        charter=valid_charter(wanted.charter),
        **named,
    )
    boss.chart.agents[agent.id] = agent
    return agent


async def retire(actor: Actor, workspace_id: int, name: str) -> ActResult[list[Agent]]:
    async with as_boss(actor, workspace_id, "approver") as boss:
        agent = boss.beneath(name)
        if agent.superior is None:
            raise Refusal("The CEO cannot retire: pause the workspace, or give the CEO a fresh conversation.")
        left = await handover.retire(agent, f"{boss.name} retired {agent.name}.", midway=True)
        await dispatch.dispatch(workspace_id)
        names, heir = ", ".join(each.name for each in left), await Agent.get(agent.superior)
        return ActResult(left, f"Retired {names}. Any issues go to {heir.name}, with their work.")


async def rehire(
    actor: Actor, workspace_id: int, name: str, under: str = "", settings: Settings | None = None
) -> ActResult[Agent]:
    """With its conversations, charter and experience; for good, and without its team."""
    async with as_boss(actor, workspace_id, "approver", settings) as boss:
        everyone = {agent.id: agent for agent in await agents.every(workspace_id)}
        agent = agents.called(everyone.values(), name)
        if agent is None or not agent.retired:
            raise Refusal(f"Nobody called {name[:80]} has retired.")
        above = (everyone[each] for each in credits.chain(everyone, agent.id)[1:])
        nearest = next(each for each in above if each.permanent and not each.retired)
        if not boss.chart.leads(boss.top, nearest.id):
            raise Refusal(f"You can act only on those beneath you, and {agent.name} was not.")
        superior, role = boss.self_or_beneath(under or nearest.name), boss.chart.role(agent)
        if role.is_removed:
            raise Refusal(f"{role.name}, the role of {agent.name}, is no longer on the roster: hire from one that is.")
        seat = await seats.cost(settings, role, agent.model, agent.account)
        grant = await _make_room(boss, superior, role, seat, None)
        if agent.issue:
            await mail.drop_about(agent.id, agent.issue)
        await agent.change(retired=False, permanent=True, pending=False, task="", issue=None)
        await agent.change(
            superior=superior.id, seat=seat, credits=grant, paused_by=agent.paused_by if not boss.is_person else ""
        )
        await failure_retries.thaw(agent)
        return ActResult(agent, f"Rehired {agent.name}, with its history, under {superior.name}.")


async def unused_name(workspace_id: int, name: str, own_id: int = 0) -> str:
    name = "-".join(name.strip().removeprefix("@").split())
    if len(name) > LONGEST_NAME or not re.fullmatch(r"\w([\w.-]*\w)?", name) or name.isdigit():
        raise Refusal(f"{name[:80]!r} cannot be an agent's name: use up to {LONGEST_NAME} letters, digits and dashes.")
    taken = [agents.slug(agent.name) for agent in await agents.every(workspace_id) if agent.id != own_id]
    if agents.slug(name) in (*taken, *RESERVED):
        raise Refusal(f"The name {name} is taken, perhaps by someone who has retired: choose another.")
    return name


def valid_charter(text: str) -> str:
    if len(text) > LONGEST_CHARTER:
        raise Refusal(f"That takes at most {LONGEST_CHARTER:,} characters: it is sent with every request.")
    return text.strip()


async def _make_room(boss: Boss, superior: Agent, role: Role, seat: Decimal, grant: Decimal | None) -> Decimal:
    """Returns the newcomer's grant."""
    boss.chart.require_room_under(superior, for_hired=True)
    if grant and role.kind != "manager":
        raise Refusal(f"Only a manager has a use for credits, and a {role.name} is a {role.kind}.")
    if grant is None:
        grant = credits.usual_grant(role.kind, credits.within_reach(boss.chart.agents, superior.id, boss.top.id) - seat)
    await boss.chart.make_room(superior, boss.top, seat + grant)
    return grant
