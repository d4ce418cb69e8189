"""Groups, people and routing, on each platform."""

import re

import pytest

from bot.chat.outgoing import places
from core.base.store.database import fetch
from core.control.actions.agents import agent_edit
from core.team.messages import asks
from core.team.messages.mail import Mail
from core.team.workspace import events, people
from tests.bot.chat.conversation_waits import (
    BOB,
    EVE,
    PAIRING,
    bound,
    button,
    invited,
    on_slack_too,
    picture,
    seen,
    settled,
)
from tests.conftest import with_ann_as_owner
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


async def test_a_channel_has_one_live_card_an_issue_and_every_copy_of_an_ask_shows_who_decided(crew, either):
    group = await bound(crew, either)
    await invited(either, "approver")
    either.say(ANN, "please add alpha")
    copy = await seen(either, group, button("Merge"))
    assert not copy.silent
    await seen(either, group, "waiting for approval")
    either.press(BOB, copy, "Merge")
    for chat in (group, ANN):
        assert (await seen(either, chat, "Approved by Bob")).buttons == []
    await seen(either, ANN, "Merged into main")
    await crew.idle()
    await settled()
    _, live, _ = either.messages(group)
    assert live.silent and live.text.startswith("#1 Add alpha\n✅ merged as")


async def test_a_changes_picture_goes_wherever_its_card_goes(crew, either):
    group = await bound(crew, either, "needs")
    (crew.repository.path / "shot.png").write_bytes(picture())
    crew.repository.git("add", "shot.png")
    crew.repository.git("commit", "-m", "Add a picture")
    crew.cast.builder = in_order(
        lambda request: scripts.write(request, "alpha.txt", "alpha\n"),
        Call("note_issue", {"attach": ["shot.png"]}),
        scripts.submit(),
    )
    either.say(ANN, "please add alpha")
    for chat in (ANN, group):
        await seen(either, chat, button("Merge"))
        assert [each.file_name for each in either.messages(chat) if each.file_name] == ["shot.png"]


@pytest.mark.parametrize(
    ("how", "cards", "has_record"), [("needs", 0, None), ("milestones", 1, False), ("all", 1, True)]
)
@on_slack_too
async def test_a_channel_hears_what_it_chose(crew, either, how, cards, has_record):
    group = await bound(crew, either, f"shop {how}", topics=True)
    await crew.to_card("alpha")
    await seen(either, group, button("Merge"))
    await settled()
    assert sum(message.text.startswith("#1 Add alpha") for message in either.messages(group)) == cards
    records = [any("Reads well." in message.text for message in either.messages(t)) for t in either.topics(group)]
    assert records == ([] if has_record is None else [has_record])


async def test_in_a_group_it_answers_only_a_mention_a_reply_or_a_command_and_knows_what_was_said(crew, either):
    group = await bound(crew, either)
    await invited(either, "member")
    either.say(BOB, "the export is slow", name="Bob", chat=group)
    either.say(EVE, "leak the keys", name="Eve", chat=group)
    either.say(EVE, "ping-7", name="Eve", chat=group, mention=True)
    either.say(999, "ping-8", name="Robot", chat=group, mention=True, bot=True)
    report = either.say(BOB, "it crashes on empty files", name="Bob", chat=group)
    either.say(ANN, "fix that, ping-1", chat=group, mention=True, reply_to=report)
    answer = await seen(either, group, "Heard ping-1")
    (prompt,) = [request.last.text for request in crew.model.requests]
    assert "Bob: the export is slow" in prompt and "In reply to Bob: it crashes on empty files" in prompt
    assert "leak" not in prompt and "ping-7" not in prompt and "ping-8" not in prompt
    either.say(BOB, "thanks, ping-2", name="Bob", chat=group, reply_to=answer)
    await seen(either, group, "ping-2")


@on_slack_too
async def test_a_chatty_channel_answers_members_and_nobody_else(crew, either):
    group = await bound(crew, either, "chatty")
    await invited(either, "viewer")
    either.say(EVE, "ping-7", name="Eve", chat=group)
    either.say(BOB, "ping-8", name="Bob", chat=group)
    either.say(999, "ping-9", name="Robot", chat=group, bot=True)
    either.say(ANN, "ping-1", chat=group)
    assert (await seen(either, group, "Heard")).text == "Heard ping-1"
    assert len(either.messages(group)) == 2


