"""Changing an agent that is on the team: its name, place, grant, charter and lines, and whether it is paused."""

from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

from core.base.system.refusal import Refusal
from core.control.actions.act_result import ActResult
from core.control.actions.agents import agent_hire
from core.control.actions.authority import Boss, as_boss
from core.control.actions.lifecycle import dispatch
from core.team.agents import agents, audiences, credits, permission_modes
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions.rights import Actor


@dataclass(frozen=True)
class Change:
    """What is None stays as it is."""

    name: str | None = None
    under: str | None = None
    grant: Decimal | None = None
    """The whole of it, and not an addition."""
    charter: str | None = None
    team_charter: str | None = None
    paused: bool | None = None
    open_line: str | None = None
    close_line: str | None = None
    """An agent's name, or "person"."""


async def change(actor: Actor, workspace_id: int, name: str, wanted: Change) -> ActResult[Agent]:
    if wanted == Change():
        raise Refusal("Say what to change.")
    async with as_boss(actor, workspace_id, "approver") as boss:
        agent = boss.beneath(name)
        former_name = agent.name
        if wanted.name is not None:
            await _rename(agent, await agent_hire.unused_name(workspace_id, wanted.name, agent.id))
        if wanted.under is not None:
            await _move(boss, agent, boss.self_or_beneath(wanted.under))
        if wanted.grant is not None:
            await set_grant(boss, agent, wanted.grant)
        for part in ("charter", "team_charter"):
            if (text := getattr(wanted, part)) is not None:
                await agent.change(**{part: agent_hire.valid_charter(text)})
        if wanted.paused is not None:
            await _pause(boss, agent, paused=wanted.paused)
        if wanted.open_line is not None:
            await _open_line(boss, agent, _other(boss, wanted.open_line))
        if wanted.close_line is not None:
            await _close_line(agent, _other(boss, wanted.close_line))
        await dispatch.dispatch(workspace_id)
        return ActResult(agent, " ".join(_sentences(boss, agent, former_name, wanted)))


async def set_grant(boss: Boss, agent: Agent, grant: Decimal) -> None:
    """The CEO's is the workspace's whole capacity, which only an owner sets."""
    team = boss.chart
    if team.role(agent).kind != "manager" or agent.pending:
        raise Refusal(f"Only a manager that has started has a use for credits, and {agent.name} is not one.")
    if grant < (staked := agent.credits - team.free(agent)):
        raise Refusal(f"The team of {agent.name} takes {credits.shown(staked)} credits: retire or move someone first.")
    if agent.superior is None:
        await boss.require("owner")
    else:
        await team.make_room(team.agents[agent.superior], boss.top, grant - agent.credits)
    await agent.change(credits=grant)


def _sentences(boss: Boss, agent: Agent, former_name: str, wanted: Change) -> Iterator[str]:
    if wanted.name is not None:
        yield f"{former_name} is now called {agent.name}."
    if wanted.under is not None:
        yield f"{agent.name} now reports to {boss.chart.agents[agent.superior].name}."
    if wanted.grant is not None:
        yield f"{agent.name} has a grant of {credits.shown(agent.credits)} credits."
    if wanted.charter is not None:
        yield f"The charter of {agent.name} holds from its next turn."
    if wanted.team_charter is not None:
        yield f"The charter for the team of {agent.name} holds from their next turns."
    if wanted.paused:
        yield paused_in_words(agent)
    elif wanted.paused is not None:
        yield f"{agent.name} is no longer paused."
        if boss.workspace.paused:
            yield f"{boss.workspace.name} still is."
    if wanted.open_line is not None:
        yield f"{agent.name} has an audience with {wanted.open_line}."
    if wanted.close_line is not None:
        yield f"{agent.name} no longer has an audience with {wanted.close_line}."


def paused_in_words(agent: Agent) -> str:
    return f"{agent.name} is paused, and its mail is kept."


async def _rename(agent: Agent, name: str) -> None:
    """A former name leads to the agent that had it last."""
    if earlier := agents.once_called(await agents.every(agent.workspace), agent.name):
        others = [each for each in earlier.former_names if agents.slug(each) != agents.slug(agent.name)]
        await earlier.change(former_names=others)
    former_names = (await Agent.get(agent.id)).former_names
    await agent.change(name=name, former_names=[*former_names, agent.name])


async def _move(boss: Boss, agent: Agent, superior: Agent) -> None:
    team = boss.chart
    if team.leads(agent, superior.id):
        where = "itself" if superior.id == agent.id else f"{superior.name}, who is beneath it"
        raise Refusal(f"{agent.name} cannot move under {where}.")
    height = max(len(team.above(each)) for each in team.subtree(agent)) - len(team.above(agent)) + 1
    team.require_room_under(superior, height=height, for_hired=agent.permanent)
    await team.grant(credits.carried(team.agents, agent.id, superior.id))
    bound = await permission_modes.inherited(agent.id)
    await agent.change(superior=superior.id)
    now = await permission_modes.inherited(agent.id)
    if not boss.is_person and permission_modes.narrowest(bound, now) != now:
        await agent.change(mode=bound)  # only a person widens a mode


async def _pause(boss: Boss, agent: Agent, *, paused: bool) -> None:
    if agent.paused_by == "person" and not boss.is_person:
        if paused:
            return
        raise Refusal(f"A person paused {agent.name}, and only a person can resume it.")
    await agent.change(paused_by=("person" if boss.is_person else "agent") if paused else "")
    await mail.nudge(agent.id)


def _other(boss: Boss, name: str) -> Agent | None:
    return None if agents.slug(name) in audiences.PEOPLE else boss.chart.named(name)


async def _open_line(boss: Boss, agent: Agent, other: Agent | None) -> None:
    if other is agent:
        raise Refusal(f"{agent.name} needs no line to itself.")
    if not (boss.is_person or other is boss.top or await audiences.has_line(boss.chart, boss.top, other)):
        raise Refusal("You cannot grant a line that you do not have yourself: ask your superior.")
    await audiences.grant(agent, other)
    await mail.send(agent, "note", f"You may now write to {other.name if other else 'the person'}.", wakes=False)


async def _close_line(agent: Agent, other: Agent | None) -> None:
    if not await audiences.is_granted(agent, other):
        raise Refusal(f"{agent.name} has no audience with {other.name if other else 'people'}.")
    await audiences.revoke(agent, other)
