"""The machine sleeps, and wakes."""

import asyncio
import os
import time

import pytest

from core.base.engines.common import silence
from core.base.store.rows import now
from core.base.system import sleep_clock
from core.control.triggers import after_sleep, minute_timer
from core.team.limits import usage
from core.team.turns.leases import Turn
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call, Failure
from tests.waiting import eventually

NIGHT = 8 * 3600 + 5 * 60


@pytest.fixture(autouse=True)
def _never_slept(monkeypatch):
    monkeypatch.setattr(sleep_clock, "taken", [])
    monkeypatch.setattr(after_sleep, "_told", 0)


def sleep_through_the_night(clock):
    clock.advance(seconds=NIGHT)
    sleep_clock.taken.append(sleep_clock.Nap(NIGHT, now().timestamp(), asyncio.get_running_loop().time()))


def test_a_clock_that_jumps_and_is_set_back_leaves_no_sleep_in_later_turns(monkeypatch):
    class Time:
        ahead, monotonic = 0, time.monotonic
        time = classmethod(lambda cls: time.time() + cls.ahead)

    async def work():
        for Time.ahead in (30 * 86400, 0):
            await asyncio.sleep(0)
        return sleep_clock.slept_since(now())

    monkeypatch.setattr(sleep_clock, "time", Time)
    assert sleep_clock.run(work()) < 1 and len(sleep_clock.taken) == 1


@pytest.mark.parametrize("monotonic_runs_on", [False, True])
def test_a_sleep_is_noticed_and_uses_up_no_timeout(monkeypatch, monotonic_runs_on):
    class Time:
        ahead = 0
        time = classmethod(lambda cls: time.time() + cls.ahead)
        monotonic = classmethod(lambda cls: time.monotonic() + cls.ahead * monotonic_runs_on)

    async def work():
        async with asyncio.timeout(600):
            Time.ahead = NIGHT
            await asyncio.sleep(0.01)

    monkeypatch.setattr(sleep_clock, "time", Time)
    sleep_clock.run(work())
    assert [nap.seconds for nap in sleep_clock.taken] == [pytest.approx(NIGHT, abs=20)]


async def test_a_turn_that_spans_a_night_goes_on_within_its_hour_and_its_day_has_no_hours_added(crew, clock, hold):
    def slow(request):
        hold.wait()
        return Call("create_issue", {"title": "Later", "description": "."})

    crew.cast.ceo = scripts.in_order(slow, "Good morning.")
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: crew.model.requests)
    sleep_through_the_night(clock)
    hold.set()
    await crew.heard("Good morning.")
    assert [turn.outcome for turn in await Turn.objects()] == ["answered"]
    assert (await usage.tally(crew.workspace, usage.EVER, agent=None, issue=None)).used["minutes"] < 5


async def test_a_request_that_died_in_the_night_is_made_again_quietly_while_the_network_returns(
    crew, clock, hold, monkeypatch
):
    def no_network(request):
        raise Failure(503, "No route.")

    monkeypatch.setattr(silence, "AFTER_WAKING_SECONDS", 0.3)
    monkeypatch.setattr("core.team.limits.failure_retries.BLIP_SECONDS", (0.05, 0.05))
    crew.cast.ceo = scripts.in_order(lambda request: hold.wait() and "Too late.", *[no_network] * 5, "Good morning.")
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: crew.model.requests)
    sleep_through_the_night(clock)
    await crew.heard("Good morning.")
    assert (await Turn.objects().order_by(Turn.id))[0].outcome == "interrupted"
    assert await crew.events("trouble", "ask") == []


async def test_the_bot_says_how_long_it_slept_and_shows_the_open_card_again(chat, crew, clock, monkeypatch, unpaced):
    monkeypatch.setattr(after_sleep, "SETTLED_SECONDS", 0)
    crew.cast.ceo = scripts.in_order(Call("ask_human", {"question": "Red or blue?", "options": ["Red", "Blue"]}))
    await crew.start()
    await crew.say("Paint it.")
    await asyncio.to_thread(chat.wait_for, ANN, "Red or blue?")
    sleep_through_the_night(clock)
    crew._run(after_sleep.tell_of_naps())
    await asyncio.to_thread(chat.wait_for, ANN, "Still waiting")
    news, card = (message.text for message in chat.messages(ANN)[-2:])
    assert news == "I am back: the machine slept for 8 h 5 min." and "Red or blue?" in card


async def test_after_more_than_a_day_off_people_hear_once_that_telegram_may_have_dropped_a_message(
    crew, chat, monkeypatch
):
    monkeypatch.setattr(minute_timer, "FIRST_TICK_SECONDS", 0)
    last_up = crew.settings.home / after_sleep.LAST_UP
    await after_sleep.tell_of_downtime(crew.settings)
    for hours_off in (23, 25):
        assert await crew.events("progress") == []
        os.utime(last_up, (0, time.time() - hours_off * 3600))
        timer = asyncio.create_task(minute_timer.keep_time(crew.settings))
        await eventually(lambda: time.time() - last_up.stat().st_mtime < 3600, "the start to be noted")
        timer.cancel()
        await asyncio.wait([timer])
    await after_sleep.tell_of_downtime(crew.settings)
    (told,) = await crew.events("progress")
    assert "send again" in told.text