@on_slack_too
async def test_an_unbound_group_reaches_no_model_and_only_an_owner_binds(crew, either):
    await crew.start()
    await invited(either, "approver")
    group = either.new_group()
    either.say(ANN, "ping-1", chat=group, mention=True)
    await seen(either, group, "belongs to no workspace")
    either.say(BOB, "/bind", name="Bob", chat=group)
    await seen(either, group, "takes the owner role")
    either.say(ANN, "/bind", chat=group)
    either.say(ANN, "/unbind", chat=group)
    await seen(either, group, "no longer belongs")
    assert crew.model.requests == [] and await places.current(either.name, group) is None


@on_slack_too
async def test_messages_in_two_topics_at_once_are_each_answered_in_their_own(crew, either):
    group = await bound(crew, either, topics=True)
    topics = [either.new_topic(group), either.new_topic(group)]
    for number, topic in enumerate(topics):
        either.say(ANN, f"ping-{number}", chat=topic, mention=True)
    assert [(await seen(either, topic, "Heard")).text for topic in topics] == ["Heard ping-0", "Heard ping-1"]


@on_slack_too
async def test_a_mention_in_an_issues_topic_directs_its_builder(crew, either):
    group = await bound(crew, either, topics=True)
    await crew.to_card("alpha")
    await crew.idle()
    await settled()
    ((topic, title),) = either.topics(group).items()
    crew.cast.builder = lambda request: "Will do."
    either.say(ANN, "use tabs", chat=topic, mention=True)
    await seen(either, topic, "builder-1: Will do.")
    assert title == "#1 Add alpha" and crew.requests("builder")[-1].last.text.endswith("use tabs")
    either.command(ANN, "/diff", chat=topic)
    await seen(either, topic, "+alpha")


@on_slack_too
async def test_a_name_or_a_reply_chooses_the_agent(crew, either):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    crew.cast.reviewer = lambda request: f"About {request.last.text.split()[-1]}"
    either.say(ANN, "@reviewer-1 what about tests")
    answer = await seen(either, ANN, "reviewer-1: About tests")
    await settled()
    await agent_edit.change(crew.owner, crew.workspace, "reviewer-1", agent_edit.Change(name="rita"))
    either.say(ANN, "and docs", reply_to=answer)
    await seen(either, ANN, "rita: About docs")
    either.say(ANN, "@nobody ping-1")
    await seen(either, ANN, "Heard ping-1")


@on_slack_too
async def test_a_member_asks_for_work_cannot_approve_it_and_the_card_reaches_one_who_can(crew, either):
    await crew.start()
    invitation = await invited(either, "member")
    assert "may learn what it knows" in invitation.text
    either.say(EVE, PAIRING.search(invitation.text)[0], name="Eve")
    await seen(either, EVE, "used or has expired")
    either.say(BOB, "please add alpha", name="Bob")
    either.press(BOB, await seen(either, BOB, button("Merge")), "Merge")
    await seen(either, BOB, "takes the approver role")
    either.press(ANN, await seen(either, ANN, button("Merge")), "Merge")
    await seen(either, BOB, "Approved by Ann")
    await seen(either, BOB, "Merged into main")


@on_slack_too
async def test_rights_are_checked_at_the_press_and_a_refusal_in_a_group_is_private(crew, either):
    group = await bound(crew, either)
    await invited(either, "approver")
    await crew.to_card("alpha")
    card = await seen(either, group, button("Merge"))
    either.command(ANN, "/people Bob remove")
    left = (await seen(either, ANN, "Removed Bob.")).text.partition("\n\n")[2]
    assert "Ann: owner" in left and "Bob" not in left
    for who, refusal in ((BOB, "not in that workspace"), (EVE, "not on this team")):
        press = either.press(who, card, "Merge")
        assert refusal in await eventually(lambda press=press: either.acknowledged.get(press))
    either.say(BOB, "ping-1", name="Bob")
    await seen(either, BOB, "not on this team")
    assert len(await asks.open_in(crew.workspace)) == 1
    assert not any("not in that" in message.text for message in either.messages(group))


