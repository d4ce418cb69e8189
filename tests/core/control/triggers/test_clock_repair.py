"""A clock that ran 30 days fast is corrected."""

import asyncio
from datetime import timedelta

from apscheduler.schedulers import base as scheduling

from core.base.engines.common.protocol import EngineFailure
from core.base.store.database import fetch_value
from core.base.store.rows import now
from core.base.system import sleep_clock
from core.control.triggers import clock_repair, minute_timer, schedule_timer
from core.control.triggers.watchdog_loop import patrol
from core.team.automation import watchdogs
from core.team.automation.schedules import Firing
from core.team.limits import failure_retries
from core.team.workspace import people
from tests.crew import ANN
from tests.waiting import eventually


async def test_a_schedule_goes_on_and_is_still_skipped_when_nothing_has_changed(crew, office, clock):
    async def later(**span):
        clock.advance(**span)
        await schedule_timer.tick(crew.settings)
        await office.use("ceo", "read_issues")
        return await Firing.count()

    await office.command("/schedules add @hourly Report")
    clock.advance(days=30)
    await crew.say("hello")
    assert await later(minutes=10) == 1
    assert await later(days=-30) == 1 == await later(hours=1)
    await crew.say("hello again")
    assert await later(hours=1) == 2


async def test_digests_reminders_holds_and_watchdogs_go_on(crew, office, chat, clock):
    ann = await people.identify("telegram", str(ANN))
    await ann.change(zone="UTC")
    await office.command("/digest 08:00", ann)
    clock.advance(days=30)
    await office.command("/watch event filed")
    await office.use("ceo", "ask_human", question="Which?")
    await failure_retries.hold(
        await crew.agent("ceo"), crew.home.id, EngineFailure("Away.", passing=True), for_person=False
    )
    await minute_timer.tick()
    digests = len(await crew.events("digest"))
    clock.advance(days=-30)
    await clock_repair.repair()
    assert not failure_retries.is_frozen(await crew.agent("ceo"))

    await office.command("/new Later")
    (dog,) = await watchdogs.of(crew.workspace)
    for _ in range(2):
        await patrol(office.machine, dog.id)
        clock.advance(minutes=1)
    await crew.heard("filed: #1 Later")
    clock.advance(hours=11)
    await minute_timer.tick()
    assert len(await crew.events("digest")) > digests
    assert [event.text for event in await crew.events("ask")] == ["", "Still waiting"]


async def test_what_was_spent_counts_today_and_not_on_every_day_and_the_talk_keeps_its_order(crew, office, clock):
    await office.command("/budget 1 turns a day")
    await crew.start()
    clock.advance(days=30)
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")
    clock.advance(minutes=5)
    await crew.say("ping-2")
    await crew.ask("budget")
    clock.advance(days=-30)
    await clock_repair.repair()
    assert await fetch_value("SELECT max(created) FROM model_call") <= now()
    clock.advance(hours=12)
    await minute_timer.tick()
    await crew.heard("Heard ping-2")
    said = await fetch_value("SELECT array_agg(body ORDER BY created) FROM mail WHERE person IS NOT NULL")
    assert said == ["ping-1", "ping-2"]


async def test_a_clock_that_is_years_slow_does_not_redate_the_history(crew, office, clock):
    await office.command("/new Later")
    await office.command("/schedules add @hourly always Report")
    filed = (await office.issue(1)).created
    clock.advance(days=-5 * 365)
    await schedule_timer.tick(crew.settings)
    clock.advance(hours=1)
    await schedule_timer.tick(crew.settings)
    assert await Firing.count() == 1 and (await office.issue(1)).created == filed


async def test_the_timer_itself_goes_on(crew, clock, monkeypatch):
    ticks = []

    async def tick():
        ticks.append(now())

    monkeypatch.setattr(scheduling, "datetime", type("Datetime", (scheduling.datetime,), {"now": clock.now}))
    monkeypatch.setattr(minute_timer, "tick", tick)
    monkeypatch.setattr(minute_timer, "FIRST_TICK_SECONDS", 0)
    monkeypatch.setattr(sleep_clock, "PULSE_SECONDS", 0.05)
    timer = asyncio.create_task(minute_timer.keep_time(crew.settings))
    try:
        await eventually(lambda: ticks, "the first tick")
        clock.advance(days=-30)
        await eventually(lambda: ticks[-1] < ticks[0] - timedelta(days=29), "a tick by the right time")
    finally:
        timer.cancel()
        await asyncio.wait([timer])
