"""/status on an idle team, and while four builders, indexing and a transcription run."""

import collections
import shutil
import statistics
import sysconfig
import time
from contextlib import suppress
from pathlib import Path

import psutil

from tests.benchmarks.side_by_side.contenders import Pocketcrew
from tests.benchmarks.side_by_side.figures import Figure
from tests.benchmarks.side_by_side.race import SETTLE_SECONDS
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.repositories import UserRepository
from tests.speech import models, notes
from tests.waiting import wait_until

BOB = ANN + 1
WISHES = ("alpha", "beta", "gamma", "delta")
SAMPLES = 25
QUIET_SECONDS = 1.1
VOICE_NOTES = 40
SPEECH = "Please look into why the login page is so slow, and tell me what you find before you change anything. " * 4
TEST_RUN = "seq 100000 | sort -R | tail -1"
"""Stands for a project's tests: some tenths of a second of CPU, so that the builders also keep `up` itself busy."""
BACKGROUND = {"indexing": ("core.base.search.", "core.knowledge."), "transcription": ("core.base.speech.",)}


def fetch_models():
    models.whisper_folder()
    models.piper_voice("linda")


def measure():
    """Bob speaks, since a chat's own messages are handled in order."""
    recording, requests = notes.note(SPEECH), collections.Counter()
    settings = {"TELEGRAM_OWNERS": f"{ANN},{BOB}", "WHISPER_MODEL": str(models.whisper_folder())}
    with Pocketcrew(REQUESTS_PER_TURN="100000", **settings) as crew:
        crew.seconds_to_first_answer()
        crew.settle_in()
        time.sleep(SETTLE_SECONDS)
        idle = _time_status(crew)

        crew.model.script = cast = scripts.Cast()
        cast.builder = lambda request: _build_for_ever(request, requests)
        crew.telegram.say(ANN, " and ".join(f"please add {wish}" for wish in WISHES))
        wait_until(lambda: len(requests) == len(WISHES), "four builders")
        crew.product.ok("source", "add", _large_repository(crew.folder / "library").path)
        for _ in range(VOICE_NOTES):
            crew.telegram.speak(BOB, recording)
        wait_until(lambda: all(_has_run(crew, {}).values()), "indexing and transcription")
        requests.clear()
        busy = _time_status(crew)
        before = _cpu_seconds(crew)
        wait_until(lambda: all(_has_run(crew, before).values()), "signs that both went on to the end", seconds=10)
        assert len(requests) == len(WISHES), "A builder had stopped."
    times = {"busy": statistics.median(busy), "idle": statistics.median(idle), "the slowest busy one": max(busy)}
    measure = f"/status while four builders, indexing and a transcription run, median of {SAMPLES}"
    yield Figure(measure, "ms", times, times["idle"], 5)


def _time_status(crew):
    times = []
    for _ in range(SAMPLES):
        time.sleep(QUIET_SECONDS)
        times.append(crew.milliseconds_to_status())
    return times


def _build_for_ever(request, requests):
    requests[wish := scripts.wish_of(request)] += 1
    calls = [
        scripts.write(request, f"{wish}.txt", f"{wish}\n" * 100),
        Call("search_files", {"pattern": "two"}),
        scripts.read(request, "notes.txt"),
        scripts.run(request, TEST_RUN),
    ]
    return calls[len(request.texts("result")) % len(calls)]


def _large_repository(folder):
    """Python's own library, with its tests."""
    repository, skipped = UserRepository(folder), shutil.ignore_patterns("site-packages", "__pycache__", "config-*")
    shutil.copytree(Path(sysconfig.get_path("stdlib")), folder / "lib", ignore=skipped)
    repository.git("add", ".")
    repository.git("commit", "--quiet", "-m", "The library")
    return repository


def _cpu_seconds(crew):
    seconds = {}
    for process in crew.processes():
        with suppress(psutil.NoSuchProcess):
            seconds[process.pid, " ".join(process.cmdline())] = sum(process.cpu_times()[:2])
    return seconds


def _has_run(crew, before):
    working = " ".join(key[1] for key, seconds in _cpu_seconds(crew).items() if seconds > before.get(key, 0))
    return {work: any(module in working for module in modules) for work, modules in BACKGROUND.items()}
