"""The timer, and what it does each minute besides heartbeats: the reminder of an old ask, and the daily digest."""

import asyncio
from datetime import datetime, timedelta
from functools import partial

from core.base.store.database import transaction
from core.base.store.rows import now
from core.base.system.settings import Settings
from core.control.actions import autopilot, forgetting
from core.control.actions.deciding import EFFECTS
from core.control.reports.spending import digest
from core.control.triggers import heartbeats, waking
from core.team import asks, events, hours, parking, people, threads, workspaces
from core.team.people import Person
from core.team.workspaces import Workspace

REMIND_AFTER = timedelta(hours=4)
FIRST_TICK_SECONDS = 5  # nothing here is worth slowing the first answer for


async def keep_time(settings: Settings) -> None:
    """Runs until it is cancelled. What is due is read from the tables, so downtime only delays it."""
    await asyncio.sleep(FIRST_TICK_SECONDS)
    from apscheduler.schedulers.asyncio import AsyncIOScheduler

    await waking.tell_of_downtime(settings)
    scheduler = AsyncIOScheduler(timezone="UTC")
    for job in (tick, partial(heartbeats.tick, settings), partial(waking.note_up, settings)):
        scheduler.add_job(job, "cron", second=1, next_run_time=now(), coalesce=True, misfire_grace_time=None)
    if settings.retention_days:
        daily = {"hours": 24, "next_run_time": now(), "coalesce": True, "misfire_grace_time": None}
        scheduler.add_job(partial(forgetting.forget_old, settings), "interval", **daily)
    scheduler.start()
    try:
        await waking.tell_of_naps()
    finally:
        scheduler.shutdown(wait=False)


async def tick(moment: datetime | None = None) -> None:
    moment = moment or now()
    due: dict[int, Person] = {}
    async with transaction():
        for each in await workspaces.every():
            async with workspaces.changing(each.id) as workspace:
                await parking.release_lapsed(workspace.id)
                await autopilot.steer(workspace.id)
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
        if is_old and any(not hours.is_quiet(person, moment) for person in entitled):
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
    time = hours.last_digest_time(person, moment)
    return time is not None and last_sent < time
