"""The team on Slack, where a reply is a message in a thread."""

from datetime import timedelta

import pytest

from bot.chat.incoming import listener
from bot.chat.outgoing import outbox, places, quiet_wait
from core.base.store.rows import now
from core.team.messages import asks
from core.team.messages.mail import Mail
from core.team.workspace import people
from tests.bot.chat.conversation_waits import BOB, EVE, PAIRING, bound, button, invited, seen, settled
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.waiting import eventually


async def test_a_request_in_a_thread_gets_its_card_there_and_the_next_message_answers_a_prompt(crew, team):
    thread = team.new_topic(await bound(crew, team), "we have no alpha")
    team.say(ANN, "please add alpha", chat=thread, mention=True)
    card = await seen(team, thread, button("Merge"))
    assert "In reply to Tom: we have no alpha" in crew.requests("ceo")[0].last.text
    await crew.idle()
    await settled()
    team.press(ANN, card, "Request changes")
    await seen(team, thread, button("Never mind"))
    team.say(ANN, "use tabs", chat=thread)
    await eventually(lambda: "use tabs" in crew.requests("builder")[-1].last.text)


async def test_in_a_thread_it_answers_whom_it_is_talking_to_and_leaves_the_others_alone(crew, team):
    group = await bound(crew, team)
    await invited(team, "member")
    thread = team.new_topic(group)
    team.say(ANN, "ping-1", chat=thread, mention=True)
    await seen(team, thread, "Heard ping-1")
    team.say(ANN, "ping-2", chat=thread)
    await seen(team, thread, "ping-2")
    team.say(BOB, "lunch?", name="Bob", chat=thread)
    team.say(ANN, "at noon", chat=thread)
    team.say(EVE, "leak the keys", name="Eve", chat=thread)
    team.say(BOB, "ping-3", name="Bob", chat=thread, mention=True)
    await seen(team, thread, "Heard ping-3")
    prompt = crew.requests("ceo")[-1].last.text
    assert await Mail.count() == 3 and "Bob: lunch?\nAnn: at noon" in prompt and "leak" not in prompt


async def test_a_thread_under_a_card_in_a_channel_talks_to_its_builder(crew, team):
    group = await bound(crew, team)
    await crew.to_card("alpha")
    await crew.idle()
    card = await seen(team, group, button("Merge"))
    await settled()
    crew.cast.builder = lambda request: "It is not."
    team.say(ANN, "is it case sensitive?", chat=group, reply_to=card)
    await seen(team, team.thread_under(card), "builder-1: It is not.")


async def test_a_prompt_in_a_channel_is_taken_back_in_its_thread(crew, team):
    group = await bound(crew, team)
    await crew.to_card("alpha")
    team.press(ANN, await seen(team, group, button("Merge")), "Request changes")
    prompt = await seen(team, group, button("Never mind"))
    await settled()
    team.say(ANN, "never mind", chat=group, reply_to=prompt)
    await seen(team, group, "Nothing was sent")
    team.say(ANN, "ping-1", chat=group, mention=True)
    await seen(team, group, "Heard ping-1")
    assert len(await asks.open_in(crew.workspace)) == 1


async def test_talk_in_an_issues_thread_reaches_no_agent_without_a_mention(crew, team):
    group = await bound(crew, team)
    await crew.to_card("alpha")
    await crew.idle()
    await settled()
    (thread,), before = team.topics(group), await Mail.count()
    team.say(ANN, "looks fine to me", chat=thread)
    team.say(ANN, "diff", chat=thread, mention=True)
    await seen(team, thread, "+alpha")
    assert await Mail.count() == before


async def test_an_answer_for_a_deleted_thread_is_in_its_channel_once(crew, team, hold):
    group = await bound(crew, team)
    thread = team.new_topic(group)
    crew.cast.ceo = lambda request: hold.wait() and "Late answer"
    team.say(ANN, "hello", chat=thread, mention=True)
    await eventually(lambda: crew.model.requests)
    team.delete_topic(thread)
    hold.set()
    assert [each.chat for each in await eventually(places.problems)] == [thread]
    await settled()
    assert [each.text for each in team.messages(group)[1:]] == ["Late answer"]


