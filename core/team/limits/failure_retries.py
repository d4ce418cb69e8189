"""Keeps an agent from its engine after a failure, for a while or until a person acts."""

from datetime import timedelta

from core.base.engines.common.protocol import EngineFailure
from core.base.store.rows import now
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.limits import account_outages
from core.team.messages import mail
from core.team.turns.leases import Lease
from core.team.workspace import events

BLIP_SECONDS = (1, 3)  # a fault that mends itself within seconds is not worth a person's attention
RETRY_SECONDS = (30, 60, 120, 300)
OUTAGE_SECONDS = 3600
QUIET_SECONDS, LONGEST_ASKED = 120, 24 * 3600
"""Of a wait that the server asks for."""


def is_frozen(agent: Agent) -> bool:
    return bool(agent.failure) and (agent.retry_at is None or agent.retry_at > now())


async def freeze(lease: Lease, failure: EngineFailure) -> None:
    await hold(lease.agent, lease.turn.thread, failure, for_person=bool(lease.turn.person))


async def hold(agent: Agent, thread: int, failure: EngineFailure, *, for_person: bool) -> None:
    """Longer after each passing failure; after any other, until a person acts."""
    agent = await Agent.get(agent.id)
    told = _outlook(agent)
    waits = (*BLIP_SECONDS, *RETRY_SECONDS)
    wait: float = waits[agent.failures] if agent.failures < len(waits) else OUTAGE_SECONDS
    failures = agent.failures + 1
    if failure.retry_after:
        wait = min(max(failure.retry_after, wait if failures > len(waits) else 0), LONGEST_ASKED)
        failures = max(failures, len(BLIP_SECONDS) + 1) if wait > QUIET_SECONDS else failures
    retry_at = now() + timedelta(seconds=wait) if failure.passing else None
    await agent.change(failure=str(failure), failures=failures, retry_at=retry_at)
    news = (agent.failure, outlook := _outlook(agent))
    others = (other for other in await agents.failing(agent.workspace) if other.id != agent.id)
    is_old_news = not for_person and any((other.failure, _outlook(other)) == news for other in others)
    if outlook and not (outlook == told and failure.passing) and not is_old_news:
        await events.emit(thread, "trouble", f"{failure} Nothing is lost: the work waits, {outlook}.")


async def hold_briefly(agent: Agent, failure: EngineFailure) -> None:
    """For a fault that is expected: nobody is told, and it does not count towards longer waits."""
    await agent.change(failure=str(failure), retry_at=now() + timedelta(seconds=BLIP_SECONDS[-1]))


async def thaw(agent: Agent) -> None:
    if agent.failure:
        await agent.change(failure="", failures=0, retry_at=None)


async def thaw_all(workspace_id: int) -> None:
    """A person has acted, or we have restarted, so whatever was wrong with the model may have been mended."""
    await account_outages.lift_unsure(workspace_id)
    for agent in await agents.failing(workspace_id):
        await thaw(agent)
        await mail.nudge(agent.id)


def seconds_frozen(agent: Agent) -> float | None:
    """How long until its next try, if one is planned."""
    left = (agent.retry_at - now()).total_seconds() if agent.retry_at else 0
    return left if left > 0 else None


def _outlook(agent: Agent) -> str:
    """What a person is told comes next; empty while they are told nothing."""
    if not agent.failure or (agent.retry_at and agent.failures <= len(BLIP_SECONDS)):
        return ""
    if agent.retry_at is None:
        return "until your next message or a restart (/stop drops it)"
    is_outage = agent.failures > len(BLIP_SECONDS) + len(RETRY_SECONDS)
    return "and from now on I try once an hour (/retry tries at once)" if is_outage else "and I keep trying"
