"""A workspace's heartbeats and routines."""

from dataclasses import dataclass, replace
from datetime import datetime

from core.control.actions.automation import schedule_text
from core.team.automation import schedules
from core.team.automation.schedules import Schedule, ScheduleFields

NO_SCHEDULES = "Nothing is scheduled."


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
    last = await schedules.last_firing(each)
    return ScheduleFacts(
        number=each.id,
        path=each.hook_path,
        enabled=each.enabled,
        problem=each.problem,
        next=await schedules.next_times(each, schedule_text.TIMES_SHOWN),
        last_run=last.created if last else None,
        skipped=each.skipped,
        summary=await schedule_text.summary(each),
        **vars(replace(await schedules.fields_of(each), zone=str(await schedules.zone_of(each)))),
    )
