"""Setting budgets, and raising one that is spent."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from core.base.store.database import fetch
from core.base.system.refusal import Clash, Refusal
from core.control.actions.act_result import ActResult
from core.team.agents import agents
from core.team.limits import amounts, budget_cards, budgets
from core.team.limits.amounts import Unit
from core.team.limits.budget_cards import Offer
from core.team.limits.budgets import PERS, Budget, Per, Spell
from core.team.messages import mail
from core.team.messages.asks import Ask
from core.team.permissions.rights import as_person
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues

MOST_BUDGETS = 200
OnClash = Literal["ask", "replace"]


@dataclass(frozen=True)
class Scope:
    per: Per = "day"
    agent: str = ""
    issue: int | None = None
    """A number. With `per` as "issue" and none, the budget holds for each issue."""


async def set_limits(
    person: Person, workspace_id: int, scope: Scope, limits: Mapping[Unit, float | None], on_clash: OnClash = "replace"
) -> ActResult[None]:
    """None takes a limit away, and a unit that is not named stays as it is, with any raise of it."""
    _require_sense(scope, limits)
    values = {str(unit): None if most is None else amounts.valid(unit, most) for unit, most in limits.items()}
    async with as_person(person, workspace_id, "owner"):
        budget = await _budget_for(workspace_id, scope)
        changed = {unit for unit, most in values.items() if most != getattr(budget, unit)}
        whose, period = await budget_cards.whose(budget, budget.issue), period_in_words(budget)
        met = {unit: most for unit, most in budget.limits.items() if unit in changed}
        if met and on_clash == "ask":
            raise Clash(f"{whose} has a limit of {amounts.listed(met)} {period} already.", {"replace": "Replace that"})
        lapsed = await _raised_now(budget) & changed
        await budget.change(**values)
        for spell in await budget_cards.parked_in(workspace_id):
            if spell.budget == budget.id or (budget.issue and spell.key == str(budget.issue)):
                await budget_cards.release(workspace_id, spell, f"{person.name} changed the budget.")
        await _keep_raises(budget, but=changed)
        if not budget.limits:
            await fetch("DELETE FROM budget WHERE id = $1", budget.id)
    if not budget.limits:
        return ActResult(None, f"{whose} has no limit {period} now.")
    sentence = f"{whose} may now use {amounts.listed(budget.limits)} {period}."
    if lapsed:
        sentence += " The new limit takes the place of the raised one."
    return ActResult(None, sentence)


async def _raised_now(budget: Budget) -> set[str]:
    """The units that are raised in this period, or on any issue."""
    if budget.per == "turn":
        return set()
    binding = await budgets.bearing_on(budget.workspace, budget.agent, budget.issue)
    spells = [each for each in binding.spells if each.budget == budget.id]
    if budget.per != "issue":
        spells = [(await budgets.budget_use(binding, budget, budget.issue)).spell]
    return {unit for spell in spells for unit in spell.times}


async def _keep_raises(budget: Budget, *, but: set[str]) -> None:
    """A raise is a multiple of its limit, so it cannot outlast a change of that one."""
    for spell in await Spell.query("SELECT * FROM spell WHERE budget = $1", budget.id):
        if times := {unit: count for unit, count in spell.times.items() if unit not in but}:
            await spell.change(times_data=json.dumps(times), warned=False)
        else:
            await fetch("DELETE FROM spell WHERE id = $1", spell.id)


def period_in_words(budget: Budget) -> str:
    return "in all" if budget.issue and budget.per == "issue" else f"per {budget.per}"


async def set_plan_share(person: Person, workspace_id: int, percent: int) -> ActResult[None]:
    """At 100, background work goes on until the provider refuses."""
    if not 1 <= percent <= 100:
        raise Refusal("The share is a percentage from 1 to 100.")
    async with as_person(person, workspace_id, "owner") as workspace:
        await workspace.change(plan_share=percent)
        for agent_id in await mail.recipients_to_wake():
            await mail.nudge(agent_id)
    return ActResult(None, share_in_words(workspace))


def share_in_words(workspace: Workspace) -> str:
    if workspace.plan_share == 100:
        return "Background work may use all of a subscription's windows."
    return f"Background work stops at {workspace.plan_share}% of a subscription's five-hour and weekly windows."


async def raise_spent(person: Person, workspace_id: int, which: str = "", *, shown: str = "") -> ActResult[None]:
    """What Raise does, for after "Leave paused".

    `which` is an offer's number or "all", and may be empty if there is but one. `shown` is what it was said to allow.
    """
    async with as_person(person, workspace_id, "owner"):
        offers = _chosen(await budget_cards.offers_in(workspace_id), which.lower())
        for offer in offers:
            if shown and shown != offer.allows:
                raise Refusal(f"Nothing was raised, since Raise now allows {offer.allows}. Press it again for that.")
            await budget_cards.raise_to(offer.spell, offer.times)
    allowed = " ".join(f"{offer.whose} is allowed {offer.allows}." for offer in offers)
    return ActResult(None, f"Raised. {allowed} The work goes on.")


async def decided(ask: Ask, person: Person) -> None:
    if ask.is_yes:
        await budget_cards.raise_as_shown(ask)


def _chosen(offers: list[Offer], which: str) -> list[Offer]:
    if not offers:
        raise Refusal("No work is parked behind a budget. To change one, give the new limit.")
    if which in ("all", "--all") or (not which and len(offers) == 1):
        return offers
    named = [offer for offer in offers if str(offer.spell.id) == which]
    if named:
        return named
    fault = f"No work is parked behind a budget numbered {which[:20]}" if which else "Several budgets are spent"
    choices = ", ".join(f"{offer.spell.id} for {offer.whose} ({offer.allows})" for offer in offers)
    raise Refusal(f"{fault}. After `raise`, write {choices}, or all.")


def _require_sense(scope: Scope, limits: Mapping[Unit, float | None]) -> None:
    if scope.per not in PERS:
        raise Refusal(f"A budget is per {', '.join(PERS[:-1])} or {PERS[-1]}.")
    if not limits:
        raise Refusal("Give a limit in dollars, tokens, turns or minutes.")
    if scope.per == "turn" and (limits.get("turns") or 0 in limits.values() or scope.issue is not None):
        raise Refusal("A budget per turn is above 0, in dollars, tokens or minutes, and for every agent or for one.")


async def _budget_for(workspace_id: int, scope: Scope) -> Budget:
    present = await budgets.of(workspace_id)
    agent = (await agents.named(workspace_id, scope.agent)).id if scope.agent else None
    issue = None if scope.issue is None else (await issues.numbered(workspace_id, scope.issue)).id
    for budget in present:
        if (budget.agent, budget.issue, budget.per) == (agent, issue, scope.per):
            return budget
    if len(present) >= MOST_BUDGETS:
        raise Refusal(f"A workspace has at most {MOST_BUDGETS} budgets: take one away first.")
    return await Budget.add(workspace=workspace_id, agent=agent, issue=issue, per=scope.per)
