"""Runs the heartbeats and routines whose time has come. Times that were missed, however many, become one run."""

import logging

from core.base.jobs import cron
from core.base.store.database import OUTAGES
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.automation import schedule_run, schedule_skip
from core.control.triggers import clock_repair
from core.team.automation import schedules
from core.team.automation.schedules import Schedule
from core.team.workspace.workspaces import changing

log = logging.getLogger(__name__)

TIMED = """
    SELECT schedule.* FROM schedule JOIN workspace ON workspace.id = schedule.workspace
    WHERE enabled AND cron <> '' AND NOT paused ORDER BY schedule.id"""


async def tick(settings: Settings) -> None:
    timed = await Schedule.query(TIMED)
    if any(clock_repair.is_in_the_future(schedule.checked) for schedule in timed):
        await clock_repair.repair()
        timed = await Schedule.query(TIMED)
    for schedule in timed:
        upcoming = cron.times(schedule.cron, await schedules.zone_of(schedule), schedule.checked, 1)
        if upcoming and upcoming[0].timestamp() <= now().timestamp():
            try:
                await _run(schedule, settings)
            except Refusal as refusal:
                async with changing(schedule.workspace):
                    await schedule_run.switch_off(schedule, refusal)
            except OUTAGES:
                raise
            except Exception:
                log.exception("%s could not run, and is tried again.", schedule.label)


async def _run(seen: Schedule, settings: Settings) -> None:
    moment = now()
    heads = seen.heads if seen.always else await schedule_skip.marks(seen.workspace)
    is_wanted = seen.always or await schedule_skip.has_changed(seen, heads)
    async with changing(seen.workspace) as workspace:
        schedule = await schedules.find(seen.id)
        if workspace.paused or not (schedule and schedule.enabled and schedule.checked == seen.checked):
            return
        if is_wanted and not await schedule_run.is_under_way(schedule) and await schedule_run.fire(schedule, settings):
            await schedule.change(checked=moment, seen=moment, heads=heads, skipped=0)
        else:
            await schedule.change(checked=moment, skipped=schedule.skipped + 1, **{} if is_wanted else {"heads": heads})
