"""Chat with the whole core behind it, through the real library and the loopback Bot API."""

import asyncio

import pytest

from bot.chat.incoming import inbox
from bot.chat.incoming.inbox import Incoming
from bot.chat.outgoing.outbox import Outgoing
from core.base.store.database import fetch
from core.control.actions.admin import workspace_acts
from core.team.messages import asks
from core.team.messages.mail import Mail
from core.team.workspace import pairing_codes, people, threads
from core.team.workspace.threads import Thread
from tests.bot.chat.conversation_waits import button, settled
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run
from tests.waiting import eventually

BOB = 777

pytestmark = pytest.mark.usefixtures("unpaced")


@pytest.fixture
def sees(chat):
    async def sees(wanted, who=ANN):
        return await asyncio.to_thread(chat.wait_for, who, wanted)

    return sees


async def test_a_reply_is_rendered_split_and_cannot_be_tapped_as_a_command(crew, chat, sees):
    code = "\n".join(f"print({n})  # a line of code" for n in range(240))
    crew.cast.ceo = lambda request: f"**Done**, tap /pause or ask @everyone\n\n```python\n{code}\n```"
    await crew.start()
    chat.say(ANN, "hi")
    await sees("print(239)")
    first, *rest = chat.messages(ANN)
    assert first.text.startswith("Done, tap /pause") and first.entities[0]["type"] == "bold" and not first.tappable
    assert rest and all(part.silent and part.entities[-1]["language"] == "python" for part in rest)
    assert all(line in "\n".join(part.text for part in chat.messages(ANN)) for line in code.splitlines())


async def test_typing_shows_while_a_person_waits(crew, chat, hold):
    crew.cast.ceo = lambda request: hold.wait() and "ok"
    await crew.start()
    chat.say(ANN, "hi")
    assert await eventually(lambda: chat.actions) == [(ANN, "typing")]


async def test_commands_are_answered_with_no_model_call(crew, chat, sees):
    await crew.start()
    for command, answer in [
        ("/status", "shop is idle"),
        ("/Pause", "shop is paused. No new"),
        (f"/status@{chat.username}", lambda message: message.text == "shop is paused."),
        ("/resume", "shop is running"),
        ("/stop", "Nobody is working"),
        ("/stop nobody", "Nobody called nobody"),
        ("/stauts", "Did you mean /status?"),
        ("/help", "/pause: Hold all work"),
    ]:
        chat.say(ANN, command)
        await sees(answer)
    assert crew.model.requests == [] and await Mail.count() == 0


async def test_a_path_or_a_forwarded_command_is_a_message(crew, chat, sees):
    await crew.start()
    chat.say(ANN, "/usr/bin/thing fails, ping-1")
    await sees("Heard ping-1")
    chat.say(ANN, "/pause ping-2", forward_origin={"type": "hidden_user", "date": 1, "sender_user_name": "Eve"})
    await sees("Heard ping-2")


async def test_a_stranger_reaches_nothing_and_leaves_nothing_behind(crew, chat, sees):
    await crew.start()
    card = (await crew.to_card("alpha"), await sees(button("Merge")))[1]
    await crew.idle()
    before = len(crew.model.requests)
    chat.say(BOB, "please add evil")
    chat.say(BOB, "/pause")
    chat.press(BOB, card, "Merge")
    await settled(chat)
    assert chat.messages(BOB) == [] and len(crew.model.requests) == before
    assert len(await asks.open_in(crew.workspace)) == 1
    assert {row.payload for row in await Incoming.objects()} == {""}


async def test_with_no_owner_only_a_fresh_code_admits_and_only_once(crew, chat, sees):
    await people.admit_only_listed("telegram", [])
    crew.owner = await people.at_terminal()
    await crew.start()
    await crew.to_card("alpha")
    old = await pairing_codes.new_code(platform="telegram")
    await fetch("UPDATE pairing_code SET created = created - interval '25 hours'")
    code = await pairing_codes.new_code(platform="telegram")
    chat.say(ANN, "hello?")
    chat.say(ANN, f"/start {old}")
    await sees("used or has expired")
    chat.say(BOB, f"/start {code}", name="Bob")
    await sees(button("Merge"), BOB)
    chat.say(ANN, f"/start {code}")
    await settled(chat)
    assert [identity.account for identity in await people.accounts_on("telegram")] == [str(BOB)]
    assert len(chat.messages(BOB)) == 2, "a welcome and the open card, and no earlier replies"


async def test_an_owner_who_is_no_longer_listed_is_out_and_their_cards_go_to_the_rest(crew, chat, sees):
    await people.admit_only_listed("telegram", [str(ANN), str(BOB)])
    await crew.start()
    chat.say(BOB, "please add alpha")
    card = await sees(button("Merge"), BOB)
    await crew.stop()
    await people.admit_only_listed("telegram", [str(ANN)])
    await crew.start()
    chat.press(BOB, card, "Merge")
    await sees(button("Merge"))
    await settled(chat)
    assert len(await asks.open_in(crew.workspace)) == 1


