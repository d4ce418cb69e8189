"""Where rights, workspaces and faults meet."""

import re
from datetime import timedelta

import pytest

from bot.chat.outgoing import places
from core.base.store.database import fetch
from core.base.store.rows import now
from core.control.actions.admin import people_acts, workspace_acts
from core.control.actions.agents import pause_acts
from core.control.triggers import minute_timer
from core.team.agents import agents
from core.team.messages import asks
from core.team.messages.mail import Mail
from core.team.workspace import pairing_codes, people
from tests.bot.chat.conversation_waits import BOB, bound, button, invited, picture, seen, settled
from tests.conftest import with_ann_as_owner
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


async def roles(crew):
    return [role for _, role in await people.members_of(crew.workspace)]


async def test_a_removed_owner_cannot_come_back_on_their_own_invitation(crew, chat):
    await crew.start()
    await invited(chat, "owner")
    chat.say(BOB, "/invite owner", name="Bob")
    code = re.search(r"/start \w+", (await seen(chat, BOB, "Pass this")).text)[0]
    await people_acts.set_role(crew.owner, crew.workspace, "Bob", "remove")
    chat.say(BOB, code, name="Bob")
    await seen(chat, BOB, "used or has expired")
    assert await roles(crew) == ["owner"]


async def test_the_list_of_owners_promotes_and_revokes_linked_accounts_too(crew):
    bob = await pairing_codes.redeem(
        (await people_acts.invite(crew.owner, crew.workspace, "viewer", crew.settings)).facts, "telegram", "7", "Bob"
    )
    await people.admit_only_listed("telegram", ["7"])
    await pairing_codes.redeem(await pairing_codes.new_code(person=bob.id), "discord", "8", "Bob")
    assert await roles(crew) == ["owner"]
    await people.admit_only_listed("telegram", [])
    assert await roles(crew) == [] and not (await people.identify("discord", "8")).operator


async def test_a_lost_phone_is_removed_at_the_terminal(crew):
    await pairing_codes.redeem(await pairing_codes.new_code(platform="telegram"), "telegram", "7", "Ann")
    await people_acts.set_role(crew.owner, crew.workspace, "ann", "remove", at_terminal=True)
    await workspace_acts.create_workspace(crew.owner, "blog")
    assert await people.workspaces_of(await people.identify("telegram", "7")) == []


async def test_one_who_is_removed_hears_no_more_and_their_card_goes_to_the_rest(crew, chat):
    crew.cast.ceo = in_order(Call("ask_human", {"question": "Which key?"}))
    await crew.start()
    await invited(chat, "approver")
    chat.say(BOB, "hello", name="Bob")
    theirs = await seen(chat, BOB, "Which key?")
    chat.say(ANN, "/people Bob remove")
    chat.say(ANN, "hunter2", reply_to=await seen(chat, ANN, "Which key?"))
    await seen(chat, ANN, "hunter2")
    press = chat.press(BOB, theirs, theirs.buttons[0])
    assert "not in that workspace" in await eventually(lambda: chat.acknowledged.get(press))
    await settled(chat)
    assert "hunter2" not in str([message.text for message in chat.messages(BOB)])


async def test_a_card_for_a_platform_that_keeps_failing_reaches_an_owner_on_the_other(crew, chat, discord):
    await with_ann_as_owner(crew, "discord", discord)
    await bound(crew, discord, "needs")
    await invited(chat, "member")
    discord.fail_next_send(503, times=10_000)
    chat.say(BOB, "please add alpha", name="Bob")
    await seen(chat, ANN, button("Merge"))
    assert "cannot be reached" in (await places.problems())[0].problem


async def test_a_reply_goes_to_the_workspace_that_it_answers(crew, chat):
    blog = (await workspace_acts.create_workspace(crew.owner, "blog")).facts
    await crew.start()
    chat.say(ANN, "ping-1")
    answer = await seen(chat, ANN, "Heard ping-1")
    await settled(chat)
    chat.say(ANN, "/workspace blog")
    chat.say(ANN, "ping-2", reply_to=answer)
    await seen(chat, ANN, "[shop] Heard")
    assert not await Mail.exists().where(Mail.recipient == (await agents.ceo(blog.id)).id)


async def test_a_deleted_topic_does_not_spill_into_another_workspaces_group(crew, chat, hold):
    await workspace_acts.create_workspace(crew.owner, "blog")
    await crew.start()
    topic = chat.new_topic(group := chat.new_group(topics=True))
    chat.say(ANN, "/bind blog", chat=group)
    chat.say(ANN, "/bind shop", chat=topic)
    await seen(chat, topic, "belongs to shop")
    crew.cast.ceo = lambda request: hold.wait() and "Shop's secret"
    chat.say(ANN, "hello", chat=topic, mention=True)
    await eventually(lambda: crew.model.requests)
    chat.delete_topic(topic)
    hold.set()
    await seen(chat, ANN, "Shop's secret")
    assert len(chat.messages(group)) == 1
    await fetch("UPDATE chat_state SET mended = mended - interval '8 days'")
    assert await places.problems() == []


