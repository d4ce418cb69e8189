"""Real Whisper, in its worker process."""

import asyncio
import logging
import os
from pathlib import Path

import numpy as np
import psutil
import pytest
from rapidfuzz.distance import Levenshtein

from core.base.speech import audio
from core.base.speech.pauses import RATE
from core.base.speech.sounds import words_of
from core.base.speech.transcriber import Hints, Transcriber, works_on
from core.base.speech.whisper import Whisper
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from tests.benchmarks.speech_scripts import TUNING
from tests.speech import notes
from tests.speech.models import whisper_folder
from tests.waiting import eventually

pytestmark = pytest.mark.heavy

SENTENCE = "Please fix the broken login page."


@pytest.fixture
def file(tmp_path):
    def file(content, name="note"):
        (tmp_path / name).write_bytes(content)
        return tmp_path / name

    return file


@pytest.fixture
async def transcriber(whisper, tmp_path):
    async with Transcriber(Settings(home=tmp_path, whisper_model=whisper, whisper_device="cpu")) as transcriber:
        yield transcriber


async def test_a_recording_is_decoded_by_its_content_whatever_its_name(transcriber, file):
    speech = notes.spoken(SENTENCE)
    for container, name in [("ogg", "a.oga"), ("ogg", "a.mp3"), ("ipod", "a.m4a"), ("mp4", "video"), ("mp3", "a.opus")]:
        path = file(notes.packed(speech, container), name)
        assert words_of((await transcriber.transcribe(path, Hints())).text) == words_of(SENTENCE), name
        assert await transcriber.is_recording(path) == (container != "mp4")


async def test_silence_noise_and_bad_files_need_no_model(file, tmp_path):
    tone = 0.3 * np.sin(np.arange(2 * notes.RATE) / 10)
    elsewhere = file(notes.packed(notes.silence(1), "wav"), "other.wav")
    async with Transcriber(Settings(home=tmp_path, whisper_model=str(tmp_path / "none"))) as transcriber:
        for samples in (notes.silence(3), notes.silence(0.01), tone, *(notes.noise(4, slope) for slope in (0, 1, 2))):
            assert (await transcriber.transcribe(file(notes.packed(samples)), Hints("ceo.", "Approve."))).text == ""
        playlist = f"ffconcat version 1.0\nfile {elsewhere.name}\n".encode()
        for content in (b"", b"OggS" + bytes(500), b"just words", notes.note(SENTENCE)[:60], playlist):
            with pytest.raises(Refusal, match="damaged, or holds no sound"):
                await transcriber.transcribe(file(content), Hints())
        with pytest.raises(Refusal, match="over 20 minutes"):
            await transcriber.transcribe(file(notes.packed(np.zeros(1203 * 8000), "wav", 8000)), Hints())
        with pytest.raises(Refusal, match=r"POCKETCREW_WHISPER_MODEL is .*neither a folder nor a hub name"):
            await transcriber.transcribe(file(notes.note(SENTENCE)), Hints())


async def test_a_file_on_which_the_worker_hangs_is_given_up_and_the_next_is_read(file, tmp_path, monkeypatch):
    os.mkfifo(endless := tmp_path / "endless")
    async with Transcriber(Settings(home=tmp_path)) as transcriber:
        with monkeypatch.context() as patch, pytest.raises(Refusal, match="given no answer"):
            patch.setattr("core.base.speech.transcriber.FILE_PATIENCE", 0.2)
            await transcriber.transcribe(endless, Hints())
        assert await transcriber.is_recording(file(notes.packed(notes.silence(1))))


async def test_a_long_note_is_transcribed_whole_and_lets_a_short_one_by(transcriber, file):
    text = " ".join(TUNING.requests[2:])
    long, short = file(notes.packed(speech := notes.spoken(text)), "long"), file(notes.note(SENTENCE), "short")
    assert len(speech) > 32 * notes.RATE
    first = asyncio.create_task(transcriber.transcribe(long, Hints()))
    second = asyncio.create_task(transcriber.transcribe(short, Hints()))
    assert (await asyncio.wait([first, second], return_when=asyncio.FIRST_COMPLETED))[0] == {second}
    heard = words_of((await first).text)
    assert Levenshtein.distance(heard, words_of(text)) < 0.06 * len(heard) and heard[-3:] == ["else", "they", "find"]


def test_a_piece_with_more_tokens_than_whisper_writes_at_once_loses_none(whisper, file, monkeypatch):
    """In plain words: how a rare one is heard depends on the processor's 8-bit arithmetic."""
    monkeypatch.setattr("core.base.speech.whisper.MOST_TOKENS", 30)
    model, speech = Whisper(Path(whisper), "cpu"), audio.read(file(notes.note(text := TUNING.requests[2])), RATE)
    heard = words_of(model.words_in(speech, model.encode(speech), "en", ""))
    assert heard[-3:] == ["enough", "to", "read"] and Levenshtein.distance(heard, words_of(text)) < 4


async def test_one_word_is_in_the_usual_language_and_a_clear_sentence_in_its_own(transcriber, file):
    for usual in ("", "en"):
        heard = await transcriber.transcribe(file(notes.note("Continue.")), Hints(usual_language=usual))
        assert (words_of(heard.text), heard.language, heard.is_language_sure) == (["continue"], "en", False)
    german = file(notes.note("Guten Morgen, ich möchte heute die Rechnungen und die Bestellungen prüfen.", "de"))
    heard = await transcriber.transcribe(german, Hints(phrases="Status. Pause.", usual_language="en"))
    assert (heard.language, heard.is_language_sure) == ("de", True) and "ich" in words_of(heard.text)
    assert (await transcriber.transcribe(german, Hints(language="en"))).language == "en"


async def test_a_hint_gives_a_name_its_spelling(transcriber, file):
    note = file(notes.note("Add a test for the kwik cart module."))
    assert "KwikKart" not in (await transcriber.transcribe(note, Hints())).text
    assert "KwikKart" in (await transcriber.transcribe(note, Hints("KwikKart, ledger."))).text


async def test_a_gpu_that_fails_its_trial_is_not_used_and_idle_memory_is_given_back(
    file, tmp_path, caplog, monkeypatch
):
    whisper = str(whisper_folder())
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    settings = Settings(home=tmp_path, whisper_model=whisper, whisper_device="cuda", whisper_idle_seconds=1)
    caplog.set_level(logging.WARNING)
    async with Transcriber(settings) as transcriber:
        assert "login" in (await transcriber.transcribe(file(notes.note(SENTENCE)), Hints())).text
        assert transcriber.device == "cpu" and caplog.text.count("does not work on the GPU") == 1
        pid = transcriber.worker.pid
        await eventually(lambda: not psutil.pid_exists(pid))
        transcriber.device = "cuda"  # as if it had passed its trial, and failed since
        assert "login" in (await transcriber.transcribe(file(notes.note(SENTENCE)), Hints())).text
        assert transcriber.device == "cpu"
    assert await works_on("cpu", whisper)


async def test_a_folder_that_holds_no_usable_model_is_named(file, tmp_path):
    async with Transcriber(Settings(home=tmp_path, whisper_model=str(tmp_path))) as transcriber:
        with pytest.raises(Refusal, match=r"has no model\.bin"):
            await transcriber.transcribe(note := file(notes.note(SENTENCE)), Hints())
        for name in ("model.bin", "config.json", "vocabulary.json"):
            file(b"{}", name)
        with pytest.raises(Refusal, match="cannot be loaded"):
            await transcriber.transcribe(note, Hints())
