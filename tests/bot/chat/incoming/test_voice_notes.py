"""Notes through the loopback platforms to real Whisper, with the whole core behind."""

import pytest

from bot.chat.incoming.listener import LARGEST_COMMAND, ONLY_COMMANDS
from bot.chat.outgoing import voice_replies
from core.base.speech.sounds import words_of
from core.base.system.settings import with_values
from core.control.actions.admin import workspace_acts
from core.control.commands.spoken.spoken_hints import TRANSCRIBED
from core.team.messages.asks import Ask
from core.team.messages.mail import Mail
from core.team.workspace import people, voice_choices
from core.team.workspace.workspaces import Workspace
from tests.bot.chat.conversation_waits import BOB, EVE, bound, button, invited, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes import hub as fake_hub
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.speech import notes
from tests.speech.notes import note
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")

REQUEST = "Please fix the broken login page."


def texts(server, chat=ANN):
    return [message.text for message in server.messages(chat)]


async def letters():
    return [each.body for each in await Mail.objects().order_by(Mail.id) if each.kind == "message"]


@on_slack_too
async def test_a_note_is_shown_reaches_the_ceo_before_later_text_and_can_be_corrected(crew, either, whisper):
    await crew.start(whisper_model=whisper)
    either.speak(ANN, note(REQUEST))
    either.say(ANN, "ping-1")
    await seen(either, ANN, "ping-1")
    transcript, offer = either.messages(ANN)[:2]
    assert transcript.text == f"🎙 {REQUEST}" and "Microsoft, an outside service" in offer.text
    assert await letters() == [f"({TRANSCRIBED})\n{REQUEST}", "ping-1"]
    either.say(ANN, "the logout page, ping-2", reply_to=transcript)
    await seen(either, ANN, "ping-2")
    assert f"corrects or adds to a recording, which was transcribed as: 🎙 {REQUEST}" in (await letters())[-1]
    either.speak(ANN, note("Pause the team."), forwarded=True)
    await eventually(lambda: len(crew.model.requests) and "Forwarded" in crew.requests("ceo")[-1].last.text)
    assert not (await Workspace.get(crew.workspace)).paused
    assert sum("Microsoft" in text for text in texts(either)) == 1
    assert not any(message.file for message in either.messages(ANN)) and not list(crew.settings.home.rglob("*.ogg"))


async def test_spoken_commands_need_no_model_and_take_the_rights_of_typed_ones(crew, chat, whisper):
    await crew.start(whisper_model=whisper)
    await workspace_acts.create_workspace(crew.owner, "garden")
    await invited(chat, "viewer")
    chat.speak(EVE, note("Pause the team."))
    chat.speak(BOB, note("Pause the team."))
    chat.speak(BOB, note("What's the status?"))
    await seen(chat, BOB, "shop is idle")
    assert texts(chat, BOB)[1].startswith("🎙 Pause") and "approver" in texts(chat, BOB)[2]
    chat.speak(BOB, note("Pause the team."), forwarded=True)
    chat.speak(BOB, note("Pause the team.") + bytes(LARGEST_COMMAND))
    await eventually(lambda: texts(chat, BOB).count(ONLY_COMMANDS) == 2)
    for said, answer in [
        ("Pause the team.", "shop is paused"),
        ("Continue.", "shop is running"),
        ("What's waiting for me?", "Nothing needs you"),
        ("Approve.", "No card is waiting"),
        ("Stop the CEO.", "ceo is not doing anything"),
        ("Switch to garden.", "You are in garden"),
    ]:
        chat.speak(ANN, note(said))
        await seen(chat, ANN, answer)
    assert crew.model.requests == [] and chat.messages(EVE) == [] and chat.calls.count("getFile") == 8


async def test_a_spoken_yes_decides_only_as_a_reply_to_its_card(crew, either, whisper):
    await crew.start(whisper_model=whisper)
    either.say(ANN, "please add alpha")
    card, ask = await seen(either, ANN, button("Merge")), await crew.ask("merge")
    for said, how, cards in [("Approve.", {}, 2), ("Yes.", {}, 3), ("Improve it.", {"reply_to": card}, 4)]:
        either.speak(ANN, note(said), **how)
        await eventually(lambda cards=cards: sum("Merge" in each.buttons for each in either.messages(ANN)) == cards)
    assert (await Ask.get(ask.id)).state == "open"
    either.speak(ANN, note("Tell builder one to keep it short."))
    await seen(either, ANN, "Passed to builder-1")
    told = (await Mail.objects().where(Mail.kind == "message").order_by(Mail.id))[-1]
    assert told.recipient == (await crew.agent("builder-1")).id and told.body == f"({TRANSCRIBED})\nkeep it short."
    card = await seen(either, ANN, "A follow-up has changed nothing")
    either.speak(ANN, note("Yes, approve it."), reply_to=card)
    await crew.issue(status="done")
    await settled()
    either.speak(ANN, note("Deny."), reply_to=card)
    await seen(either, ANN, "Already settled. Approved")


async def test_a_question_is_answered_by_number_label_or_in_ones_own_words(crew, chat, whisper):
    asked = [{"question": f"{what}?", "options": ["Red", "Blue"]} for what in ("Walls", "Doors", "Roof")]
    crew.cast.ceo = in_order(Call("ask_human", asked[0] | {"more": asked[1:]}), "", "Noted")
    await crew.start(whisper_model=whisper)
    chat.say(ANN, "paint it")
    for number, said in enumerate(["Option two.", "Red, please.", "Leave it as it is."], 1):
        chat.speak(ANN, note(said), reply_to=await seen(chat, ANN, f"({number} of 3)"))
    await seen(chat, ANN, "Noted")
    answers = crew.requests("ceo")[-1].last.text.split("Answer: ")[1:]
    assert [each.split("\n\n")[0] for each in answers] == ["Blue", "Red", f"({TRANSCRIBED})\nLeave it as it is."]


