import shlex

import pytest

from core.base.speech.speaker import Speaker, Voice
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from tests.speech import notes

AWKWARD = "-w x </prosody> & $(touch made) 'a' {file}"


def is_sound(path):
    return path.read_bytes()[28:36] == b"OpusHead" and notes.unpacked(path.read_bytes()).std() > 0.01


async def test_the_online_service_gets_text_as_text_and_its_faults_are_named(speech_service, tmp_path):
    async with Speaker(Settings(home=tmp_path, speech_url=speech_service.url)) as speaker:
        note = tmp_path / "a.ogg"
        assert await speaker.speak(AWKWARD, Voice(True, "ryan"), note) > 1
        assert speech_service.spoken == [("en-GB, RyanNeural", AWKWARD)] and is_sound(note)
        with pytest.raises(Refusal, match="no voice called en-GB-x'><Neural"):
            await speaker.speak("Hello.", Voice(True, "en-GB-x'><Neural"), note)
        with pytest.raises(Refusal, match="may have no voice called en-GB-NobodyNeural"):
            await speaker.speak("Hello.", Voice(True, "en-GB-NobodyNeural"), note)
        speech_service.status = 503
        with pytest.raises(Refusal, match="answered 503"):
            await speaker.speak("Hello.", Voice(True), note)
    assert [path.name for path in tmp_path.iterdir()] == ["a.ogg"]


async def test_the_online_service_is_reached_through_the_users_proxy(speech_service, tmp_path, monkeypatch):
    monkeypatch.setenv("http_proxy", speech_service.url)
    monkeypatch.setenv("https_proxy", speech_service.url)
    monkeypatch.setenv("no_proxy", "")
    speech_service.status = 503
    async with Speaker(Settings(home=tmp_path, speech_url="http://speech.invalid")) as speaker:
        with pytest.raises(Refusal, match="answered 503"):
            await speaker.speak("Hello.", Voice(True), tmp_path / "a.ogg")


@pytest.mark.heavy
async def test_the_systems_voice_speaks_and_names_a_voice_that_it_lacks(tmp_path):
    async with Speaker(Settings(home=tmp_path)) as speaker:
        assert await speaker.speak(AWKWARD, Voice(False, language="de"), tmp_path / "a.ogg") > 1
        assert is_sound(tmp_path / "a.ogg")
        with pytest.raises(Refusal, match=r"espeak-ng failed \(.*voice"):
            await speaker.speak("Hello.", Voice(False, "qqq"), tmp_path / "a.ogg")


@pytest.mark.parametrize("output", ['> "$1"', ""])
@pytest.mark.heavy
async def test_a_named_program_reads_the_text_and_writes_a_file_or_stdout(tmp_path, output):
    (tmp_path / "sound").write_bytes(notes.note("Hello."))
    script = f'cd {shlex.quote(str(tmp_path))}; (echo "$0"; cat) > given; cat sound {output}'
    program = shlex.join(["sh", "-c", script, "{voice}", *["{file}"] * bool(output)])
    async with Speaker(Settings(home=tmp_path, speech_program=program)) as speaker:
        await speaker.speak(AWKWARD, Voice(False, "Amy low"), tmp_path / "a.ogg")
    assert (tmp_path / "given").read_text() == f"Amy low\n{AWKWARD}\n" and is_sound(tmp_path / "a.ogg")


@pytest.mark.parametrize(
    ("program", "cause"), [("nosuchvoice", "not a program"), ("cat 'a", "no closing"), ("cat", "no sound")]
)
async def test_a_named_program_that_does_not_speak_is_refused(tmp_path, program, cause):
    async with Speaker(Settings(home=tmp_path, speech_program=program)) as speaker:
        with pytest.raises(Refusal, match=cause):
            await speaker.speak("Hello.", Voice(False), tmp_path / "a.ogg")
