"""The cards behind which one agent is put on hold: for a long turn, or for a sign of a loop."""

from core.base.system.text_length import clip
from core.team.agents.agents import Agent
from core.team.limits import amounts, loop_breaker
from core.team.limits.amounts import Unit
from core.team.limits.budget_cards import LEAVE, RAISE
from core.team.messages import asks
from core.team.messages.cards import Card, Option

GO_ON_OR_STOP = (Option("continue", "Continue", "Continued"), Option("stop", "Stop", "Stopped"))
CIRCLES = "It may be going round in circles, so it is on hold. Nothing is lost."
LONGEST_CALL = 500


def for_requests(agent: Agent, count: int) -> Card:
    return Card(f"{agent.name} has made {count} model requests in one turn", GO_ON_OR_STOP, CIRCLES)


def for_budget(agent: Agent, unit: Unit, used: str, most: float) -> Card:
    limit = amounts.shown(unit, most)
    text = f"Its work is parked, and nothing is lost. Raise allows {limit} more, this once."
    return Card(f"{agent.name} has used {used} of {limit} in one turn", (RAISE, LEAVE), text)


def for_failed_call(agent: Agent, call: str) -> Card:
    title = f"The same call of {agent.name} has failed {loop_breaker.MOST_FAILED_CALLS} times"
    return Card(title, GO_ON_OR_STOP, CIRCLES, code=clip(call, LONGEST_CALL))


def for_failed_turns(agent: Agent) -> Card:
    title = f"{agent.name} has failed {loop_breaker.MOST_FAILED_TURNS} turns running"
    return Card(title, GO_ON_OR_STOP, f"{agent.failure} It is on hold, and nothing is lost.")


async def put_on_hold(agent: Agent, thread: int, card: Card, *, along_with: str = "") -> None:
    await asks.raise_ask(agent.workspace, thread, "limit", card, subject=along_with, agent=agent.id, issue=agent.issue)


async def break_circle(agent: Agent, thread: int, circle: list[int]) -> None:
    """One card for all who are in it. Its subject names them."""
    if any(ask.kind == "limit" and str(agent.id) in ask.subject.split() for ask in await asks.open_in(agent.workspace)):
        return
    *others, last = [(await Agent.get(each)).name for each in circle]
    title = f"{', '.join(others)} and {last} keep waking each other" if others else f"{last} keeps being woken"
    text = (
        f"{agent.name} has had {loop_breaker.MOST_WAKINGS} such turns with no progress on any issue, so it is on hold."
    )
    card = Card(title, GO_ON_OR_STOP, f"{text} Nothing is lost.")
    await put_on_hold(agent, thread, card, along_with=" ".join(map(str, circle)))