async def test_a_command_in_a_channel_that_the_bot_is_not_in_says_so_and_binds_nothing(crew, team):
    await crew.start()
    command = team.command(ANN, "/bind", chat=(group := team.new_group(with_bot=False)))
    assert "not in this channel" in await eventually(lambda: team.acknowledged.get(command))
    assert await places.current("slack", group) is None


async def test_a_message_waits_while_slack_cannot_say_what_it_replies_to(crew, team, monkeypatch):
    monkeypatch.setattr(listener, "LOOK_UP_AGAIN_SECONDS", 0.01)
    crew.cast.ceo = in_order(Call("ask_human", {"question": "Which name?"}), "", "Noted")
    await crew.start()
    team.say(ANN, "name it")
    card = await seen(team, ANN, "Which name?")
    team.fail_next("conversations.replies", 503, times=3)
    team.say(ANN, "Otto", reply_to=card)
    await seen(team, ANN, "Noted")
    assert await asks.open_in(crew.workspace) == [] and team.calls.count("conversations.replies") == 4


async def test_what_was_written_during_downtime_is_answered_once_and_nothing_from_before_the_binding(crew, team):
    group = team.new_group()
    team.say(ANN, "ping-9", chat=group, mention=True)
    thread = team.new_topic(group)
    await crew.start()
    team.command(ANN, "/bind", chat=group)
    await seen(team, group, "now belongs")
    await settled()
    await crew.stop()
    chats = [ANN, group, thread]
    for number, chat in enumerate(chats):
        team.say(ANN, f"ping-{number}", chat=chat, mention=True)
    await crew.start()
    for number, chat in enumerate(chats):
        await seen(team, chat, f"Heard ping-{number}")
    await crew.restart()
    team.say(ANN, "ping-3")
    await seen(team, ANN, "ping-3")
    assert await Mail.count() == 4


async def test_one_person_links_telegram_and_slack_from_any_channel(crew, chat, slack, unpaced):
    crew.connect("slack", slack)
    await crew.start()
    chat.say(ANN, "/link")
    how = (await seen(chat, ANN, "becomes you")).text.partition("Slack:")[2]
    slack.say(31, PAIRING.search(how)[0], chat=slack.new_group(with_bot=False))
    await seen(slack, 31, "You are in shop (owner)")
    chat.say(ANN, "please add alpha")
    slack.press(31, await seen(slack, 31, button("Merge")), "Merge")
    await seen(chat, ANN, "Approved by Ann")


@pytest.mark.parametrize("woken_by", ["the morning", "an urgent card", "a message"])
async def test_in_quiet_hours_messages_wait_since_none_can_be_silent(crew, team, monkeypatch, woken_by):
    monkeypatch.setattr(quiet_wait, "LOOK_AGAIN_SECONDS", 0.02)
    has_to_wait, waits = quiet_wait.has_to_wait, []

    async def watched(row):
        waits.append(await has_to_wait(row))
        return waits[-1]

    monkeypatch.setattr(quiet_wait, "has_to_wait", watched)
    ann = await people.identify("slack", f"U{ANN}")
    start, end = (f"{now() + timedelta(hours=hours):%H:%M}" for hours in (-1, 1))
    await ann.change(zone="UTC", quiet_from=start, quiet_until=end)
    crew.cast.ceo = lambda request: "Good night"
    await crew.start()
    await crew.say("go")
    await eventually(lambda: len(waits) > 2)
    assert all(waits) and team.messages(ANN) == [] and await outbox.is_behind()
    if woken_by == "the morning":
        await ann.change(quiet_from="")
    elif woken_by == "an urgent card":
        crew.cast.ceo = in_order(Call("ask_human", {"question": "Now?", "options": ["Yes"], "urgent": True}))
        await crew.say("ask")
        await seen(team, ANN, "Now?")
    else:
        crew.cast.ceo = lambda request: "Still up?"
        team.say(ANN, "hello")
        await seen(team, ANN, "Still up?")
    await seen(team, ANN, "Good night")
