"""What goes on by itself: heartbeats, routines, watchdogs and goals."""

from dataclasses import dataclass
from datetime import datetime

from core.base.jobs import cron
from core.base.system.text_length import one_line
from core.control.actions.automation import schedule_acts
from core.control.actions.automation.schedule_acts import Made
from core.control.reports.status_reports import section
from core.team.agents.agents import Agent
from core.team.automation import schedules, watchdogs
from core.team.automation.schedules import Schedule
from core.team.automation.watchdogs import Watchdog
from core.team.workspace import quiet_hours
from core.team.workspace.people import Person
from core.work.issues import goals, issues
from core.work.issues.goals import MOST_FAILURES, Goal

TRIGGERS = {"post": "On a POST to {}", "github": "On a GitHub webhook to {}"}


@dataclass(frozen=True)
class ScheduleFacts:
    """With no secret."""

    number: int
    kind: str
    title: str
    text: str
    who: str
    cron: str
    zone: str
    hook: str
    path: str
    events: str
    always: bool
    enabled: bool
    problem: str
    next: list[datetime]
    last_run: datetime | None
    skipped: int
    summary: str


@dataclass(frozen=True)
class WatchdogFacts:
    number: int
    kind: str
    target: str
    pattern: str
    silence_minutes: float
    repeats: bool
    set_by: str
    wakes: str | None
    last_bark: datetime | None
    summary: str


@dataclass(frozen=True)
class GoalFacts:
    number: int
    title: str
    criteria: str
    status: str
    autopilot: bool
    failures: int
    stopped: str
    issues: list[dict[str, object]]
    summary: str


async def schedules_of(workspace_id: int) -> list[ScheduleFacts]:
    return [await schedule_facts(each) for each in await schedules.of(workspace_id)]


async def watchdogs_of(workspace_id: int) -> list[WatchdogFacts]:
    return [await watchdog_facts(each) for each in await watchdogs.of(workspace_id)]


async def goals_of(workspace_id: int, *, closed_too: bool = False) -> list[GoalFacts]:
    return [await goal_facts(each) for each in await goals.of(workspace_id) if closed_too or each.status == "open"]


async def schedule_facts(each: Schedule) -> ScheduleFacts:
    zone, upcoming, last = (
        await schedules.zone_of(each),
        await schedules.next_times(each, 3),
        await schedules.last_firing(each),
    )
    path = f"/hooks/{each.key}" if each.hook else ""
    trigger = TRIGGERS[each.hook].format(path) if each.hook else f"{cron.in_words(each.cron)}, in {zone}"
    lines = [
        each.label + ("" if each.enabled else f": off. {each.problem}".rstrip()),
        f"{trigger}{f', for {each.events}' if each.events else ''}. {schedule_acts.what_it_does(each)}",
        f"Next: {', '.join(quiet_hours.when(time, zone) for time in upcoming)}." if upcoming else "",
        (f"Last run {quiet_hours.when(last.created, zone)}. " if last else "")
        + (f"Skipped {each.skipped:,} since." if each.skipped else ""),
    ]
    own = {name: getattr(each, name) for name in ("kind", "title", "text", "who", "cron", "hook", "events", "always")}
    return ScheduleFacts(
        number=each.id,
        zone=str(zone),
        path=path,
        enabled=each.enabled,
        problem=each.problem,
        next=upcoming,
        last_run=last.created if last else None,
        skipped=each.skipped,
        summary="\n".join(filter(None, map(str.strip, lines))),
        **own,
    )


async def made_as_text(made: Made) -> str:
    how = {"post": "Send `Authorization: Bearer` and this token", "github": "Give GitHub this secret"}
    secret = f"\n\n{how[made.schedule.hook]}, which is shown only now:\n{made.secret}" if made.secret else ""
    return (await schedule_facts(made.schedule)).summary + secret


async def watchdog_facts(dog: Watchdog) -> WatchdogFacts:
    wakes = (await Agent.get(dog.agent)).name if dog.agent else None
    set_by = str(wakes if dog.is_own else (await Person.get(dog.person)).name)
    then = f"wakes {wakes}" if wakes else "tells you"
    summary = f"Watchdog {dog.id} waits for {dog.waits_for}, and {then} {'each time' if dog.repeats else 'once'}."
    return WatchdogFacts(
        dog.id, dog.kind, dog.target, dog.pattern, dog.silence, dog.repeats, set_by, wakes, dog.barked, summary
    )


async def goal_facts(goal: Goal) -> GoalFacts:
    linked = await goals.issues_of(goal)
    rows: list[dict[str, object]] = [
        {"number": each.number, "title": each.title, "status": each.status} for each in linked
    ]
    failed = f", {goal.failures} of {MOST_FAILURES} failures" if goal.failures else ""
    state = (
        f"on autopilot{failed}" if goal.pilot else f"autopilot stopped. {goal.stopped}" if goal.stopped else goal.status
    )
    left = [f"{each.label}: {issues.progress(each)}" for each in linked if not each.is_closed]
    lines = [
        f"{goal.label}: {state}",
        f"Met when: {one_line(goal.criteria, 400)}" if goal.criteria else "It has no success criteria yet.",
        section(done := f"{sum(each.status == 'done' for each in linked)} of {len(linked)} issues done", left) or done,
    ]
    return GoalFacts(
        goal.number,
        goal.title,
        goal.criteria,
        goal.status,
        bool(goal.pilot),
        goal.failures,
        goal.stopped,
        rows,
        "\n".join(lines),
    )
