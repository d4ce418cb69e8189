"""Needs Attention: the one list of what waits for a person, oldest first."""

from dataclasses import dataclass
from datetime import datetime

from core.base.system.text_length import one_line
from core.control.actions.issues.issue_progress import progress
from core.control.actions.lifecycle import dispatch
from core.team.agents import agents, chart, credits
from core.team.agents.agents import Agent
from core.team.automation import schedules
from core.team.limits import budget_cards
from core.team.messages import asks, mail
from core.team.messages.asks import Ask
from core.team.turns import leases
from core.work.issues import goals, issues
from core.work.issues.issues import IS_OPEN, IS_TROUBLED

MOST_ISSUES = 200
LONGEST_REASON = 300
NO_NEEDS = "Nothing needs you."
PAUSED_BY_A_MANAGER = "SELECT * FROM agent WHERE workspace = $1 AND paused_by = 'agent' AND NOT retired ORDER BY id"


@dataclass(frozen=True)
class Need:
    kind: str
    """An ask's kind, or "flagged", "blocked", "failed", "merge_waits", "no_credit", "paused", "parked" or "stopped"."""
    since: datetime
    text: str
    ask: Ask | None = None
    issue: int | None = None
    """Its number."""
    agent: str = ""


async def needs(workspace_id: int) -> list[Need]:
    cards = [Need(ask.kind, ask.created, ask.card.in_brief, ask) for ask in await asks.open_in(workspace_id)]
    failed = [
        Need("failed", await _failing_since(a), f"{a.name}: {a.failure}", agent=a.name)
        for a in await agents.failing(workspace_id)
    ]
    found = [*cards, *failed, *await _issues(workspace_id), *await _unseated(workspace_id), *await _held(workspace_id)]
    found += await _parked(workspace_id) + await _given_up(workspace_id)
    return sorted(found, key=lambda need: need.since)


async def _issues(workspace_id: int) -> list[Need]:
    """A stuck one is there already, as its card."""
    found = []
    for issue in await issues.where(workspace_id, f"{IS_TROUBLED} AND {IS_OPEN}", newest=MOST_ISSUES):
        since = issue.troubled or issue.created
        if issue.flag:
            found.append(Need("flagged", since, f"🚩 {issue.label}: {issue.flag}", issue=issue.number))
        if issue.status == "blocked" and not issue.is_stuck:
            found.append(
                Need(
                    "blocked",
                    since,
                    f"{issue.label} is blocked: {one_line(issue.reason, LONGEST_REASON)}",
                    issue=issue.number,
                )
            )
        if (state := await progress(issue)) != issues.progress(issue):
            found.append(Need("merge_waits", since, f"#{issue.number} {state}", issue=issue.number))
    return found


async def _unseated(workspace_id: int) -> list[Need]:
    """Spawns whose turn will never come, since no spawn that could free a seat is at work."""
    if not await agents.pending(workspace_id):
        return []
    team, found = await chart.load(workspace_id), []
    for agent in await dispatch.short_of_credit(team):
        superior = team.agents[agent.superior]
        if not any(each.seat and not (each.permanent or each.pending) for each in team.children(superior)):
            has, takes = credits.shown(team.free(superior)), credits.shown(agent.seat)
            text = f"{agent.name} cannot start: its seat takes {takes} credits, and {superior.name} has {has} free."
            found.append(
                Need(
                    "no_credit",
                    agent.created,
                    f"{text} `/credits {superior.name} N` raises its grant.",
                    agent=superior.name,
                )
            )
    return found


async def _held(workspace_id: int) -> list[Need]:
    """A person knows whom they have paused, and not whom a manager has."""
    found = []
    for agent in await Agent.query(PAUSED_BY_A_MANAGER, workspace_id):
        if due := [each for each in await mail.waiting(agent.id) if each.wakes]:
            found.append(
                Need(
                    "paused",
                    due[0].created,
                    f"{agent.name} has work waiting, and its manager has paused it.",
                    agent=agent.name,
                )
            )
    return found


async def _parked(workspace_id: int) -> list[Need]:
    """Work that was left paused behind a budget. Until then it is there as its card."""
    left = [
        spell
        for spell in await budget_cards.parked_in(workspace_id)
        if not await budget_cards.cards_of(workspace_id, spell)
    ]
    return [
        Need("parked", s.created, "Work is parked behind a budget. `/budget raise` lets it go on.") for s in left[:1]
    ]


async def _given_up(workspace_id: int) -> list[Need]:
    """What was to go on by itself, and has switched itself off."""
    off = [(each.created, each.label, each.problem) for each in await schedules.of(workspace_id) if each.problem]
    stopped = [(each.created, each.label, each.stopped) for each in await goals.of(workspace_id) if each.stopped]
    return [Need("stopped", since, f"{label} has stopped. {why}") for since, label, why in off + stopped]


async def _failing_since(agent: Agent) -> datetime:
    return await leases.start_of_latest(agent.id, agent.failures) or agent.created
