"""The budgets of a workspace, and how much of each is used."""

from dataclasses import dataclass
from datetime import datetime

from core.base.system.text_lists import section
from core.control.actions.admin import budget_acts
from core.team.agents.agents import Agent
from core.team.limits import amounts, budget_cards, budgets, subscription_windows
from core.team.limits.amounts import Amounts
from core.team.limits.budget_cards import Offer
from core.team.limits.budgets import Budget
from core.team.workspace import quiet_hours
from core.team.workspace.workspaces import Workspace
from core.work.issues.issues import Issue

UNPRICED = (
    "Dollars leave out requests whose price is unknown ({:,} so far): the other limits hold those. "
    "/budget price, or `pocketcrew budget price`, gives a model one."
)


@dataclass(frozen=True)
class Limit:
    per: str
    agent: str | None
    issue: int | None
    limits: Amounts
    """As they were set."""
    raised_to: Amounts | None
    used: Amounts | None
    """None for a budget that holds for each turn, or for each issue."""
    unpriced_requests: int
    resets: datetime | None
    is_parked: bool
    title: str
    """As "backend per day"."""
    estimated_requests: int = 0


@dataclass(frozen=True)
class PlanUse:
    account: str
    window: str
    used: float
    resets: datetime


async def of(workspace_id: int) -> list[Limit]:
    return [limit for limit, _ in await with_offers(workspace_id)]


async def with_offers(workspace_id: int) -> list[tuple[Limit, list[Offer]]]:
    """Each with what Raise would allow, where work is parked behind it."""
    offers, found = await budget_cards.offers_in(workspace_id), []
    for budget in await budgets.of(workspace_id):
        own = [offer for offer in offers if offer.spell.budget == budget.id]
        if not await _is_over(budget):
            found.append((await _limit(budget, bool(own)), own))
    return found


async def plan_use() -> list[PlanUse]:
    return [PlanUse(each.account, each.name, each.used, each.resets) for each in await subscription_windows.current()]


async def as_text(workspace_id: int) -> str:
    workspace, found, zone = (
        await Workspace.get(workspace_id),
        await of(workspace_id),
        await quiet_hours.zone_in(workspace_id),
    )
    unpriced = max((each.unpriced_requests for each in found if "usd" in each.limits), default=0)
    plans = [
        f"{u.account}, {u.window}: {u.used:.0%}, resets {quiet_hours.when(u.resets, zone)}" for u in await plan_use()
    ]
    sections = [
        "\n".join(f"• {line(each)}" for each in found)
        or f"{workspace.name} has no budget: nothing limits its spending.",
        UNPRICED.format(unpriced) if unpriced else "",
        "\n".join(filter(None, [section("Your plan", plans), budget_acts.share_in_words(workspace)])),
    ]
    return "\n\n".join(filter(None, sections))


async def in_brief(workspace_id: int) -> str:
    found = [f"{amounts.listed(each.limits)} {each.title.removeprefix('The team ')}" for each in await of(workspace_id)]
    return f"Limits: {'; '.join(found) or 'none'}. `pocketcrew budget set` or /budget changes them."


def line(limit: Limit) -> str:
    if limit.used is None:
        return f"{limit.title}: {amounts.listed(limit.limits)}" + (". Work is parked." if limit.is_parked else "")
    in_force = limit.raised_to or limit.limits
    parts = [f"{_used(limit, limit.used, unit)} of {amounts.shown(unit, most)}" for unit, most in in_force.items()]
    return (
        f"{limit.title}: {', '.join(parts)}"
        + (" (raised)" if limit.raised_to else "")
        + (". Work is parked." if limit.is_parked else "")
    )


def _used(limit: Limit, used: Amounts, unit: amounts.Unit) -> str:
    if unit == "usd" and limit.unpriced_requests and not used[unit]:
        return "an unknown part"
    figure = amounts.shown(unit, used[unit]).removesuffix("s").removesuffix(f" {unit[:-1]}")
    return f"an estimated {figure}" if limit.estimated_requests and unit in ("usd", "tokens") and used[unit] else figure


async def _is_over(budget: Budget) -> bool:
    is_retired = budget.agent and (await Agent.get(budget.agent)).retired
    return bool(is_retired or (budget.issue and (await Issue.get(budget.issue)).is_closed))


async def _limit(budget: Budget, is_parked: bool) -> Limit:
    agent = (await Agent.get(budget.agent)).name if budget.agent else None
    number = (await Issue.get(budget.issue)).number if budget.issue else None
    title = f"{await budget_cards.whose(budget, budget.issue)} {budget_acts.period_in_words(budget)}"
    if budget.per == "turn" or (budget.per == "issue" and not number):
        return Limit(budget.per, agent, number, budget.limits, None, None, 0, None, is_parked, title)
    binding = await budgets.bearing_on(budget.workspace, budget.agent, budget.issue)
    now = await budgets.budget_use(binding, budget, budget.issue)
    raised, used = now.limits if now.spell.times else None, {unit: now.tally.used[unit] for unit in budget.limits}
    return Limit(
        budget.per,
        agent,
        number,
        budget.limits,
        raised,
        used,
        now.tally.unpriced,
        now.ends,
        is_parked,
        title,
        now.tally.estimated,
    )