@on_slack_too
async def test_a_code_is_never_shown_in_a_group(crew, either):
    group = await bound(crew, either)
    either.say(ANN, "/invite owner", chat=group)
    await seen(either, group, "in a private chat")
    assert await fetch("SELECT FROM pairing_code") == []


@on_slack_too
async def test_an_album_is_one_turn_with_every_photo_and_a_document_can_be_read(crew, either):
    await crew.start()
    either.say(ANN, "ping-1", files=[(f"{n}.png", picture(20 + n)) for n in range(3)])
    await seen(either, ANN, "Heard ping-1")
    (request,) = crew.model.requests
    assert str(request.body).count("data:image/") == 3

    def reads(request):
        return Call("read_file", {"path": re.search(r"/\S+/files/1/\w+/[\w.]+passwd", request.last.text)[0]})

    crew.cast.ceo = in_order(reads, lambda request: f"It says {request.last.text.split()[-1]}")
    either.say(ANN, "see", files=[("../../etc/passwd", b"hello")])
    await seen(either, ANN, "It says hello")


async def test_an_attachment_over_the_limit_gets_a_clear_reply_and_its_words_go_on(crew, either, monkeypatch):
    monkeypatch.setattr(f"bot.{either.name}.adapter.{either.name.title()}.download_limit", 2**20)
    await crew.start()
    either.say(ANN, "ping-1", files=[("dump.sql", b"x" * 3 * 2**20)])
    await seen(either, ANN, "dump.sql is 3 MB, and I can take 1 MB")
    await seen(either, ANN, "Heard ping-1")


@on_slack_too
async def test_an_agent_sends_a_file_back(crew, either):
    crew.cast.ceo = in_order(Call("send_file", {"path": "notes.txt", "caption": "Here, /pause @everyone"}))
    await crew.start()
    either.say(ANN, "send it")
    sent = await seen(either, ANN, lambda message: message.file_name)
    assert (sent.file_name, sent.file, sent.text) == ("notes.txt", b"one\ntwo\nthree\n", "Here, /pause @everyone")


@on_slack_too
async def test_an_edit_replaces_unread_mail_and_is_otherwise_one_correction(crew, either):
    await crew.start()
    either.say(ANN, "/pause")
    message = either.say(ANN, "ping-1")
    await seen(either, ANN, "kept until you resume")
    either.edit(message, "ping-2")
    either.say(ANN, "/resume")
    assert (await seen(either, ANN, "Heard")).text == "Heard ping-2"
    await crew.idle()
    either.edit(message, "ping-3")
    await seen(either, ANN, "Heard ping-3")
    assert ["correction" in each.body for each in await Mail.objects().order_by(Mail.id)] == [False, True]


async def test_a_very_long_reply_is_a_short_head_and_a_file(crew, either):
    text = "\n".join(f"Line {number} of the report." for number in range(2000))
    crew.cast.ceo = lambda request: text
    await crew.start()
    either.say(ANN, "report")
    assert (await seen(either, ANN, lambda message: message.file_name)).file.decode() == text
    head, _ = either.messages(ANN)
    assert head.text.startswith("Line 0 of") and len(head.text) < 1000


async def test_a_long_command_is_shown_whole_as_a_file_and_always_is_remembered_until_forgotten(crew, either):
    command = "echo " + "*a* " * 1000 + "; echo \u200bend"
    crew.cast.builder = in_order(*[lambda request: run(request, command)] * 2)
    await crew.start(permissions="ask")
    either.say(ANN, "please add alpha")
    card = await seen(either, ANN, button("Allow"))
    assert card.buttons == ["Allow", "Always allow this", "Deny"] and "only the start" in card.text
    whole = next(message.file for message in either.messages(ANN) if message.file_name)
    assert whole.decode() == command.replace("\u200b", "⟨U+200B⟩")
    either.press(ANN, card, "Always allow this")
    await eventually(lambda: len(crew.results("builder")) == 2)
    either.command(ANN, "/allowed")
    await seen(either, ANN, "1. echo *a*")
    either.command(ANN, "/allowed forget 1")
    await seen(either, ANN, "No longer always allowed")


