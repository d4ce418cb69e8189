"""Text to speech: online through edge-tts, or on this machine."""

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from core.base.speech import on_device
from core.base.system import optional_packages
from core.base.system.helper_process import Worker
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

IDLE_SECONDS = 60
PATIENCE = 90
ONLINE_VOICES = {
    "emma": "en-US-EmmaMultilingualNeural",
    "ava": "en-US-AvaMultilingualNeural",
    "andrew": "en-US-AndrewMultilingualNeural",
    "brian": "en-US-BrianMultilingualNeural",
    "sonia": "en-GB-SoniaNeural",
    "ryan": "en-GB-RyanNeural",
}
"""Some by their short names. The first is the default."""

# A name goes into SSML unescaped, or into a program's arguments.
_ONLINE_NAME = re.compile(r"[a-z]{2,3}-[A-Z]{2}(?:-[a-z]{2,20})?-[A-Za-z]{2,40}Neural")
_DEVICE_NAME = re.compile(r"\w[\w+() -]{0,59}")


@dataclass(frozen=True)
class Voice:
    is_online: bool
    name: str = ""
    """Empty for the default."""
    language: str = ""


def valid_name(name: str, *, is_online: bool) -> str:
    full = ONLINE_VOICES.get(name.lower(), name) if is_online else name
    if (_ONLINE_NAME if is_online else _DEVICE_NAME).fullmatch(full):
        return full
    known = f"{', '.join(ONLINE_VOICES)}, or a full name such as de-DE-KatjaNeural"
    raise Refusal(
        f"There is no voice called {name[:60]}: give {known if is_online else 'a name of letters and digits'}."
    )


class Speaker:
    """Starts nothing until it is used."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._worker = Worker("core.base.speech.speaker_process", "The voice", idle_seconds=IDLE_SECONDS)

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._worker.close()

    async def speak(self, text: str, voice: Voice, to: Path) -> float:
        """Writes Ogg Opus, and returns its seconds."""
        optional_packages.require("Spoken replies")
        source, online = to.with_suffix(".source.wav"), None
        name = valid_name(voice.name, is_online=voice.is_online) if voice.name else ""
        try:
            if voice.is_online:
                online = {"url": self._settings.speech_url, "text": text, "voice": name or ONLINE_VOICES["emma"]}
            else:
                await on_device.record(self._settings, text, name, voice.language, source)
            request = {"source": str(source), "target": str(to), "online": online}
            return float(await self._worker.ask(request, patience=PATIENCE))
        finally:
            source.unlink(missing_ok=True)