async def test_two_people_at_once_are_each_answered_in_their_own_chat(crew, chat, sees):
    await people.admit_only_listed("telegram", [str(ANN), str(BOB)])
    chat.say(ANN, "ping-1")
    chat.say(BOB, "ping-2", name="Bob")
    await crew.start()
    assert [(await sees("Heard", who)).text for who in (ANN, BOB)] == ["Heard ping-1", "Heard ping-2"]


async def test_an_update_delivered_again_after_a_restart_is_handled_once(crew, chat, sees):
    await crew.start()
    chat.say(ANN, "ping-1")
    await sees("Heard ping-1")
    await settled(chat)
    await crew.stop()
    chat.redeliver()
    await crew.start()
    chat.say(ANN, "ping-2")
    await sees("ping-2")
    assert [message.text for message in chat.messages(ANN)] == ["Heard ping-1", "Heard ping-2"]


async def test_a_message_that_came_during_a_turn_is_answered_after_a_restart(crew, chat, sees, hold):
    crew.cast.ceo = in_order(lambda request: hold.wait() and "lost", scripts.ceo)
    await crew.start()
    chat.say(ANN, "ping-1")
    await eventually(lambda: crew.model.requests)
    chat.say(ANN, "ping-2")
    await settled(chat)
    await crew.restart()
    assert (await sees("Heard")).text == "Heard ping-1 ping-2"


async def test_dying_while_handling_an_update_holds_up_nothing(crew, chat, sees, monkeypatch):
    is_handling = asyncio.Event()

    async def hangs(*arguments, **options):
        is_handling.set()
        await asyncio.Future()

    with monkeypatch.context() as patched:
        patched.setattr("core.control.actions.messages.person_messages.say", hangs)
        await crew.start()
        chat.say(ANN, "ping-1")
        chat.say(ANN, "/status")
        await eventually(is_handling.is_set)
        await crew.stop()
    await crew.start()
    await sees("Heard ping-1")
    await sees("shop is")


async def test_an_update_that_breaks_its_handler_is_told_kept_and_passed(crew, chat, sees, monkeypatch):
    monkeypatch.setattr("core.control.actions.messages.person_messages.say", None)
    await crew.start()
    chat.say(ANN, "precious words")
    chat.say(ANN, "/status")
    await sees("shop is idle")
    assert "went wrong" in chat.messages(ANN)[0].text
    assert "precious words" in (await Incoming.objects().order_by(Incoming.id))[0].payload


async def test_old_update_ids_are_forgotten_since_telegram_may_use_them_again(store):
    await fetch("INSERT INTO incoming (key, handled, created) VALUES ('old', true, now() - interval '7 days')")
    await fetch("INSERT INTO incoming (key, handled, created) VALUES ('unhandled', false, now() - interval '7 days')")
    await fetch("INSERT INTO incoming (key, handled) VALUES ('new', true)")
    await inbox.forget_old()
    assert {row.key for row in await Incoming.objects()} == {"unhandled", "new"}


async def test_the_outbox_keeps_order_through_faults_and_a_restart(crew, chat, sees):
    crew.cast.ceo = lambda request: "\n\n".join(letter * 3000 for letter in "abc")
    chat.fail_next("sendMessage", 502)
    chat.fail_next("sendMessage", 429, retry_after=1)
    chat.hang_next("sendMessage")
    await crew.start()
    chat.say(ANN, "hi")
    await eventually(lambda: [call.lower() for call in chat.calls].count("sendmessage") == 3)
    await crew.restart()
    await sees("ccc")
    assert [message.text[0] for message in chat.messages(ANN)] == ["a", "b", "c"]


async def test_what_could_not_reach_a_blocked_chat_arrives_once_it_is_open(crew, chat, sees, caplog):
    chat.block(ANN)
    await crew.start()
    await crew.say("ping-1")
    await eventually(lambda: "may write there" in caplog.text)
    chat.say(ANN, "/start")
    await sees("/status")
    assert chat.messages(ANN)[0].text == "Heard ping-1"


async def test_a_card_works_after_a_restart_and_days_later(crew, chat, sees):
    await crew.start()
    await crew.to_card("alpha")
    card = await sees(button("Merge"))
    await crew.stop()
    await fetch("UPDATE ask SET created = created - interval '9 days'")
    await crew.start()
    press = chat.press(ANN, card, "Merge")
    await sees("Merged into main")
    assert await eventually(lambda: chat.acknowledged.get(press)) == "Approved"


