"""Talking to a change: replies to its merge card, Request changes, and what a second card says."""

import base64
import io

import PIL.Image
import pytest

from bot.chat.outgoing import card_pictures
from core.control.actions.lifecycle import handover
from core.team.messages import asks
from core.team.messages.mail import Mail
from core.team.workspace.workspaces import changing
from tests.bot.chat.conversation_waits import BOB, bound, button, invited, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, submit, write
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


def mend(request):
    return write(request, "alpha.txt", "alpha\nmended\n")


def after(hold, reply):
    return lambda request: hold.wait() and (reply(request) if callable(reply) else reply)


async def card_in(crew, server):
    server.say(ANN, "please add alpha")
    card = await seen(server, ANN, button("Merge"))
    await crew.idle()
    return card


async def second_card(server, first, chat=ANN):
    return await seen(server, chat, lambda message: "Merge" in message.buttons and message.id != first.id)


def last_read(crew, role):
    return "\n".join(crew.requests(role)[-1].texts("user")[-2:])


async def test_questions_leave_the_card_standing_and_a_wish_brings_a_second_that_tells_of_it(crew, either, hold):
    await crew.start()
    card = await card_in(crew, either)
    asked = len(crew.model.requests)
    crew.cast.builder = in_order("No, it is not.", "By the spec.", mend, after(hold, submit()), "It has a second line.")
    either.say(ANN, "Is it case sensitive?", reply_to=card)
    either.say(ANN, "Why not?", reply_to=await seen(either, ANN, "builder-1: No, it is not."))
    await seen(either, ANN, "By the spec.")
    await crew.issue(follow_up="")
    await settled()
    assert len(crew.model.requests) == asked + 2
    assert [each.id for each in either.messages(ANN) if "Merge" in each.buttons] == [card.id]

    either.say(ANN, "Add a line", reply_to=card)
    assert (await seen(either, ANN, "builder-1 is working on a follow-up")).id == card.id
    hold.set()
    second = await second_card(either, card)
    assert second.text.split("\n")[1:4] == [
        "Since the last card: +1 −0 in alpha.txt",
        "• Ann asked: Add a line",
        "• builder-1 answered: It has a second line.",
    ]

    crew.cast.builder = in_order("That was the old one.")
    either.say(ANN, "And this one?", reply_to=card)
    await seen(either, ANN, "That was the old one.")
    assert "which no longer waits" in last_read(crew, "builder")
    either.press(ANN, second, "Merge")
    await crew.issue(status="done")

    crew.cast.ceo = in_order("It has two lines.")
    either.say(ANN, "How many lines?", reply_to=second)
    await seen(either, ANN, "It has two lines.")
    assert "merged as" in last_read(crew, "ceo") and "+mended" in last_read(crew, "ceo")


@pytest.mark.parametrize("changes", [False, True])
async def test_a_tap_while_the_builder_reads_a_reply_lands_only_what_the_card_showed(crew, chat, hold, changes):
    await crew.start()
    card = await card_in(crew, chat)
    by_command = [Call("run_command", {"command": "echo more >> alpha.txt"}), submit()]
    crew.cast.builder = lambda request: hold.wait() and "Done."
    chat.say(ANN, "Hm", reply_to=card)
    await crew.issue(follow_up="reply")
    chat.press(ANN, card, "Merge")
    await seen(chat, ANN, "It goes ahead once its builder has answered")
    await crew.stop()
    assert crew.repository.subjects() == ["First"]
    crew.cast.builder = in_order(*by_command) if changes else in_order("It is fine.")
    await crew.start()
    if changes:
        await second_card(chat, card)
        assert (await seen(chat, ANN, "Not merged: there is new work")).id == card.id
        assert crew.repository.subjects() == ["First"]
    else:
        await crew.issue(status="done")
    assert "It goes ahead" not in (await seen(chat, ANN, "Not merged" if changes else "Merged into main")).text


