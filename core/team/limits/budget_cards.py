"""What people hear of a budget: one warning, and then one card behind which the work is parked."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import timedelta

from core.base.store.database import fetch_value
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.team.agents.agents import Agent
from core.team.limits import amounts, budgets
from core.team.limits.amounts import Unit
from core.team.limits.budgets import Binding, Budget, BudgetUse, Spell
from core.team.messages import asks, mail
from core.team.messages.cards import Card, Option
from core.team.messages.mail import Mail
from core.team.workspace import events, quiet_hours, threads
from core.team.workspace.workspaces import changing

WARN_AT = 0.8
MOST_TIMES = 10**9
MORNING = timedelta(hours=9)
"""Parked work does not go on at midnight, or a night would spend two days' budgets."""
PERIODS = {"day": "today", "week": "this week", "month": "this month"}
RAISE, LEAVE = Option("raise", "Raise", "Raised"), Option("leave", "Leave paused", "Left paused")
AFRESH = "the budget has started afresh."
IS_CLOSED = "SELECT closed IS NOT NULL FROM issue WHERE id = $1"
PARKED = "SELECT spell.* FROM spell JOIN budget ON budget.id = spell.budget WHERE workspace = $1 AND parked"


@dataclass(frozen=True)
class Offer:
    """What Raise would allow: more of each unit that is spent, and of no other."""

    spell: Spell
    whose: str
    times: dict[Unit, int]
    allows: str
    """As "$5 more today"."""

    @property
    def in_words(self) -> str:
        return f"Raise allows {self.allows}."


async def holds(agent: Agent, first: Mail, issue_id: int | None) -> bool:
    """Whether a budget keeps the agent from turning to that mail. Call this with the workspace locked."""
    binding = await budgets.bearing_on(agent.workspace, agent.id, issue_id)
    budget_uses = await budgets.budget_uses(binding, issue_id)
    if spent := next((each for each in budget_uses if each.is_spent), None):
        await _park(binding, spent, agent, first)
        return True
    for spell in (each for each in binding.spells if each.parked and each.until):
        if spell.until > now() and not first.person:
            return True
        await release(agent.workspace, spell, AFRESH)
    return False


async def warn(budget_use: BudgetUse) -> None:
    """Once for each spell, and again after a raise."""
    if budget_use.spell.warned or budget_use.share(budget_use.tightest) < WARN_AT:
        return
    async with changing(workspace_id := budget_use.budget.workspace):
        if not (await Budget.exists().where(Budget.id == budget_use.budget.id)):
            return
        if not (spell := await budgets.stored(budget_use.spell)).warned:
            await spell.change(warned=True)
            news = f"{await _spending(budget_use)}. Work is parked at the limit; /budget changes it."
            await events.emit(await threads.home(workspace_id), "notice", news)


async def offers_in(workspace_id: int) -> list[Offer]:
    """One for each budget behind which work is parked, or each issue of such a budget."""
    offers = []
    for spell in await parked_in(workspace_id):
        budget = await Budget.get(spell.budget)
        issue_id = int(spell.key) if budget.per == "issue" else budget.issue
        binding = await budgets.bearing_on(workspace_id, budget.agent, issue_id)
        offers.append(await _offer(spell, await budgets.budget_use(binding, budget, issue_id)))
    return offers


async def raise_to(spell: Spell, times: Mapping[Unit, int]) -> None:
    """For this period or issue only."""
    budget = await Budget.get(spell.budget)
    if any(budget.limits[unit] == 0 for unit in times):
        raise Refusal("That limit is 0, so there is nothing to raise it by: set another with /budget.")
    await spell.change(times_data=json.dumps({**spell.times, **times}), warned=False)
    await release(budget.workspace, spell, "the budget was raised.")


async def raise_as_shown(ask: asks.Ask) -> None:
    spell_id, _, times = ask.subject.partition(" ")
    await raise_to(await Spell.get(int(spell_id)), json.loads(times))


