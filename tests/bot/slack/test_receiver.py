"""Nothing that is said on Slack is lost, or taken twice."""

import asyncio
import time

import pytest

from bot.chat.render.platform import Message, Picked
from bot.chat.render.rich_text import plain
from bot.slack import catch_up, receiver
from bot.slack.addresses import position_of
from core.base.system.refusal import Refusal
from tests.bot.slack.conftest import ANN
from tests.waiting import eventually


async def caught_up(slack, inbox, chat):
    """Until a message moves the chat's cursor, which it does only once there is no gap before it."""
    last = slack.say(ANN, "last", chat=chat)
    await eventually(lambda: inbox.positions.get(chat) == position_of(last["ts"]))
    return await inbox.heard()


async def away(slack, inbox):
    await eventually(lambda: not slack.unacknowledged)
    await inbox.stop()
    await eventually(lambda: not slack.connected)


async def test_an_event_is_acknowledged_only_once_it_is_stored_and_waits_for_no_call(slack, inbox, monkeypatch):
    store, is_storing, may_store = inbox.store, asyncio.Event(), asyncio.Event()

    async def slowly(updates):
        is_storing.set()
        await may_store.wait()
        await store(updates)

    monkeypatch.setattr(inbox, "store", slowly)
    slack.calls.clear()
    slack.say(ANN, "hello <@U8>", reply_to=None)
    await is_storing.wait()
    assert len(slack.unacknowledged) == 1
    may_store.set()
    await eventually(lambda: not slack.unacknowledged)
    assert len(inbox.stored) == 1 and slack.calls == []


async def test_what_is_delivered_again_is_taken_once(slack, inbox):
    slack.edit(slack.say(ANN, "helo"), "hello")
    for envelope in list(slack.delivered):
        slack.redeliver(envelope)
    assert [said.text for said in await caught_up(slack, inbox, ANN)] == ["helo", "hello", "last"]


async def test_a_channel_its_threads_and_a_dm_are_caught_up_on_in_order_over_several_pages(slack, inbox):
    group, slack.page_size = slack.new_group(), 2
    old = slack.say(ANN, "old", chat=group)
    slack.say(ANN, "private")
    await inbox.heard(2)
    await away(slack, inbox)
    new = slack.say(ANN, "0", chat=group)
    for number in range(1, 10):
        slack.say(ANN, str(number), chat=group, reply_to=[None, old, new][number % 3])
    slack.say(ANN, "private again")
    await inbox.start(slack)
    heard = (await caught_up(slack, inbox, group))[2:]
    assert [said.text for said in heard] == ["private again", *"0123456789", "last"]
    assert [said.chat for said in heard[1:4]] == [group, slack.thread_under(old), slack.thread_under(new)]


async def test_a_thread_of_the_bots_is_caught_up_on_however_far_up_it_is(slack, adapter, inbox, monkeypatch):
    monkeypatch.setattr(catch_up, "LOOK_BACK", 2)
    group, slack.page_size = slack.new_group(), 2
    topic = await adapter.open_topic(group, "#1", await adapter.send(group, Message(plain("#1")), ""))
    await adapter.send(topic, Message(plain("Mention me")), "")
    for _ in range(5):
        slack.say(ANN, "chatter", chat=group)
    await inbox.heard(5)
    await away(slack, inbox)
    slack.say(ANN, "use tabs", chat=topic, mention=True)
    await inbox.start(slack)
    assert [(said.chat, said.text) for said in await inbox.heard(6)][5:] == [(topic, "use tabs")]


async def test_edits_and_reactions_are_caught_up_on_once(slack, inbox):
    group = slack.new_group()
    first, second = slack.say(ANN, "helo", chat=group), slack.say(ANN, "wrold", chat=group)
    slack.edit(first, "hello")
    slack.react(ANN, first, "ticket")
    await inbox.heard(4)
    await away(slack, inbox)
    slack.edit(second, "world")
    slack.react(ANN, second, "ticket")
    slack.edit(slack.say(ANN, "agian", chat=group), "again")
    for _ in range(2):
        await inbox.start(slack)
        heard = await caught_up(slack, inbox, group)
        await away(slack, inbox)
    shown = [each.message if isinstance(each, Picked) else each.text for each in heard[4:]]
    assert shown == ["world", second["ts"], "again", "last", "last"]


async def test_a_preview_that_slack_adds_is_no_edit(slack, inbox):
    message = slack.edit(slack.say(ANN, "see"), "see https://example.com")
    slack.update(message, attachments=[{"title": "Example"}])
    assert len(await caught_up(slack, inbox, ANN)) == 3


async def test_the_cursor_does_not_pass_a_gap_that_could_not_be_filled(slack, inbox, monkeypatch):
    monkeypatch.setattr(receiver, "GAP_RETRY_SECONDS", 0.05)
    slack.say(ANN, "before")
    await inbox.heard()
    await away(slack, inbox)
    slack.say(ANN, "during")
    slack.fail_next("conversations.history", 503, times=100_000)
    await inbox.start(slack)
    slack.say(ANN, "after")
    assert await inbox.texts(2) == ["before", "after"]
    await away(slack, inbox)
    await inbox.start(slack)
    slack.stop_failing()
    assert await inbox.texts(3) == ["before", "after", "during"]


async def test_with_no_cursor_only_the_last_day_is_read(slack, inbox):
    await away(slack, inbox)
    inbox.positions[ANN] = 0
    slack.say(ANN, "last week", at=time.time() - 7 * 24 * 3600)
    slack.say(ANN, "today")
    await inbox.start(slack)
    assert [said.text for said in await caught_up(slack, inbox, ANN)] == ["today", "last"]


@pytest.mark.parametrize("reason", [None, "refresh_requested"])
async def test_it_connects_again_and_reads_what_came_between(slack, inbox, reason):
    slack.say(ANN, "before")
    await inbox.heard()
    slack.fail_next("apps.connections.open", 503)
    slack.disconnect(reason)
    slack.say(ANN, "between")
    assert await inbox.texts(2) == ["before", "between"]
    await eventually(lambda: slack.connections == 2)


@pytest.mark.parametrize(
    ("change", "reason", "cause"),
    [
        ({"app_token": "xapp-new"}, None, "app token"),
        ({"token": "xoxb-new"}, None, "bot token"),
        ({"app_id": "A0OTHER"}, None, "different Slack apps"),
        ({}, "link_disabled", "Socket Mode is off"),
    ],
)
async def test_what_only_a_person_can_mend_is_a_refusal(slack, inbox, change, reason, cause):
    slack.say(ANN, "hello")
    await inbox.heard()
    vars(slack).update(change)
    slack.disconnect(reason)
    with pytest.raises(Refusal, match=cause):
        await inbox.task
