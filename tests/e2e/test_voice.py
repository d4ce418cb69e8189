"""The installed command, real Ogg Opus, real Whisper and real edge-tts."""

import asyncio

import psutil

from core.base.speech.sounds import words_of
from tests.bot.chat.conversation_waits import seen
from tests.crew import ANN
from tests.fakes.model import Call
from tests.speech import notes
from tests.waiting import wait_until

HEAVY = ("ctranslate2", "av.libs", "onnxruntime")


def files_what_it_is_told(request):
    if request.last.role == "user":
        return Call("create_issue", {"title": request.last.text.splitlines()[-1], "description": "As it was said."})
    return "Filed."


def has_ended(process):
    return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE


def test_a_voice_note_ends_in_a_filed_issue(product, telegram, model, repository, whisper):
    model.script.ceo = files_what_it_is_told
    product.use_model(model)
    product.use_telegram(telegram)
    product.settings["WHISPER_MODEL"] = whisper
    product.up(repository.path)
    telegram.speak(ANN, notes.note("Please fix the broken login page."))
    telegram.wait_for(ANN, "Filed.")
    assert telegram.messages(ANN)[0].text == "🎙 Please fix the broken login page."
    assert [issue["title"] for issue in product.json("issue", "list")] == ["Please fix the broken login page."]

    up = psutil.Process(product.process.pid)
    assert not [each.path for each in up.memory_maps() if any(name in each.path for name in HEAVY)]
    (worker,) = (child for child in up.children() if "core.base.speech.transcriber_process" in child.cmdline())
    product.kill()
    wait_until(lambda: has_ended(worker), "the transcriber to end with `up`")


async def test_the_spoken_reply_follows_the_text_and_says_its_words(
    product, telegram, model, repository, whisper, speech_service
):
    model.script.ceo = lambda request: "The tests are **passing** again.\n\n```sh\npytest -q\n```"
    product.use_model(model)
    product.use_telegram(telegram)
    product.settings |= {"WHISPER_MODEL": whisper, "SPEECH_URL": speech_service.url}
    await asyncio.to_thread(product.up, repository.path)
    telegram.say(ANN, "/voice spoken")
    sample = await seen(telegram, ANN, lambda message: message.is_voice)
    telegram.speak(ANN, notes.note("How are the tests doing today?"))
    reply = await seen(telegram, ANN, lambda message: message.is_voice and message.id != sample.id)
    assert telegram.wait_for(ANN, "pytest -q").id < reply.id and reply.media["voice"]["duration"] > 1

    (product.folder / "reply").write_bytes(reply.file)
    (heard,) = await asyncio.to_thread(product.json, "voice", "transcribe", "reply")
    assert words_of(heard["text"]) == words_of("The tests are passing again. The rest is in the text.")


def test_transcribe_gives_json_for_each_file_and_needs_no_database(product, whisper):
    product.settings["WHISPER_MODEL"] = whisper
    for name, content in {"a.oga": notes.note("Good morning."), "b": notes.packed(notes.noise(2)), "c": b"no"}.items():
        (product.folder / name).write_bytes(content)
    first, second = product.json("voice", "transcribe", "a.oga", "b")
    assert first | {"seconds_taken": 0} == {"text": "Good morning.", "language": "en", "seconds_taken": 0}
    assert second["text"] == "" and not (product.home / "postgres").exists()
    assert "c could not be transcribed. It is not a recording" in product.refusal("voice", "transcribe", "c")
    assert "does not exist" in product.refusal("voice", "transcribe", "d")