async def release(workspace_id: int, spell: Spell, why: str) -> None:
    await spell.change(parked=False, until=None, told=0)
    await asks.withdraw(await cards_of(workspace_id, spell), why)
    for agent_id in await mail.recipients_to_wake():
        await mail.nudge(agent_id)


async def release_lapsed(workspace_id: int) -> None:
    """Where no agent is left to ask the gate, as when the parked work was stopped or its issue dropped."""
    for spell in await parked_in(workspace_id):
        if spell.until and spell.until <= now():
            await release(workspace_id, spell, AFRESH)
        elif not spell.until and await fetch_value(IS_CLOSED, int(spell.key)):
            await release(workspace_id, spell, "its issue has closed.")


async def parked_in(workspace_id: int) -> list[Spell]:
    return await Spell.query(PARKED, workspace_id)


async def whose(budget: Budget, issue_id: int | None) -> str:
    """Who or what is counted, as "The team", "backend" or "backend on #3"."""
    name = (await Agent.get(budget.agent)).name if budget.agent else ""
    number = issue_id and await fetch_value("SELECT number FROM issue WHERE id = $1", issue_id)
    return " on ".join(filter(None, [name, f"#{number}" if number else ""])) or "The team"


async def _park(binding: Binding, budget_use: BudgetUse, agent: Agent, first: Mail) -> None:
    """A person who writes after that gets the card again, as their answer."""
    spell = await budgets.stored(budget_use.spell)
    latest = max((each for each in await mail.waiting(agent.id) if each.person), key=lambda m: m.id, default=None)
    if spell.parked and not (latest and latest.id > spell.told):
        return
    until = budget_use.ends + MORNING if budget_use.ends else None
    await spell.change(parked=True, until=until, told=max(spell.told, latest.id if latest else 0))
    thread = (latest or first).thread
    for ask in await cards_of(agent.workspace, spell):
        await events.emit(thread, "ask", "Your message is kept until this is answered", ask=ask.id)
        return
    offer = await _offer(spell, replace(budget_use, spell=spell))
    text = f"The work is parked, and nothing is lost. {offer.in_words}"
    if until:
        text += f" Otherwise it goes on {quiet_hours.when(until, binding.zone)}."
    card = Card(await _spending(budget_use), (RAISE, LEAVE), text)
    await asks.raise_ask(agent.workspace, thread, "budget", card, subject=f"{spell.id} {json.dumps(offer.times)}")


async def _offer(spell: Spell, present: BudgetUse) -> Offer:
    """As much again as the budget, or several times that if the last request went so far past it."""
    budget, times, more = present.budget, {}, []
    is_current = present.spell.id == spell.id
    for unit in present.limits:
        if is_current and present.share(unit) >= 1:
            most, so_far = budget.limits[unit], spell.times.get(unit, 1)
            used_up = math.floor(min(present.tally.used[unit] / most, MOST_TIMES)) if most else 0
            times[unit] = max(so_far, used_up) + 1
            more.append(amounts.shown(unit, most * (times[unit] - so_far)))
    allows = f"{' and '.join(more)} more {PERIODS.get(budget.per, 'on it')}" if more else "the work to go on now"
    return Offer(spell, await whose(budget, present.issue), times, allows)


async def cards_of(workspace_id: int, spell: Spell) -> list[asks.Ask]:
    waiting = [ask for ask in await asks.open_in(workspace_id) if ask.kind == "budget"]
    return [ask for ask in waiting if ask.subject.startswith(f"{spell.id} ")]


async def _spending(budget_use: BudgetUse) -> str:
    unit, budget = budget_use.tightest, budget_use.budget
    used, most = budget_use.tally.shown(unit), amounts.shown(unit, budget_use.limits[unit])
    return f"{await whose(budget, budget_use.issue)} has used {used} of {most} {PERIODS.get(budget.per, '')}".strip()