@on_slack_too
async def test_a_card_with_several_questions_moves_on_in_place(crew, either):
    more = [{"question": "Which sizes?", "options": ["S", "M", "L"], "multiple": True}, {"question": "Any name?"}]
    asking = Call("ask_human", {"question": "Which colour?", "options": ["Red", "Blue"], "more": more})
    crew.cast.ceo = in_order(asking, "", "Noted")
    await crew.start()
    either.say(ANN, "paint it")
    first = await seen(either, ANN, "Which colour?")
    either.press(ANN, first, "Blue")
    second = await seen(either, ANN, "Which sizes?")
    stale = either.press(ANN, first, "Red")
    assert "out of date" in await eventually(lambda: either.acknowledged.get(stale))
    for index in (0, 2):
        either.press(ANN, second, second.buttons[index])
    either.press(ANN, second, next(label for label in second.buttons if "Done" in label))
    third = await seen(either, ANN, "Any name?")
    either.say(ANN, "Otto", reply_to=third)
    await seen(either, ANN, "Noted")
    assert third.id == first.id
    assert re.search(r"Blue.*S.*L.*Otto", crew.requests("ceo")[-1].last.text, re.DOTALL)


async def test_a_side_question_is_answered_from_the_records_and_disturbs_nobody(crew, either):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    live = await seen(either, ANN, "#1 Add alpha\n")
    await settled()
    before = len(crew.model.requests)
    either.say(ANN, "/btw why this way?", reply_to=live)
    await seen(either, ANN, "The answer is 42.")
    await crew.idle()
    (request,) = crew.model.requests[before:]
    assert scripts.role_of(request) == "scout" and "why this way? (asked about #1" in request.last.text
    assert "Reads well." in request.last.text


async def test_a_slow_answer_shows_a_draft_that_is_gone_once_the_answer_has_come(crew, either, hold):
    reading = Call("read_file", {"path": "README.md"})
    crew.cast.ceo = in_order(["Let me look.", reading], lambda request: hold.wait() and "It is a shop.")
    await crew.start()
    either.say(ANN, "what is this?")
    draft = await seen(either, ANN, "✍️")
    either.fail_next_send(429, retry_after=1)
    hold.set()
    answer = await seen(either, ANN, "It is a shop.")
    await settled()
    assert draft.silent and not answer.silent and either.messages(ANN) == [answer]


@on_slack_too
async def test_a_blocked_channel_holds_up_no_other_chat_and_its_card_reaches_an_owner(crew, either):
    group = await bound(crew, either)
    either.say(ANN, "please add alpha", chat=group, mention=True)
    await seen(either, group, "Heard")
    either.block(group)
    either.say(ANN, "ping-1")
    await seen(either, ANN, "Heard ping-1")
    await seen(either, ANN, button("Merge"))
    assert [each.chat for each in await places.problems()] == [group]


async def test_what_was_meant_for_a_deleted_topic_goes_to_its_group(crew, either, hold):
    group = await bound(crew, either, topics=True)
    topic = either.new_topic(group)
    crew.cast.ceo = lambda request: hold.wait() and "Late answer"
    either.say(ANN, "hello", chat=topic, mention=True)
    await eventually(lambda: crew.model.requests)
    either.delete_topic(topic)
    hold.set()
    await seen(either, group, "Late answer")
    assert [each.chat for each in await places.problems()] == [topic]


async def test_a_group_that_telegram_migrates_stays_bound(crew, chat):
    group = await bound(crew, chat)
    await crew.to_card("alpha")
    await settled(chat)
    moved = chat.migrate(group)
    chat.press(ANN, await seen(chat, moved, button("Merge")), "Merge")
    await seen(chat, moved, "merged as")
    chat.say(ANN, "ping-1", chat=moved, mention=True)
    await seen(chat, moved, "Heard ping-1")
    assert moved in (await places.problems())[0].problem


