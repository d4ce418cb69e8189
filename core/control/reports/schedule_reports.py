"""A workspace's heartbeats and routines."""

from dataclasses import dataclass, replace
from datetime import datetime

from core.base.jobs import cron
from core.control.actions.automation import schedule_acts
from core.control.actions.automation.schedule_acts import Made
from core.team.automation import schedules
from core.team.automation.schedules import Schedule, ScheduleFields
from core.team.workspace import quiet_hours

TRIGGERS = {"post": "On a POST to {}", "github": "On a GitHub webhook to {}"}


@dataclass(frozen=True, kw_only=True)
class ScheduleFacts(ScheduleFields):
    """With no secret. Its `zone` is the one in force."""

    number: int
    path: str
    enabled: bool
    problem: str
    next: list[datetime]
    last_run: datetime | None
    skipped: int
    summary: str


async def schedules_of(workspace_id: int) -> list[ScheduleFacts]:
    return [await schedule_facts(each) for each in await schedules.of(workspace_id)]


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
        f"{trigger}{f', for {each.events}' if each.events else ''}. {schedule_acts.what_it_does(each.fields)}",
        f"Next: {', '.join(quiet_hours.when(time, zone) for time in upcoming)}." if upcoming else "",
        (f"Last run {quiet_hours.when(last.created, zone)}. " if last else "")
        + (f"Skipped {each.skipped:,} since." if each.skipped else ""),
    ]
    return ScheduleFacts(
        number=each.id,
        path=path,
        enabled=each.enabled,
        problem=each.problem,
        next=upcoming,
        last_run=last.created if last else None,
        skipped=each.skipped,
        summary="\n".join(filter(None, map(str.strip, lines))),
        **vars(replace(each.fields, zone=str(zone))),
    )


async def made_as_text(made: Made) -> str:
    how = {"post": "Send `Authorization: Bearer` and this token", "github": "Give GitHub this secret"}
    secret = f"\n\n{how[made.schedule.hook]}, which is shown only now:\n{made.secret}" if made.secret else ""
    return (await schedule_facts(made.schedule)).summary + secret
