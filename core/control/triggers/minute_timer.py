"""The timer, and what it does each minute besides heartbeats: the reminder of an old ask, and the daily digest."""

import asyncio
from datetime import datetime, timedelta
from functools import partial
from typing import TYPE_CHECKING

from core.base.store.database import transaction
from core.base.store.rows import now
from core.base.system import sleep_clock
from core.base.system.settings import Settings
from core.control.actions.admin import retention
from core.control.actions.ask_effects import EFFECTS
from core.control.actions.issues import goal_autopilot
from core.control.reports.digest_reports import digest
from core.control.triggers import after_sleep, clock_repair, schedule_timer
from core.team.limits import budget_cards
from core.team.messages import asks
from core.team.workspace import events, people, quiet_hours, threads, workspaces
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace

if TYPE_CHECKING:
    from apscheduler.job import Job
    from apscheduler.schedulers.asyncio import AsyncIOScheduler

REMIND_AFTER = timedelta(hours=4)
FIRST_TICK_SECONDS = 5  # nothing here is worth slowing the first answer for


async def keep_time(settings: Settings) -> None:
    """Runs until it is cancelled. What is due is read from the tables, so downtime only delays it."""
    await asyncio.sleep(FIRST_TICK_SECONDS)
    from apscheduler.schedulers.asyncio import AsyncIOScheduler

    await clock_repair.repair()
    await after_sleep.tell_of_downtime(settings)
    scheduler = AsyncIOScheduler(timezone="UTC")
    from_now = {"next_run_time": now(), "coalesce": True, "misfire_grace_time": None}
    minutely = (tick, partial(schedule_timer.tick, settings), partial(after_sleep.note_up, settings))
    ticks = [scheduler.add_job(job, "cron", second=1, **from_now) for job in minutely]
    if settings.retention_days:
        scheduler.add_job(partial(retention.forget_old, settings), "interval", hours=24, **from_now)
    scheduler.start()
    try:
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(after_sleep.tell_of_naps())
            tasks.create_task(_follow_the_clock(scheduler, ticks[0]))
    finally:
        scheduler.shutdown(wait=False)


async def _follow_the_clock(scheduler: "AsyncIOScheduler", minutely: "Job") -> None:
    """The scheduler waits for a time by the wall clock, however far that clock has been set back since."""
    while True:
        await asyncio.sleep(sleep_clock.PULSE_SECONDS)
        if clock_repair.is_in_the_future(minutely.next_run_time):
            await clock_repair.repair()
            for job in scheduler.get_jobs():
                job.modify(next_run_time=now())


async def tick(moment: datetime | None = None) -> None:
    moment = moment or now()
    due: dict[int, Person] = {}
    async with transaction():
        for each in await workspaces.every():
            async with workspaces.changing(each.id) as workspace:
                await budget_cards.release_lapsed(workspace.id)
                await goal_autopilot.steer(workspace.id)
                members = await people.members_of(workspace.id)
                await _remind(workspace, members, moment)
                due |= {person.id: person for person in await _send_digests(workspace, members, moment)}
        for person in due.values():
            await person.change(digested=moment)


async def _remind(workspace: Workspace, members: list[tuple[Person, str]], moment: datetime) -> None:
    """Once for each ask, and only when someone who can answer it would hear."""
    for ask in await asks.open_in(workspace.id):
        entitled = (person for person, role in members if people.reaches(role, EFFECTS[ask.kind][0]))
        is_old = not ask.reminded and moment - ask.created >= REMIND_AFTER
        if is_old and any(not quiet_hours.is_quiet(person, moment) for person in entitled):
            await ask.change(reminded=True)
            await events.emit(ask.thread, "ask", "Still waiting", ask=ask.id)


async def _send_digests(workspace: Workspace, members: list[tuple[Person, str]], moment: datetime) -> list[Person]:
    """Each person's comes at their own time, and the channels' at the first owner's."""
    due = [person for person, _ in members if _is_due(person, person.digested, moment)]
    readers: list[int | None] = [person.id for person in due]
    owner = next((person for person, role in members if role == "owner"), None)
    if owner and _is_due(owner, workspace.digested, moment):
        await workspace.change(digested=moment)
        readers.append(None)
    if readers and (text := await digest(workspace.id, moment)):
        for reader in readers:
            await events.emit(
                await threads.home(workspace.id), "digest", f"The day in {workspace.name}\n\n{text}", person=reader
            )
    return due


def _is_due(person: Person, last_sent: datetime, moment: datetime) -> bool:
    time = quiet_hours.last_digest_time(person, moment)
    return time is not None and last_sent < time
