"""A voice that sends nothing anywhere: the system's own, or the program that the settings name."""

import asyncio
import os
import shlex
import shutil
from pathlib import Path

from core.base.sandbox.process_tree import new_process_tree
from core.base.system.refusal import Refusal
from core.base.system.settings import PREFIX, Settings

SETTING = f"{PREFIX}SPEECH_PROGRAM"
SECONDS = 120
_SYSTEMS = {
    "say": ["--file-format=WAVE", "--data-format=LEI16@22050", "-o", "{file}"],
    "espeak-ng": ["-w", "{file}"],
    "espeak": ["-w", "{file}"],
}


def command(settings: Settings, voice: str = "", language: str = "") -> list[str]:
    """It reads the text on stdin, so no word of that can become an argument. `{file}` is yet to be filled in."""
    if settings.speech_program:
        return [part.replace("{voice}", voice) for part in _named(settings.speech_program)]
    for name, options in _SYSTEMS.items():
        if shutil.which(name):
            chosen = voice or (language if name != "say" else "")
            return [name, *options, *(["-v", chosen] if chosen else [])]
    raise Refusal(f"This machine has no voice of its own: install espeak-ng on it, or name a program in {SETTING}.")


async def record(settings: Settings, text: str, voice: str, language: str, to: Path) -> None:
    """A command with no `{file}` writes the sound to stdout."""
    template = command(settings, voice, language)
    argv = [part.replace("{file}", str(to)) for part in template]
    env = {name: value for name, value in os.environ.items() if not name.startswith(PREFIX)}
    name, pipe = Path(argv[0]).name, asyncio.subprocess.PIPE
    with (to if argv == template else Path(os.devnull)).open("wb") as sound:
        async with new_process_tree(settings.home) as process_tree:
            process = await process_tree.spawn(argv, env, stdin=pipe, stdout=sound, stderr=pipe)
            try:
                _, errors = await asyncio.wait_for(process.communicate(f"{text}\n".encode()), SECONDS)
            except TimeoutError:
                raise Refusal(f"{name} had not finished after {SECONDS} s.") from None
    if process.returncode:
        last_words = errors.decode(errors="replace").strip().rpartition("\n")[2][:200].rstrip(".")
        raise Refusal(f"{name} failed ({last_words or f'status {process.returncode}'}).")


def _named(line: str) -> list[str]:
    try:
        program, *arguments = (str(Path(part).expanduser()) if part[:2] == "~/" else part for part in shlex.split(line))
    except ValueError as error:
        raise Refusal(f"{SETTING} is not a command: {str(error).lower()}.") from None
    if not shutil.which(program):
        raise Refusal(f"{SETTING} names {program}, which is not a program on this machine.")
    return [program, *arguments]
