"""Budgets, and how much of each is used."""

import json
import math
from dataclasses import dataclass
from datetime import datetime, time, timedelta, tzinfo
from typing import Literal, get_args

from piccolo.columns import BigInt, Boolean, DoublePrecision, Text, Timestamptz

from core.base.store.database import fetch
from core.base.store.rows import Row, link, now, optional
from core.team.agents.agents import Agent
from core.team.limits import usage
from core.team.limits.amounts import UNITS, Amounts, Unit
from core.team.limits.usage import Tally
from core.team.workspace import quiet_hours
from core.team.workspace.workspaces import Workspace

Per = Literal["turn", "issue", "day", "week", "month"]
PERS: tuple[Per, ...] = get_args(Per)
STARTERS: dict[Per, Amounts] = {"day": {"usd": 20, "tokens": 50_000_000, "turns": 1000}, "turn": {"minutes": 60}}


class Budget(Row):
    workspace = link(Workspace)
    agent = link(Agent, null=True)
    issue = optional(BigInt)
    """Like `agent`, it narrows whose work is counted."""
    per = Text()
    usd = optional(DoublePrecision)
    tokens = optional(DoublePrecision)
    turns = optional(DoublePrecision)
    minutes = optional(DoublePrecision)

    rules = (
        "CREATE UNIQUE INDEX budget_once ON budget (workspace, coalesce(agent, 0), coalesce(issue, 0), per)",
        "ALTER TABLE budget ADD CONSTRAINT known_per CHECK (per IN ('turn', 'issue', 'day', 'week', 'month'))",
        "ALTER TABLE budget ADD CONSTRAINT not_negative CHECK (least(usd, tokens, turns, minutes) >= 0)",
    )

    @property
    def limits(self) -> dict[Unit, float]:
        return {unit: amount for unit in UNITS if (amount := getattr(self, unit)) is not None}


class Spell(Row):
    """What has happened to a budget in one period, or on one issue. Most never need a row."""

    budget = link(Budget)
    key = Text()
    times_data = Text()
    warned = Boolean()
    parked = Boolean()
    until = optional(Timestamptz)
    """When parked work goes on by itself."""
    told = BigInt()
    """The latest mail whose sender has heard that it is parked."""

    rules = ("CREATE UNIQUE INDEX spell_once ON spell (budget, key)",)

    @property
    def times(self) -> dict[Unit, int]:
        """For each unit that has been raised, how many times the budget's limit is allowed."""
        return dict(json.loads(self.times_data or "{}"))


@dataclass(frozen=True)
class BudgetUse:
    budget: Budget
    limits: Amounts
    """With any raise."""
    tally: Tally
    spell: Spell
    """Not stored until something happens to it."""
    issue: int | None
    ends: datetime | None

    def share(self, unit: Unit) -> float:
        return self.tally.used[unit] / self.limits[unit] if self.limits[unit] else math.inf

    @property
    def tightest(self) -> Unit:
        return max(self.limits, key=self.share)

    @property
    def is_spent(self) -> bool:
        return self.share(self.tightest) >= 1

    @property
    def is_crowded(self) -> bool:
        """Whether what other turns have in flight may use up the rest."""
        used, in_flight = self.tally.used, self.tally.in_flight
        return any(used[unit] + in_flight.get(unit, 0) >= limit for unit, limit in self.limits.items())


@dataclass(frozen=True)
class Binding:
    """The budgets that bear on one agent's present work."""

    budgets: list[Budget]
    spells: list[Spell]
    zone: tzinfo

    def limits_of(self, budget: Budget) -> Amounts:
        """A limit on this agent's turns, or on this issue, takes the place of the one on all."""
        narrower = [each for each in self.budgets if _replaces(each, budget)]
        return {unit: most for unit, most in budget.limits.items() if all(unit not in n.limits for n in narrower)}

    @property
    def per_turn(self) -> Amounts:
        return {u: most for each in self.budgets if each.per == "turn" for u, most in self.limits_of(each).items()}


