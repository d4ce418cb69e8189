"""What makes a sound, and what comes by the clock."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest

from core.base.store.database import fetch
from core.base.store.rows import now
from core.control.triggers import minute_timer
from core.team.workspace import people, quiet_hours
from core.team.workspace.people import Person
from tests.bot.chat.conversation_waits import button, seen, settled
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order

pytestmark = pytest.mark.usefixtures("unpaced")


async def ann():
    return await people.identify("telegram", str(ANN))


async def make_quiet(start, end):
    await (await ann()).change(zone="UTC", quiet_from=f"{start:%H:%M}", quiet_until=f"{end:%H:%M}", digest_at="")


async def test_only_the_answer_and_the_card_make_a_sound(crew, chat):
    await crew.start()
    chat.say(ANN, "please add alpha")
    chat.press(ANN, await seen(chat, ANN, button("Merge")), "Merge")
    await seen(chat, ANN, "Merged into main")
    assert [message.text[:8] for message in chat.messages(ANN) if not message.silent] == ["Heard", "Merge #1"]


@pytest.mark.parametrize("urgent", [False, True])
async def test_in_quiet_hours_a_card_is_silent_unless_it_is_urgent(crew, chat, urgent):
    await make_quiet(now() - timedelta(hours=1), now() + timedelta(hours=1))
    crew.cast.ceo = in_order(Call("ask_human", {"question": "Now?", "options": ["Yes"], "urgent": urgent}))
    await crew.start()
    await crew.say("go")
    assert (await seen(chat, ANN, "Now?")).silent is not urgent


async def test_an_old_ask_is_shown_again_once_and_not_in_quiet_hours(crew, chat):
    await crew.start()
    await crew.to_card("alpha")
    await make_quiet(now() + timedelta(hours=4), now() + timedelta(hours=8))

    async def reminders_after(*later):
        for each in later:
            await minute_timer.tick(now() + timedelta(hours=each))
        await settled()
        return [message for message in chat.messages(ANN) if message.text.startswith("Still waiting: Merge #1")]

    assert await reminders_after(3, 6) == []
    (reminder,) = await reminders_after(9, 10, 50)
    assert reminder.buttons[0] == "Merge" and not reminder.silent


async def test_the_digest_comes_once_a_day_to_people_and_channels_with_no_model_call(crew, chat):
    await crew.start()
    chat.say(ANN, "/bind", chat=(group := chat.new_group()))
    await seen(chat, group, "now belongs")
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.to_card("beta")
    crew.cast.builder = in_order()
    await crew.say("please add gamma")
    await crew.ask("stuck")
    await crew.issue(1, status="done")
    await crew.idle()
    due, before = now() + timedelta(hours=2), len(crew.model.requests)
    await (await ann()).change(zone="UTC", digest_at=f"{due:%H:%M}")
    for minutes in (-5, 1, 2, 60):
        await minute_timer.tick(due + timedelta(minutes=minutes))
    await settled()
    for where in (ANN, group):
        (digest,) = [message for message in chat.messages(where) if message.text.startswith("The day in shop")]
        for part in ("Merged\n• #1 Add alpha", "Stuck\n• #3 Add gamma", "Waiting for you\n• Merge #2", "Spent: "):
            assert part in digest.text
        assert digest.silent
    assert len(crew.model.requests) == before


async def test_a_day_with_nothing_to_tell_has_no_digest(crew, chat):
    await minute_timer.tick(now() + timedelta(days=2))
    assert await crew.events("digest") == []
    assert (await ann()).digested > now()


async def test_the_timer_runs_the_tick(crew, chat, monkeypatch):
    await crew.start()
    await crew.to_card("alpha")
    await fetch("UPDATE ask SET created = created - interval '5 hours'")
    monkeypatch.setattr(minute_timer, "FIRST_TICK_SECONDS", 0)
    timer = asyncio.create_task(minute_timer.keep_time(crew.settings))
    await seen(chat, ANN, "Still waiting")
    timer.cancel()
    await asyncio.wait([timer])


@pytest.mark.parametrize(
    ("utc", "is_quiet"),
    [
        ("2026-07-01 19:59", False),
        ("2026-07-01 20:00", True),
        ("2026-12-01 20:00", False),
        ("2026-12-01 06:59", True),
        ("2026-12-01 07:00", False),
    ],
)
def test_quiet_hours_follow_the_persons_zone_through_the_year(utc, is_quiet):
    person = Person(zone="Europe/Oslo", quiet_from="22:00", quiet_until="08:00")
    assert quiet_hours.is_quiet(person, datetime.fromisoformat(utc).replace(tzinfo=UTC)) is is_quiet