async def test_one_hired_agent_is_paused_by_name(crew, office, chat, whisper):
    await office.hire_team()
    await crew.start(whisper_model=whisper)
    chat.speak(ANN, note("Pause the tech lead."))
    await seen(chat, ANN, "tech-lead is paused")
    assert not (await Workspace.get(crew.workspace)).paused


async def test_a_word_in_reply_to_urgent_mail_or_a_question_reaches_whoever_wrote(crew, office, chat, whisper):
    await office.use("ceo", "send_mail", to="person", body="Shall I delete it?", urgent=True)
    await office.use("ceo", "ask_human", question="Shall I keep trying?")
    cards = [await crew.ask("urgent"), await crew.ask("question")]
    await crew.start(whisper_model=whisper)
    chat.speak(ANN, note("No, don't do it."), reply_to=await seen(chat, ANN, button("Got it")))
    chat.speak(ANN, note("Stop working."), reply_to=await seen(chat, ANN, "keep trying"))
    await settled(chat)
    answers = [(await Ask.get(card.id)).words.removeprefix(f"({TRANSCRIBED})") for card in cards]
    assert [" ".join(words_of(each)) for each in answers] == ["no dont do it", "stop working"]


async def test_what_holds_no_words_gets_a_plain_reply_and_wakes_nobody(crew, chat, whisper):
    await crew.start(whisper_model=whisper)
    chat.speak(ANN, notes.packed(notes.noise(3)))
    chat.speak(ANN, notes.packed(notes.silence(2)), kind="audio")
    chat.speak(ANN, b"OggS and nothing more")
    await seen(chat, ANN, "I could not transcribe the voice note. It is not a recording")
    assert texts(chat)[0] == "I heard nothing in the voice note." and "with a caption" in texts(chat)[1]
    assert await letters() == []
    chat.speak(ANN, notes.packed(notes.silence(2)), "use this sound, ping-1", kind="audio")
    await seen(chat, ANN, "Heard ping-1")
    assert "/memo" in crew.requests("ceo")[-1].last.text


async def test_a_video_note_and_a_nameless_file_are_heard_and_a_film_is_passed_on(crew, chat, whisper):
    await crew.start(whisper_model=whisper)
    speech = notes.spoken(REQUEST)
    chat.speak(ANN, notes.packed(speech, "mp4"), kind="video_note")
    chat.say(ANN, None, files=[("recording", notes.packed(speech, "ipod"))])
    chat.say(ANN, None, files=[("screen.mp4", notes.packed(speech, "mp4"))])
    chat.speak(ANN, note(REQUEST), "/new")
    await seen(chat, ANN, "Filed #1")
    assert [REQUEST in body for body in await letters()] == [True, True, False]
    assert (await crew.issue()).title == REQUEST


async def test_a_note_outlasts_the_models_download_and_a_restart_and_holds_up_no_other_chat(crew, chat, hub):
    hub.refuses = True
    await crew.start(whisper_model=fake_hub.NAME)
    await invited(chat, "member")
    chat.speak(ANN, note(REQUEST))
    await seen(chat, ANN, "could not be downloaded (the hub answered 403)")
    hub.refuses = False
    chat.speak(ANN, note(REQUEST))
    chat.say(ANN, "ping-1")
    await seen(chat, ANN, "Downloading the speech model")
    chat.say(BOB, "ping-2")
    await seen(chat, BOB, "Heard ping-2")
    await crew.stop()
    hub.may_finish.set()
    await crew.start()
    await seen(chat, ANN, "ping-1")
    assert await letters() == ["ping-2", f"({TRANSCRIBED})\n{REQUEST}", "ping-1"]
    await settled(chat)
    assert not any("Downloading" in text for text in texts(chat))
    await crew.stop()
    (left := voice_replies.new_path(crew.settings.home, "telegram")).write_bytes(note(REQUEST))
    await crew.start()
    requests = hub.requests
    chat.speak(ANN, note("Pause the team."))
    await seen(chat, ANN, "is paused")
    assert hub.requests == requests and not left.exists()


async def test_a_persons_language_is_remembered_from_their_own_notes_alone(crew, chat, whisper):
    await crew.start(whisper_model=whisper)
    german = note("Guten Morgen, ich möchte heute die Rechnungen und die Bestellungen prüfen.", "de")

    async def language_after(*arguments, **how):
        chat.speak(ANN, *arguments, **how)
        await settled(chat)
        return (await voice_choices.of((await people.identify("telegram", str(ANN))).id)).language

    assert await language_after(german, forwarded=True) == ""
    assert await language_after(german) == "de"
    chat.say(ANN, "/voice language English")
    assert await language_after(german) == "en"


async def test_in_a_channel_a_note_is_heard_when_a_mention_replies_to_it(crew, chat, whisper):
    crew.settings = with_values(crew.settings, {"whisper_model": whisper})
    group = await bound(crew, chat)
    spoken = chat.speak(ANN, note("Pause the team."), chat=group)
    await settled(chat)
    assert "getFile" not in chat.calls
    chat.say(ANN, "ping-1", chat=group, mention=True, reply_to=spoken)
    await seen(chat, group, "Heard ping-1")
    assert "Its voice note, transcribed: Pause" in (await letters())[0]


async def test_editing_a_notes_caption_keeps_its_words(crew, chat, whisper):
    await crew.start(whisper_model=whisper)
    chat.say(ANN, "/pause")
    chat.edit(chat.speak(ANN, note(REQUEST), "today"), "tomorrow")
    await settled(chat)
    assert await letters() == [f"tomorrow\n({TRANSCRIBED})\n{REQUEST}"]
