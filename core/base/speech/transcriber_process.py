"""The transcriber's own process. `transcriber.py` is the other side."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np
from faster_whisper.utils import _MODELS as SHORT_NAMES

from core.base.speech import audio, languages
from core.base.speech.limits import MODEL_SETTING
from core.base.speech.pauses import RATE, pieces_of_speech
from core.base.speech.whisper import Whisper
from core.base.system.helper_process import Report, serve
from core.base.system.model_files import model_folder
from core.base.system.refusal import Refusal

NEEDED = ("model.bin", "config.json", "vocabulary.*")
OPTIONAL = ("tokenizer.json", "preprocessor_config.json")


def answer(request: dict[str, Any], report: Report) -> object:
    jobs: dict[str, Callable[..., object]] = {
        "ready": lambda: None,
        "find": lambda model: _find(model, report),
        "load": _load,
        "try": _try,
        "probe": lambda path: audio.is_sound_alone(Path(path)),
        "count": lambda file: len(_pieces(*file)),
        "read": _read,
    }
    return jobs[request.pop("job")](**request)


def _find(model: str, report: Report) -> tuple[str, int]:
    """The model's folder, and the number of GPUs."""
    name = SHORT_NAMES.get(model, model)
    folder = model_folder(name, MODEL_SETTING, NEEDED, OPTIONAL, lambda done, total: report((done, total)))
    return str(folder.absolute()), ctranslate2.get_cuda_device_count()


def _load(folder: str, device: str) -> None:
    _whisper(folder, device)


def _try(folder: str, device: str) -> None:
    """A GPU's libraries are loaded only when they are first used, and a missing one can end the process."""
    whisper, hum = _whisper(folder, device), np.sin(np.arange(RATE, dtype=np.float32) / 10)
    whisper.words_in(hum, whisper.encode(hum), "en", "")


def _read(
    folder: str, device: str, file: list[Any], index: int, language: str, usual: str, names: str, phrases: str
) -> tuple[str, str, bool]:
    """The words of one piece, their language, and whether that is sure."""
    whisper, speech = _whisper(folder, device), _pieces(*file)[index]
    encoded, is_sure = whisper.encode(speech), False
    if len(whisper.languages) == 1 or (language and language not in whisper.languages):
        language = "en"
    elif not language:
        language, is_sure = languages.choose(whisper.odds_of_languages(encoded), usual, len(speech) / RATE)
    hint = f"{names} {phrases}".strip() if language == "en" else names
    return whisper.words_in(speech, encoded, language, hint), language, is_sure


@lru_cache(maxsize=3)
def _pieces(path: str, stamp: int) -> list[audio.Samples]:
    return pieces_of_speech(audio.read(Path(path), RATE))


@lru_cache(maxsize=1)
def _whisper(folder: str, device: str) -> Whisper:
    try:
        return Whisper(Path(folder), device)
    except Exception as error:  # the tokenizer's library raises nothing narrower
        raise Refusal(
            f"The speech model in {folder} cannot be loaded ({str(error)[:200]}): "
            f"set {MODEL_SETTING} to a Whisper model in CTranslate2's format."
        ) from None


if __name__ == "__main__":
    serve(answer)
