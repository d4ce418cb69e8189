"""The gate. No engine starts, and none that can be asked makes a request, without passing it."""

import asyncio
import random

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import now
from core.base.system import sleep_clock
from core.team.agents import escalations
from core.team.agents.agents import Agent
from core.team.limits import (
    budget_cards,
    budgets,
    failure_retries,
    hold_cards,
    loop_breaker,
    subscription_windows,
    usage,
)
from core.team.messages import asks, mail
from core.team.messages.cards import Card
from core.team.messages.mail import Mail
from core.team.turns import leases
from core.team.turns.leases import Lease
from core.team.workspace.workspaces import Workspace

CROWDED_SECONDS = 0.5
# The mark comes before the count, so that of two turns that ask at once, at least one sees the other.
# It means nothing once Postgres has crashed, so it does not wait for the disk.
MARK = """
    UPDATE turn SET active = $2, in_flight = in_flight OR $3, slept = $4
    FROM agent JOIN workspace ON workspace.id = agent.workspace
    WHERE turn.id = $1 AND agent.id = turn.agent RETURNING paused OR paused_by <> '',
        set_config('synchronous_commit', 'off', true)"""


class Held(Exception):
    """The turn must end before its next request, and goes on by itself. The text names the cause."""


class OverLimit(Exception):
    """The turn must end, and goes on only if a person says so on this card."""

    def __init__(self, card: Card) -> None:
        self.card = card


class Looping(OverLimit):
    """The loop breaker has tripped. A stronger model may go on in place of the card."""

    def __init__(self, card: Card, why: str) -> None:
        super().__init__(card)
        self.why = why


async def lets_start(workspace: Workspace, agent: Agent, first: Mail, *, account: str, issue: int | None) -> bool:
    """Whether the agent may turn to that mail, on that issue. Whoever has to hear why not is told."""
    if workspace.paused or agent.retired or agent.paused_by or agent.pending or failure_retries.is_frozen(agent):
        return False
    for ask in await asks.open_for(agent, "permission", "limit"):
        if ask.kind == "permission" or not await _is_addressed_afresh(agent):
            return False
    if await _breaks_a_loop(agent, first, issue) or await budget_cards.holds(agent, first, issue):
        return False
    return bool(first.person) or not await subscription_windows.holds(workspace.id, account)


async def pass_request(lease: Lease, most_requests: int) -> None:
    """Near a limit it waits for the requests that other turns have in flight, to see what they leave."""
    while await look(lease, most_requests, to_request=True):
        await fetch("UPDATE turn SET in_flight = false WHERE id = $1", lease.turn.id)
        await asyncio.sleep(random.uniform(0, CROWDED_SECONDS))


async def look(lease: Lease, most_requests: int, *, to_request: bool = False) -> bool:
    """Raise if the turn must end. Returns whether other turns' requests may use up what is left of a budget."""
    agent, turn = lease.agent, lease.turn
    if await fetch_value(MARK, turn.id, now(), to_request, sleep_clock.slept_since(turn.created)):
        raise Held("a pause")
    if not turn.person and await subscription_windows.full(agent.workspace, turn.account):
        raise Held("your plan's usage window")
    binding = await budgets.bearing_on(agent.workspace, agent.id, turn.issue)
    budget_uses = await budgets.budget_uses(binding, turn.issue, but=turn.id)
    if any(each.is_spent for each in budget_uses):
        raise Held("a budget")
    so_far = await usage.in_a_row(lease)
    if so_far.requests >= most_requests:
        raise Looping(hold_cards.for_requests(agent, most_requests), f"one turn took {most_requests} requests")
    for unit, most in binding.per_turn.items():
        if so_far.used[unit] >= most:
            raise OverLimit(hold_cards.for_budget(agent, unit, so_far.shown(unit), most))
    for budget_use in budget_uses:
        await budget_cards.warn(budget_use)
    return any(each.is_crowded for each in budget_uses)


async def _is_addressed_afresh(agent: Agent) -> bool:
    """An agent on hold still answers a person, but not over and over for the message that got it there."""
    last = await leases.latest(agent.id)
    written = [each for each in await mail.waiting(agent.id) if each.person and each.kind != "continuation"]
    return any(not last or each.created > last.created for each in written)


async def _breaks_a_loop(agent: Agent, first: Mail, issue: int | None) -> bool:
    """After an escalation the agent is nudged, since its account has been chosen already."""
    if agent.failure and await loop_breaker.keeps_failing(agent):
        if await escalations.begin(agent, issue, "its turns kept failing"):
            await failure_retries.thaw(agent)
            await mail.nudge(agent.id)
        else:
            await hold_cards.put_on_hold(agent, first.thread, hold_cards.for_failed_turns(agent))
        return True
    is_woken_by_an_agent = first.from_agent or first.origin == loop_breaker.OWN_WATCHDOG
    circle = await loop_breaker.circle_of(agent) if is_woken_by_an_agent else []
    if circle and issue and await escalations.begin(agent, issue, "it was going round in circles"):
        await mail.nudge(agent.id)
    elif circle:
        await hold_cards.break_circle(agent, first.thread, circle)
    return bool(circle)
