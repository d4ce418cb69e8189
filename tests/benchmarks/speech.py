"""Our transcriber beside faster-whisper with its defaults, on the same model: python -m tests.benchmarks.speech"""

import asyncio
import statistics
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import click
import psutil
from faster_whisper import WhisperModel
from rapidfuzz.distance import Levenshtein

from core.base.speech.sounds import words_of
from core.base.speech.transcriber import Transcriber
from core.base.system.settings import Settings
from core.control.commands.spoken.spoken_hints import hints_from
from core.control.commands.spoken.spoken_parser import Names, recognise
from tests.benchmarks.speech_notes import VOICES, Note, record
from tests.benchmarks.speech_scripts import REPORTED, TUNING
from tests.speech.models import whisper_folder

SHORT_SECONDS = 6


@dataclass(frozen=True)
class Result:
    note: Note
    text: str
    command: str
    wall: float
    cpu: float

    @property
    def wrong_words(self):
        return Levenshtein.distance(words_of(self.text), words_of(self.note.text))


async def timed(note, names, hear, process):
    wall, cpu = time.perf_counter(), sum(process.cpu_times()[:2])
    text = await hear(note.path)
    wall, cpu = time.perf_counter() - wall, sum(process.cpu_times()[:2]) - cpu
    spoken = recognise(text, names)
    return Result(note, text, f"{spoken.name} {spoken.argument}".strip() if spoken else "", wall, cpu)


async def measure(script, notes, folder, home):
    """Both are warm, each reads the file itself, and they take turns at going first."""
    names, library = Names(script.agents, script.workspaces), WhisperModel(str(folder))
    hints, results = hints_from(names, script.identifiers), {"ours": [], "defaults": []}

    async def defaults(path):
        return "".join(segment.text for segment in library.transcribe(str(path))[0])

    async def ours(path):
        return (await transcriber.transcribe(path, hints)).text

    async with Transcriber(Settings(home=home, whisper_model=str(folder))) as transcriber:
        await ours(notes[0].path), await defaults(notes[0].path)
        sides = [("ours", ours, psutil.Process(transcriber.worker.pid)), ("defaults", defaults, psutil.Process())]
        for note in notes:
            sides.reverse()
            for name, hear, process in sides:
                results[name].append(await timed(note, names, hear, process))
    return results["ours"], results["defaults"]


def figures(results):
    short = [each for each in results if each.note.seconds < SHORT_SECONDS]
    long = [each for each in results if each.note.seconds >= SHORT_SECONDS]
    commands = [each for each in results if each.note.command]
    others = [each for each in results if not each.note.command]
    return {
        f"mean ms, {len(short)} short notes": 1000 * statistics.mean(each.wall for each in short),
        "  median ms": 1000 * statistics.median(each.wall for each in short),
        "  CPU ms": 1000 * statistics.mean(each.cpu for each in short),
        f"mean ms, {len(long)} long notes": 1000 * statistics.mean(each.wall for each in long),
        f"wrong words of {sum(len(words_of(each.note.text)) for each in results)}": wrong(results),
        "  in long notes": wrong(long),
        **{f"  by {voice}": wrong([each for each in results if each.note.voice == voice]) for voice in VOICES},
        f"commands recognised of {len(commands)}": sum(each.command == each.note.command for each in commands),
        "commands taken for another": sum(each.command not in ("", each.note.command) for each in commands),
        f"sentences taken for commands of {len(others)}": sum(bool(each.command) for each in others),
    }


def wrong(results):
    return sum(each.wrong_words for each in results)


@click.command()
@click.option("--size", default="base", help="Which of OpenAI's models.")
@click.option("--tuning", is_flag=True, help="Use the notes on which settings may be chosen.")
@click.option("--takes", default=4, help="How many voices say each short line.")
def main(size, tuning, takes):
    script = TUNING if tuning else REPORTED
    notes = record(script, seed=1 if tuning else 2, takes=takes)
    with tempfile.TemporaryDirectory() as home:
        ours, defaults = asyncio.run(measure(script, notes, whisper_folder(size), Path(home)))
    lengths = sorted(note.seconds for note in notes)
    click.echo(f"whisper-{size}, {len(notes)} notes of {lengths[0]:.1f} to {lengths[-1]:.1f} s")
    click.echo(f"{'':45}{'ours':>8}{'defaults':>10}{'ratio':>8}")
    for (name, mine), theirs in zip(figures(ours).items(), figures(defaults).values(), strict=True):
        click.echo(f"{name:45}{mine:8.0f}{theirs:10.0f}" + (f"{mine / theirs:8.2f}" if theirs else ""))
    for each in ours:
        if each.command != each.note.command:
            click.echo(f"{each.note.voice}: {each.note.text!r} became {each.text!r} ({each.command or 'no command'})")


if __name__ == "__main__":
    main()