async def test_a_builder_that_says_done_and_has_changed_nothing_is_shown_up_to_whoever_asked(crew, either):
    group = await bound(crew, either)
    await card_in(crew, either)
    crew.cast.builder = in_order("Done, it is grey now.", "Sorry.")
    either.say(ANN, "Make it grey", reply_to=await seen(either, group, button("Merge")), chat=group)
    answer, fact = await seen(either, group, "it is grey now"), await seen(either, group, "No file has changed: #1")
    assert fact.silent and answer.id < fact.id
    assert not any("No file has changed" in each.text for each in either.messages(ANN))
    either.say(ANN, "You did not", reply_to=fact, chat=group)
    await seen(either, group, "builder-1: Sorry.")
    assert len(await asks.open_in(crew.workspace)) == 1


async def test_pictures_come_with_each_copy_of_a_card_unless_they_are_just_above(crew, either, monkeypatch):
    def pictures(chat):
        return [each.text for each in either.messages(chat) if each.file]

    PIL.Image.new("RGB", (40, 40)).save(drawn := io.BytesIO(), "png")
    draw = f"echo {base64.b64encode(drawn.getvalue()).decode()} | base64 -d > shot.png"
    attach = Call("note_issue", {"attach": ["shot.png"]})
    crew.cast.builder = in_order(Call("run_command", {"command": draw}), attach, submit())
    await crew.start()
    card = await card_in(crew, either)
    crew.cast.builder = in_order(mend, submit())
    either.say(ANN, "Add a line", reply_to=card)
    await second_card(either, card)
    assert pictures(ANN) == ["From #1 Add alpha"]

    await invited(either, "member")
    either.command(BOB, "/attention")
    await seen(either, BOB, button("Merge"))
    assert pictures(BOB) == ["From an earlier version of #1 Add alpha"]

    monkeypatch.setattr(card_pictures, "NEAR", 2)
    either.command(ANN, "/attention")
    await seen(either, ANN, "From an earlier version")


async def test_a_member_is_answered_where_they_asked_and_a_viewer_reaches_nobody(crew, chat):
    group = await bound(crew, chat)
    await invited(chat, "member")
    await invited(chat, "viewer", 555, "Vic")
    await card_in(crew, chat)
    copy = await seen(chat, group, button("Merge"))
    crew.cast.builder = in_order("In the channel.")
    chat.say(555, "Rename it", reply_to=copy, chat=group, name="Vic")
    await seen(chat, group, "member")
    chat.say(BOB, "Where?", reply_to=copy, chat=group, name="Bob")
    await seen(chat, group, "In the channel.")
    await settled(chat)
    assert not any("In the channel." in each.text for each in chat.messages(ANN))
    assert not await Mail.exists().where(Mail.sender == "Vic")
    assert len(await asks.open_in(crew.workspace)) == 1


async def test_with_its_builder_retired_the_ceo_answers_from_the_diff(crew, chat):
    await crew.start()
    card = await card_in(crew, chat)
    async with changing(crew.workspace):
        await handover.retire(await crew.agent("builder-1"), "It is not needed.")
    crew.cast.ceo = in_order("It adds a line.")
    chat.say(ANN, "What does it do?", reply_to=card)
    await seen(chat, ANN, "It adds a line.")
    assert "has no builder now" in last_read(crew, "ceo") and "+alpha" in last_read(crew, "ceo")
    chat.press(ANN, card, "Merge")
    await crew.issue(status="done")


async def test_a_builder_on_another_issue_is_said_to_be_busy_and_answers_afterwards(crew, chat, office, hold):
    await office.hire("Backend")
    await crew.start()
    await office.command("/new Add alpha\nplease add alpha")
    await office.command("/assign 1 backend")
    card = await seen(chat, ANN, button("Merge"))
    await crew.idle()
    asked = len(crew.requests("builder"))
    crew.cast.builder = lambda request: "It is short." if "Why?" in request.last.text else hold.wait() and "Done."
    await office.command("/new Add beta\nplease add beta")
    await office.command("/assign 2 backend")
    await eventually(lambda: len(crew.requests("builder")) > asked)
    chat.say(ANN, "Why?", reply_to=card)
    await seen(chat, ANN, "backend is at work on #2")
    hold.set()
    await seen(chat, ANN, "backend: It is short.")
    chat.press(ANN, card, "Merge")
    await crew.issue(status="done")