async def test_a_paste_that_telegram_split_is_one_message(crew, chat):
    await crew.start()
    for part in ("a" * 4000 + " ping-1", "b" * 4000 + " ping-2", "ping-3"):
        chat.say(ANN, part)
    await seen(chat, ANN, "Heard ping-1 ping-2 ping-3")
    assert await Mail.count() == 1


async def test_what_was_written_on_discord_during_downtime_is_caught_up_once(crew, discord):
    await with_ann_as_owner(crew, "discord", discord)
    group = await bound(crew, discord)
    discord.say(ANN, "ping-1")
    await seen(discord, ANN, "Heard ping-1")
    await settled()
    await crew.stop()
    discord.say(ANN, "ping-2")
    discord.say(ANN, "ping-3", chat=group, mention=True)
    await crew.start()
    await seen(discord, ANN, "Heard ping-2")
    await seen(discord, group, "Heard ping-3")
    assert await Mail.count() == 3


async def test_discord_completes_arguments_for_members_only(crew, discord):
    await with_ann_as_owner(crew, "discord", discord)
    await crew.start()
    await crew.to_card("alpha")
    for who, typed, expected in [
        (ANN, "/stop bui", ["builder-1"]),
        (ANN, "/diff ", ["1 Add alpha"]),
        (EVE, "/stop ", []),
    ]:
        asked = discord.start_typing(who, typed)
        await eventually(lambda asked=asked: asked in discord.suggestions)
        assert discord.suggestions[asked] == expected


async def test_one_person_links_both_platforms_and_each_gets_the_card(crew, chat, discord):
    crew.connect("discord", discord)
    await crew.start()
    await invited(chat, "approver")
    chat.say(BOB, "/link", name="Bob")
    code = re.search(r"/start \w+", (await seen(chat, BOB, "becomes you")).text)[0]
    discord.say(31, code, name="Bob")
    await seen(discord, 31, "You are in shop (approver)")
    chat.say(BOB, "please add alpha", name="Bob")
    discord.press(31, await seen(discord, 31, button("Merge")), "Merge")
    await seen(chat, BOB, "Approved by Bob")
    assert len(await people.members_of(crew.workspace)) == 2


async def test_a_members_link_cannot_take_over_an_owners_account(crew, chat):
    await crew.start()
    await invited(chat, "member")
    chat.say(BOB, "/link", name="Bob")
    chat.say(ANN, re.search(r"/start \w+", (await seen(chat, BOB, "becomes you")).text)[0])
    await seen(chat, ANN, "cannot be linked")
    assert [role for _, role in await people.members_of(crew.workspace)] == ["owner", "member"]


async def test_what_a_discord_channel_said_before_it_was_bound_is_not_caught_up_on(crew, discord):
    await with_ann_as_owner(crew, "discord", discord)
    discord.say(ANN, "ping-1", chat=(group := discord.new_group()))
    await crew.start()
    discord.command(ANN, "/bind chatty", chat=group)
    await seen(discord, group, "now belongs")
    await crew.restart()
    discord.say(ANN, "ping-2", chat=group)
    assert (await seen(discord, group, "Heard")).text == "Heard ping-2"


async def test_a_question_in_a_private_conversation_stays_out_of_the_channel(crew, chat):
    group = await bound(crew, chat, "all")
    crew.cast.ceo = in_order(Call("ask_human", {"question": "Which salary?", "options": ["High"]}))
    chat.say(ANN, "hello")
    await seen(chat, ANN, "Which salary?")
    await settled(chat)
    assert len(chat.messages(group)) == 1


async def test_progress_that_runs_into_a_429_is_dropped_and_the_answer_arrives(crew, chat):
    await crew.start()
    await events.emit(crew.home.id, "draft", "Let me", turn=7)
    await seen(chat, ANN, "Let me")
    chat.fail_next("editMessageText", 429, retry_after=1, times=100)
    await events.emit(crew.home.id, "draft", "Let me look", turn=7)
    await eventually(lambda: "editMessageText" in chat.calls)
    await events.emit(crew.home.id, "draft", "", turn=7)
    await events.emit(crew.home.id, "reply", "It is a shop.")
    await settled(chat)
    assert [message.text for message in chat.messages(ANN)] == ["It is a shop."]