async def test_a_press_after_a_decision_elsewhere_shows_what_really_happened(crew, chat, sees):
    crew.cast.builder = in_order(lambda request: run(request, "echo \u202egnp.exe *a* `b`"))
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    card = await sees(button("Deny"))
    assert "echo ⟨U+202E⟩gnp.exe *a* `b`" in card.text
    await crew.answer(await crew.ask("permission"), "allow")
    press = chat.press(ANN, card, "Deny")
    assert "Allowed by the owner" in await eventually(lambda: chat.acknowledged.get(press))
    shown = await sees("Allowed by the owner")
    assert (shown.id, shown.buttons) == (card.id, [])


async def test_a_copy_of_a_card_that_was_never_recorded_works_and_is_closed(crew, chat, sees):
    await crew.start()
    await crew.to_card("alpha")
    card = await sees(button("Merge"))
    await settled(chat)
    await Outgoing.delete(force=True)
    chat.press(ANN, card, "Merge")
    assert (await sees("Approved by Ann")).id == card.id


async def test_a_card_from_another_database_decides_nothing(crew, chat, sees):
    await crew.start()
    await crew.to_card("alpha")
    card = await sees(button("Merge"))
    await fetch("UPDATE ask SET token = 'another'")
    press = chat.press(ANN, card, "Merge")
    assert "out of date" in await eventually(lambda: chat.acknowledged.get(press))
    assert len(await asks.open_in(crew.workspace)) == 1


@pytest.mark.parametrize("as_reply", [True, False])
async def test_request_changes_takes_the_next_words_also_across_a_restart(crew, chat, sees, as_reply):
    await crew.start()
    await crew.to_card("alpha")
    chat.press(ANN, await sees(button("Merge")), "Request changes")
    prompt = await sees("What should change?")
    assert prompt.buttons == ["Never mind"]
    await settled(chat)
    await crew.restart()
    if as_reply:
        await fetch("UPDATE outgoing SET created = created - interval '9 hours'")
    chat.say(ANN, "call it omega", reply_to=prompt if as_reply else None)
    await sees("Changes requested by Ann: call it omega")
    await eventually(lambda: "call it omega" in "".join(crew.requests("builder")[-1].texts("user")))


async def test_words_in_reply_to_a_merge_card_approve_nothing(crew, chat, sees):
    await crew.start()
    await crew.to_card("alpha")
    crew.cast.builder = in_order("That takes a tap.")
    chat.say(ANN, "yes, merge", reply_to=await sees(button("Merge")))
    await sees("That takes a tap.")
    assert "In reply to this card:\nMerge #1" in crew.requests("builder")[-1].last.text
    assert len(await asks.open_in(crew.workspace)) == 1


async def test_a_diff_that_is_too_long_for_chat_is_on_offer_as_a_file(crew, chat, sees):
    crew.cast.builder = in_order(
        lambda request: run(request, r"seq 3000 > a.txt; printf '\xe9' >> a.txt"), scripts.submit()
    )
    await crew.start()
    await crew.to_card("alpha")
    chat.press(ANN, await sees(button("Diff")), "Diff")
    chat.press(ANN, await sees("It is too long to read here."), "As a file")
    sent = await sees(lambda message: message.file_name)
    assert sent.file_name == "issue-1.diff" and b"\n+3000\n" in sent.file


@pytest.mark.parametrize("by_button", [True, False])
async def test_a_question_is_answered_by_a_button_or_a_reply(crew, chat, sees, by_button):
    crew.cast.ceo = in_order(Call("ask_human", {"question": "Which colour?", "options": ["Red", "Blue"]}), "", "Noted")
    await crew.start()
    chat.say(ANN, "paint it")
    card = await sees("Which colour?")
    await crew.idle()
    chat.press(ANN, card, "Blue") if by_button else chat.say(ANN, "Blue", reply_to=card)
    await sees("Noted")
    assert crew.requests("ceo")[-1].last.text.endswith("Answer: Blue") and len(chat.messages(ANN)) == 2


async def test_an_edit_and_a_caption_reach_the_ceo_and_what_cannot_is_said(crew, chat, sees):
    await crew.start()
    message = chat.say(ANN, "ping-1")
    await sees("ping-1")
    chat.edit(message, "ping-2")
    await sees("ping-2")
    assert "correction" in crew.requests("ceo")[-1].last.text
    chat.say(ANN, None, sticker={"file_id": "a", "file_unique_id": "a"}, caption="ping-3")
    await sees("Heard ping-3")
    await sees("The sticker did not reach the team")


async def test_a_second_workspace_says_its_name_and_can_be_switched_to(crew, chat, sees):
    await crew.start()
    blog = (await workspace_acts.create_workspace(crew.owner, "blog")).facts
    await crew.say("ping-1", await Thread.get(await threads.home(blog.id)))
    await sees("[blog] Heard ping-1")
    chat.say(ANN, "/workspace Blog")
    chat.say(ANN, "ping-2")
    await sees(lambda message: message.text == "Heard ping-2")
    assert 'workspace "blog"' in crew.requests("ceo")[-1].system