@pytest.mark.parametrize(
    "script", [["The spec wants it so."], [submit("The spec wants it so.")]], ids=["says", "submits"]
)
async def test_a_builder_that_disagrees_is_heard_by_who_asked_and_nothing_is_checked_again(crew, chat, script):
    group = await bound(crew, chat)
    await invited(chat, "approver")
    await card_in(crew, chat)
    card, before, reviews = await seen(chat, group, button("Merge")), await crew.issue(), len(crew.requests("reviewer"))
    crew.cast.builder = in_order(*script)
    chat.press(BOB, card, "Request changes")
    chat.say(BOB, "Use tabs", reply_to=await seen(chat, group, "What should change?"), chat=group, name="Bob")
    await seen(chat, group, lambda message: "The spec wants it so." in message.text and not message.buttons)
    second = await second_card(chat, card, group)
    assert "Since the last card: no file has changed\n• Changes requested by Bob: Use tabs\n• builder-1" in second.text
    now = await crew.issue()
    assert (now.commit, now.proof, len(crew.requests("reviewer"))) == (before.commit, before.proof, reviews)
    chat.press(BOB, second, "Merge")
    await crew.issue(status="done")


async def test_a_builder_that_only_ever_submits_is_answered_for_by_its_summary(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    await crew.idle()
    asked = len(crew.requests("builder"))
    crew.cast.builder = lambda request: mend(request) if request.last.role == "user" else submit("Has two lines.")
    await crew.answer(card, "changes", "Add a line")
    assert "builder-1 answered: Has two lines." in (await crew.ask("merge")).card.text
    assert len(crew.requests("builder")) == asked + 3


async def test_a_new_subject_for_the_same_files_is_new_work(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    crew.cast.builder = in_order(Call("submit_work", {"summary": "Adds it.", "subject": "Add"}))
    await crew.answer(card, "changes", "A shorter subject")
    await crew.answer(await crew.ask("merge"), "Merge")
    await crew.issue(status="done")
    assert "Add" in crew.repository.subjects()


@on_slack_too
async def test_request_changes_has_a_way_back_and_takes_no_message_that_follows_a_command(crew, either):
    await crew.start()
    card = await card_in(crew, either)

    async def prompt():
        known = {each.id for each in either.messages(ANN)}
        either.press(ANN, card, "Request changes")
        return await seen(either, ANN, lambda message: "Never mind" in message.buttons and message.id not in known)

    either.press(ANN, first := await prompt(), "Never mind")
    assert "#1 Add alpha" in first.text.replace("\u2060", "")
    assert (await seen(either, ANN, "the card still waits")).id == first.id
    either.say(ANN, "ping-1")
    await seen(either, ANN, "Heard ping-1")

    second = await prompt()
    either.say(ANN, "Never mind!")
    await seen(either, ANN, lambda message: message.id == second.id and not message.buttons)

    third = await prompt()
    either.say(ANN, "/status")
    either.say(ANN, "ping-2")
    await seen(either, ANN, "ping-2")
    assert (await seen(either, ANN, "Reply to this message.")).id == third.id
    assert len(await asks.open_in(crew.workspace)) == 1
    either.say(ANN, "use tabs", reply_to=third)
    await seen(either, ANN, "Changes requested by Ann: use tabs")
    await seen(either, ANN, lambda message: message.id == third.id and not message.buttons)


async def test_a_selected_line_and_inline_code_reach_the_agent(crew, chat):
    crew.cast.ceo = in_order("- apples\n- pears", "Dropped.")
    await crew.start()
    chat.say(ANN, "list them")
    listed = await seen(chat, ANN, "pears")
    code = [{"type": "code", "offset": 19, "length": 5}]
    chat.say(ANN, "drop this one from stock", reply_to=listed, quote={"text": "pears", "position": 11}, entities=code)
    await seen(chat, ANN, "Dropped.")
    assert "and mean that: pears)\ndrop this one from `stock`" in crew.requests("ceo")[-1].last.text


async def test_a_builder_that_does_what_was_asked_in_silence_is_not_said_to_have_only_read_it(crew, chat):
    await crew.start()
    card = await card_in(crew, chat)
    crew.cast.builder = in_order(mend, submit(), "", "")
    chat.say(ANN, "Add a line", reply_to=card)
    await seen(chat, ANN, "builder-1 has handed in its work, and said no more.")
    await second_card(chat, card)