BEARING_ON = f"""
    SELECT budget.*, ({quiet_hours.WORKSPACE_ZONE}) AS zone,
        EXISTS (SELECT FROM spell WHERE budget = budget.id) AS has_spells
    FROM budget WHERE workspace = $1 AND (agent IS NULL OR agent = $2) AND (issue IS NULL OR issue = $3) ORDER BY id"""
SPELLS = "SELECT * FROM spell WHERE budget = ANY($1) AND (parked OR key = $2 OR created > $3)"
LONGEST_PERIOD = timedelta(days=32)


async def give_starters(workspace_id: int) -> None:
    for per, limits in STARTERS.items():
        await Budget.add(workspace=workspace_id, per=per, **{str(unit): most for unit, most in limits.items()})


async def of(workspace_id: int) -> list[Budget]:
    return await Budget.query("SELECT * FROM budget WHERE workspace = $1 ORDER BY id", workspace_id)


async def bearing_on(workspace_id: int, agent_id: int | None, issue_id: int | None) -> Binding:
    """As a rule one query, since every request waits for it."""
    rows = await fetch(BEARING_ON, workspace_id, agent_id, issue_id)
    marked = [row["id"] for row in rows if row["has_spells"]]
    spells = await Spell.query(SPELLS, marked, str(issue_id), now() - LONGEST_PERIOD) if marked else []
    return Binding([Budget.of(row) for row in rows], spells, quiet_hours.zone_named(rows[0]["zone"] if rows else ""))


async def budget_uses(binding: Binding, issue_id: int | None, *, but: int = 0) -> list[BudgetUse]:
    """Of all but those per turn. `but` is the turn that asks."""
    counted = [each for each in binding.budgets if each.per != "turn" and (issue_id or each.per != "issue")]
    return [await budget_use(binding, each, issue_id, but=but) for each in counted if binding.limits_of(each)]


async def budget_use(binding: Binding, budget: Budget, issue_id: int | None, *, but: int = 0) -> BudgetUse:
    if budget.per == "issue":
        since, ends, key = usage.EVER, None, str(issue_id)
    else:
        since, ends = period(budget.per, now().astimezone(binding.zone))
        key, issue_id = since.date().isoformat(), budget.issue
    spell = next((each for each in binding.spells if (each.budget, each.key) == (budget.id, key)), None)
    spell = spell or Spell.of({"id": None, "budget": budget.id, "key": key, "times_data": "", "warned": False})
    limits = {unit: most * spell.times.get(unit, 1) for unit, most in binding.limits_of(budget).items()}
    tally = await usage.tally(budget.workspace, since, agent=budget.agent, issue=issue_id, but=but)
    return BudgetUse(budget, limits, tally, spell, issue_id, ends)


async def stored(spell: Spell) -> Spell:
    """Call this with the workspace locked."""
    found = await Spell.first("SELECT * FROM spell WHERE budget = $1 AND key = $2", spell.budget, spell.key)
    return found or await Spell.add(budget=spell.budget, key=spell.key)


def period(per: str, moment: datetime) -> tuple[datetime, datetime]:
    """The day, the week from Monday or the month that holds `moment`, by its own clock."""
    first = moment.date() - timedelta(days={"day": 0, "week": moment.weekday(), "month": moment.day - 1}[per])
    following = (
        (first + LONGEST_PERIOD).replace(day=1) if per == "month" else first + timedelta(7 if per == "week" else 1)
    )
    return datetime.combine(first, time(), moment.tzinfo), datetime.combine(following, time(), moment.tzinfo)


def _replaces(narrow: Budget, wide: Budget) -> bool:
    if narrow.per == wide.per == "turn":
        return bool(narrow.agent and not wide.agent)
    return narrow.per == wide.per == "issue" and narrow.agent == wide.agent and bool(narrow.issue and not wide.issue)
