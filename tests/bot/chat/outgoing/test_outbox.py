"""The outbox under pressure."""

import dataclasses
import random
import time
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.chat.incoming.albums import Arrival, gather
from bot.chat.outgoing import places
from bot.chat.outgoing.rate_limits import Pacer
from bot.chat.render.platform import Rate, Said, Sender
from bot.telegram.adapter import Telegram
from core.base.store.database import transaction
from core.team.messages import asks
from core.team.messages.cards import Card, Option
from core.team.workspace import events
from tests.bot.chat.conversation_waits import settled

SPEED = 20
"""How much faster than life both sides' clocks run in the burst."""


@pytest.mark.heavy
async def test_a_burst_over_twenty_chats_with_429s_delivers_every_ask_and_answer_in_order(crew, chat, monkeypatch):
    rates = Telegram.rates
    monkeypatch.setattr(
        Telegram, "rates", lambda self, to: [dataclasses.replace(r, seconds=r.seconds / SPEED) for r in rates(self, to)]
    )
    chat.limit_rates(clock=lambda: time.monotonic() * SPEED)
    chat.fail_next_send(429, retry_after=1, times=15)
    chat.fail_next("editMessageText", 429, retry_after=1, times=15)
    await crew.start()
    groups = [await places.add("telegram", chat.new_group(), crew.workspace) for _ in range(20)]
    chance, expected = random.Random(3), {place.chat: [] for place in groups}
    turns = {place.chat: index * 1000 + 1 for index, place in enumerate(groups)}
    for number in range(1000):
        place, kind = chance.choice(groups), chance.choices(["draft", "ask", "answer"], [7, 1, 2])[0]
        async with transaction():
            if kind == "draft":
                await events.emit(place.thread, "draft", f"draft {number}", turn=turns[place.chat])
                continue
            expected[place.chat].append(f"{kind} {number}")
            if kind == "ask":
                card = Card(f"ask {number}", (Option("yes", "Yes", "Done"),))
                await asks.raise_ask(crew.workspace, place.thread, "question", card, subject=str(number))
            else:
                await events.emit(place.thread, "draft", "", turn=turns[place.chat])
                await events.emit(place.thread, "reply", f"answer {number}")
                turns[place.chat] += 1
    await settled()
    delivered = {to: [sent.text for sent in chat.messages(to) if not sent.text.startswith("draft")] for to in expected}
    assert delivered == expected and sum(map(len, expected.values())) > 250
    assert all(sum(sent.text.startswith("draft") for sent in chat.messages(to)) <= 1 for to in expected)
    assert chat.calls.count("sendMessage") + chat.calls.count("editMessageText") < 1000, "stale progress was dropped"


@settings(derandomize=True, max_examples=50, deadline=None)
@given(st.lists(st.tuples(st.sampled_from("ab"), st.floats(0, 3)), max_size=60))
def test_a_sender_that_waits_as_told_never_passes_a_rate(sends):
    clock, log = [0.0], []
    pacer, overall = Pacer(lambda: clock[0]), Rate("all", 5, 4)
    for chat, pause in sends:
        rates = [Rate(chat, 3, 5), overall]
        clock[0] += pause
        clock[0] += pacer.wait(chat, rates)
        pacer.count(rates)
        log.append((chat, clock[0]))
    for rate in (Rate("a", 3, 5), Rate("b", 3, 5), overall):
        times = [at for chat, at in log if rate.bucket in (chat, "all")]
        assert all(later - at > rate.seconds - 1e-6 for at, later in zip(times, times[rate.count :], strict=False))


def test_progress_leaves_room_and_a_hold_covers_a_groups_topics_only():
    pacer, rates = Pacer(lambda: 100), [Rate("chat", 2, 5)]
    pacer.count(rates)
    assert (pacer.wait("-1", rates), pacer.wait("-1", rates, spare=1)) == (0, 5)
    pacer.hold("-1/7", 9)
    assert (pacer.wait("-1/8", []), pacer.wait("-2", [])) == (9, 0)


def test_only_what_may_have_more_parts_waits_and_only_briefly():
    start = datetime(2026, 1, 1, tzinfo=UTC)

    def said(text, after=0, who="1", **marks):
        return Arrival(Said("-1", Sender(who, "Ann"), text, text, **marks), start + timedelta(seconds=after))

    assert gather([said("a"), said("b")], start).indexes == [0] and gather([said("a")], start).wait == 0
    assert gather([said("a", may_continue=True)], start).wait == 1.5
    assert gather([said("a", may_continue=True)], start + timedelta(seconds=2)).wait == 0
    paste = gather([said("a", may_continue=True), said("x", who="2"), said("b", 1), said("c", 1)], start)
    assert (paste.update.text, paste.indexes, paste.wait) == ("a\nb", [0, 2], 0)
    assert gather([said("a", may_continue=True), said("b", 5)], start).indexes == [0]
    assert gather([said("a", album="1"), said("", album="1"), said("b", album="2")], start).indexes == [0, 1]