async def test_two_bound_topics_of_one_forum_each_get_the_card(crew, chat):
    await crew.start()
    group = chat.new_group(topics=True)
    topics = {how: chat.new_topic(group) for how in ("all", "needs")}
    for how, topic in topics.items():
        chat.say(ANN, f"/bind {how}", chat=topic)
    await settled(chat)
    await crew.to_card("alpha")
    assert [(await seen(chat, topic, button("Merge"))).buttons[0] for topic in topics.values()] == ["Merge"] * 2


async def test_a_member_cannot_restart_what_is_stuck_directly_or_through_the_ceo(crew, chat):
    crew.cast.builder = in_order()
    await crew.start()
    await invited(chat, "member")
    await crew.say("please add alpha")
    await crew.heard("is stuck")
    crew.cast.ceo = in_order(Call("send_mail", {"to": "builder-1", "body": "Go on."}))
    chat.say(BOB, "@builder-1 go on", name="Bob")
    chat.say(BOB, "make it go on", name="Bob")
    await seen(chat, BOB, "takes the approver role")
    await seen(chat, BOB, "Done.")
    assert [ask.kind for ask in await asks.open_in(crew.workspace)] == ["stuck"]


async def test_a_prompt_outlasts_a_command_and_does_not_take_words_for_an_agent(crew, chat):
    await crew.start()
    await crew.to_card("alpha")
    card = await seen(chat, ANN, button("Merge"))
    chat.press(ANN, card, "Request changes")
    chat.say(ANN, "@ceo ping-1")
    await seen(chat, ANN, "Heard ping-1")
    chat.press(ANN, card, "Request changes")
    chat.say(ANN, "/diff")
    chat.say(ANN, "use tabs")
    await seen(chat, ANN, "Changes requested by Ann: use tabs")


async def test_a_reminder_goes_to_someone_who_is_awake(crew, chat):
    await crew.start()
    await invited(chat, "approver")
    await crew.to_card("alpha")
    quiet = {"quiet_from": f"{now() - timedelta(hours=1):%H:%M}", "quiet_until": f"{now() + timedelta(hours=1):%H:%M}"}
    await (await people.identify("telegram", str(ANN))).change(zone="UTC", **quiet)
    await fetch("UPDATE ask SET created = created - interval '5 hours'")
    await minute_timer.tick()
    assert not (await seen(chat, BOB, "Still waiting")).silent


async def test_what_has_to_wait_or_is_not_run_is_said(crew, chat):
    crew.cast.builder = in_order(lambda request: run(request, "true"))
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    await crew.ask("permission")
    chat.say(ANN, "@builder-1 why?")
    await seen(chat, ANN, "reads this once its card has been answered")
    chat.edit(chat.say(ANN, "/puase"), "/pause")
    await seen(chat, ANN, "An edited command is not run")
    await pause_acts.pause(crew.owner, crew.workspace)
    chat.say(ANN, "/btw why?")
    await seen(chat, ANN, "kept until you resume")


async def test_a_file_goes_with_a_new_issue_and_stop_on_its_card_stops_nobody_else(crew, chat):
    await crew.start()
    chat.say(ANN, "/new The button is off", files=[("shot.png", picture())])
    card = await seen(chat, ANN, lambda message: message.text.startswith("#1 The button is off"))
    assert "(Attached: " in (await crew.issue()).description
    await settled(chat)
    chat.say(ANN, "/stop", reply_to=card)
    await seen(chat, ANN, "Nobody is on #1")


async def test_a_command_after_a_long_message_is_not_taken_for_part_of_a_paste(crew, chat):
    chat.say(ANN, "a" * 2400)
    chat.say(ANN, "/pause")
    await crew.start()
    assert await seen(chat, ANN, "shop is paused. No new")


async def test_a_reply_that_cannot_be_drawn_is_said_and_holds_up_no_other(crew, chat, monkeypatch):
    monkeypatch.setattr("bot.chat.outgoing.messages.Artist.as_file", None)
    crew.cast.ceo = in_order("The start. " + "x" * 20_000, "```\n```")
    await crew.start()
    chat.say(ANN, "one")
    assert "The start." in (await seen(chat, ANN, "could not be shown")).text
    chat.say(ANN, "two")
    await seen(chat, ANN, "```")
