"""Speech to text, on this machine."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from core.base.system import optional_packages
from core.base.system.helper_process import Worker
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

log = logging.getLogger(__name__)

MODULE, TITLE = "core.base.speech.transcriber_process", "The transcriber"
PATIENCE = 600
FILE_PATIENCE = 120
"""For decoding, which takes seconds. Every other note waits for a file on which it hangs."""
TRIAL_SECONDS = 120
UNSPACED = ("zh", "yue", "ja", "th", "lo", "km", "my")

Progress = Callable[[int, int], Awaitable[None]]
"""Gets the bytes of the model that have come, and the bytes in all."""


@dataclass(frozen=True)
class Hints:
    """Text that the speech is taken to follow, so that its words are expected."""

    names: str = ""
    phrases: str = ""
    """Used for English only."""
    language: str = ""
    """If set, no other is considered."""
    usual_language: str = ""


@dataclass(frozen=True)
class Transcript:
    text: str
    """Empty for silence and noise."""
    language: str = ""
    is_language_sure: bool = False
    seconds_taken: float = 0
    """Without the time for fetching and loading the model."""


def heard_nothing(kind: str = "recording") -> str:
    return f"I heard nothing in the {kind}."


def download_in_words(done: int, total: int) -> str:
    return f"Downloading the speech model, once: {done // 10**6} of {total // 10**6} MB."


class Transcriber:
    """Starts nothing until it is used. Long recordings go piece by piece, so several take turns."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.worker = Worker(MODULE, TITLE, idle_seconds=settings.whisper_idle_seconds)
        self._preparing = asyncio.Lock()
        self._folder = self.device = ""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.worker.close()

    async def transcribe(self, path: Path, hints: Hints, on_progress: Progress | None = None) -> Transcript:
        """A refusal that is about the file calls it "it"."""
        file = (str(path.absolute()), time.monotonic_ns())
        await self._ask("ready")  # so that the start of the process is not timed
        began = time.monotonic()
        if not (count := await self._examine("count", file=file)):
            return Transcript("", seconds_taken=time.monotonic() - began)
        paused = time.monotonic()
        await self._prepare(on_progress)
        began += time.monotonic() - paused
        texts, language, is_sure = [], hints.language, False
        expected = {"usual": hints.usual_language, "names": hints.names, "phrases": hints.phrases}
        for index in range(count):
            text, language, is_shown = await self._on_model(
                "read", file=file, index=index, language=language, **expected
            )
            texts.append(text)
            is_sure |= is_shown
        whole = ("" if language in UNSPACED else " ").join(filter(None, texts))
        return Transcript(whole, language if whole else "", is_sure, time.monotonic() - began)

    async def is_recording(self, path: Path) -> bool:
        """Whether the file holds sound and no film."""
        await self._ask("ready")
        return bool(await self._examine("probe", path=str(path.absolute())))

    async def _prepare(self, on_progress: Progress | None) -> None:
        async def report(news: list[int]) -> None:
            if on_progress:
                await on_progress(*news)

        async with self._preparing:
            if not (self._folder and Path(self._folder).is_dir()):
                request = {"job": "find", "model": self._settings.whisper_model}
                folder, gpus = await self.worker.ask(request, on_report=report, patience=PATIENCE)
                wanted = self._settings.whisper_device
                may_try = wanted == "cuda" or (wanted == "auto" and gpus)
                self._folder, self.device = folder, "cuda" if may_try and await works_on("cuda", folder) else "cpu"
        await self._on_model("load")

    async def _on_model(self, job: str, **arguments: object) -> Any:
        device = self.device
        try:
            return await self._ask(job, folder=self._folder, device=device, **arguments)
        except (Refusal, RuntimeError) as error:  # another program may have taken the GPU's memory since the trial
            if device == "cpu":
                raise
            _give_up_gpu(error)
            self.device = "cpu"
            return await self._on_model(job, **arguments)

    async def _examine(self, job: str, **arguments: object) -> Any:
        return await self.worker.ask({"job": job, **arguments}, patience=FILE_PATIENCE)

    async def _ask(self, job: str, **arguments: object) -> Any:
        optional_packages.require("Voice notes")
        return await self.worker.ask({"job": job, **arguments}, patience=PATIENCE)


async def works_on(device: str, folder: str) -> bool:
    """A trial transcription, in a process that may crash."""
    try:
        async with Worker(MODULE, TITLE, idle_seconds=0) as trial:
            await trial.ask({"job": "try", "folder": folder, "device": device}, patience=TRIAL_SECONDS)
    except (Refusal, RuntimeError) as error:
        _give_up_gpu(error)
        return False
    return True


def _give_up_gpu(error: Exception) -> None:
    log.info("The GPU failed.", exc_info=error)
    log.warning("Whisper does not work on the GPU, so it runs on the processor.")
