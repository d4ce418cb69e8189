"""Spoken replies, from real edge-tts against a loopback service, and from the system's own voice."""

import pytest

from bot.chat.outgoing.voice_queue import Utterance
from tests.bot.chat.conversation_waits import BOB, button, invited, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.speech.notes import note
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


async def all_said(server):
    """The number of voice notes, once nothing more is on its way."""

    async def is_done():
        return not await Utterance.exists()

    await settled()
    await eventually(is_done)
    await settled()
    return sum(message.is_voice for message in server.messages(ANN))


def said(service):
    return [text for _, text in service.spoken]


@on_slack_too
async def test_nothing_is_sent_out_until_the_offer_is_taken_and_then_only_when_spoken_to(
    crew, either, whisper, speech_service
):
    crew.cast.ceo = in_order("One.", "Two.", Call("ask_human", {"question": "Walls?", "options": ["Red"]}), "")
    await crew.start(whisper_model=whisper, speech_url=speech_service.url)
    either.speak(ANN, note("Good morning."))
    await seen(either, ANN, "One.")
    assert await all_said(either) == 0 and speech_service.spoken == []
    either.press(ANN, await seen(either, ANN, button("Online voice")), "Online voice")
    await seen(either, ANN, "goes to Microsoft")
    either.say(ANN, "typed")
    await seen(either, ANN, "Two.")
    assert await all_said(either) == 1
    either.speak(ANN, note("Paint the house."))
    await seen(either, ANN, "Walls?")
    either.speak(ANN, note("What needs me?"))
    await eventually(lambda: len(speech_service.spoken) == 3)
    assert await all_said(either) == 3
    assert said(speech_service) == ["This is how I sound.", *["ceo asks.\nWalls?\nOption 1: Red."] * 2]


async def test_text_never_waits_for_a_voice_that_is_slow_or_fails(crew, chat, speech_service):
    await crew.start(speech_url=speech_service.url)
    await invited(chat, "member")
    speech_service.may_answer.clear()
    chat.say(ANN, "/voice always ryan")
    for who, ping in [(ANN, "ping-1"), (BOB, "ping-2")]:
        chat.say(who, ping)
        await seen(chat, who, f"Heard {ping}")
    await crew.restart()
    speech_service.may_answer.set()
    assert await all_said(chat) == 2
    assert speech_service.spoken[-1] == ("en-GB, RyanNeural", "Heard ping-1.") and "ping-2" not in str(
        said(speech_service)
    )
    speech_service.status = 503
    for ping in ("ping-3", "ping-4"):
        chat.say(ANN, ping)
        await seen(chat, ANN, f"Heard {ping}")
        await all_said(chat)
    first, trouble, second = (message.text for message in chat.messages(ANN)[-3:])
    assert (first, second) == ("Heard ping-3", "Heard ping-4") and "could not say that aloud" in trouble


async def test_the_on_device_voice_sends_nothing_out(crew, chat, speech_service):
    await crew.start(speech_url=speech_service.url)
    chat.say(ANN, "/voice always device")
    chat.say(ANN, "/status")
    await seen(chat, ANN, "shop is idle")
    assert await all_said(chat) == 2
    chat.forbid_voice(ANN)
    chat.say(ANN, "/voice en-gb")
    assert (await seen(chat, ANN, lambda message: "document" in message.media)).file.startswith(b"OggS")
    chat.say(ANN, "/voice off")
    chat.say(ANN, "ping-1")
    await seen(chat, ANN, "Heard ping-1")
    assert await all_said(chat) == 2 and speech_service.spoken == []


async def test_a_choice_that_cannot_be_had_is_refused_and_changes_nothing(crew, chat, speech_service):
    await crew.start(speech_url=speech_service.url, speech_program="nosuchvoice")
    for command, answer in [
        ("/voice alwys", "There is no voice called alwys"),
        ("/voice always device", "names nosuchvoice, which is not a program"),
        ("/voice device --help", "no voice called --help"),
        ("/voice language", "Name it"),
        ("/voice", "I answer in text only.\n\nThe online voice"),
    ]:
        chat.say(ANN, command)
        await seen(chat, ANN, answer)
    assert await all_said(chat) == 0


async def test_a_code_that_lets_someone_in_is_never_spoken_and_no_sound_is_kept(crew, chat, speech_service):
    await crew.start(speech_url=speech_service.url)
    chat.say(ANN, "/voice always")
    chat.say(ANN, "/link")
    await seen(chat, ANN, "becomes you")
    await invited(chat, "member")
    assert await all_said(chat) == 1 and said(speech_service) == ["This is how I sound."]
    await eventually(lambda: not list(crew.settings.home.glob("speech/*")))
