"""Turns one piece of speech into words.

Whisper pads everything to 30 seconds, and for a short note nearly all of its time goes on the padding. So a piece is
first read in a window little longer than itself, and again in the whole one only if that reading is doubtful.
"""

import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from faster_whisper import WhisperModel
from faster_whisper.tokenizer import Tokenizer
from faster_whisper.transcribe import get_suppressed_tokens

from core.base.sandbox.command_limits import usable_cores
from core.base.speech.audio import Samples
from core.base.speech.pauses import RATE, halves

WHOLE_WINDOW = 30
SHORTEST_WINDOW = 12
MARGIN = 4
BEAM = 5
DOUBTFUL = -0.7
MOST_HINT_TOKENS = 120
MOST_TOKENS = 224
TOKENS_A_SECOND = 14
SHORTEST_TO_HALVE = 8


@dataclass(frozen=True)
class Reading:
    text: str
    confidence: float
    """The mean log probability of its tokens."""
    no_speech: float
    is_looping: bool
    is_cut: bool
    """Whether it ran out of tokens."""

    @property
    def is_doubtful(self) -> bool:
        return self.is_looping or self.is_cut or self.confidence < DOUBTFUL

    @property
    def is_noise(self) -> bool:
        """By Whisper's own thresholds."""
        return self.no_speech > 0.6 and self.confidence < -1


class Whisper:
    def __init__(self, folder: Path, device: str) -> None:
        precision = "int8" if device == "cpu" else "auto"
        self._whisper = WhisperModel(str(folder), device, compute_type=precision, cpu_threads=_threads())
        self._is_slow = device == "cpu"

    @property
    def languages(self) -> list[str]:
        return list(self._whisper.supported_languages)

    def encode(self, speech: Samples, *, whole: bool = False) -> Any:
        window = (WHOLE_WINDOW if whole else self._window(speech)) * RATE
        return self._whisper.encode(self._whisper.feature_extractor(np.pad(speech, (0, window - len(speech))), 0))

    def odds_of_languages(self, encoded: Any) -> dict[str, float]:
        return {token[2:-2]: odds for token, odds in self._whisper.model.detect_language(encoded)[0]}

    def words_in(self, speech: Samples, encoded: Any, language: str, hint: str) -> str:
        seconds = len(speech) / RATE
        reading = self._read(encoded, language, hint, min(int(seconds * TOKENS_A_SECOND) + 10, MOST_TOKENS))
        if reading.is_doubtful and self._window(speech) < WHOLE_WINDOW:
            again = self._read(self.encode(speech, whole=True), language, hint, MOST_TOKENS)
            reading = max(again, reading, key=lambda each: (not each.is_looping, not each.is_cut, each.confidence))
        if reading.is_cut and seconds > SHORTEST_TO_HALVE:  # some scripts take several tokens for each letter
            return " ".join(self.words_in(half, self.encode(half), language, hint) for half in halves(speech)).strip()
        return "" if reading.is_noise else reading.text

    def _window(self, speech: Samples) -> int:
        wanted = max(len(speech) // RATE + MARGIN, SHORTEST_WINDOW)
        return min(wanted, WHOLE_WINDOW) if self._is_slow else WHOLE_WINDOW

    def _read(self, encoded: Any, language: str, hint: str, most: int) -> Reading:
        tokenizer = Tokenizer(self._whisper.hf_tokenizer, self._whisper.model.is_multilingual, "transcribe", language)
        hinted = tokenizer.encode(f" {hint}")[-MOST_HINT_TOKENS:] if hint else []
        prompt = self._whisper.get_prompt(tokenizer, hinted, without_timestamps=True)
        (result,) = self._whisper.model.generate(
            encoded,
            [prompt],
            beam_size=BEAM,
            max_length=max(2 * most, len(prompt) + most),  # it writes half of this at most
            return_scores=True,
            return_no_speech_prob=True,
            suppress_tokens=[
                each for each in get_suppressed_tokens(tokenizer, [-1]) if tokenizer.decode([each]) != "_"
            ],
        )
        tokens = result.sequences_ids[0]
        text = tokenizer.decode(tokens).strip()
        is_looping = len(text.encode()) > 2.4 * len(zlib.compress(text.encode()))
        confidence = result.scores[0] * len(tokens) / (len(tokens) + 1)
        return Reading(text, confidence, result.no_speech_prob, is_looping, is_cut=len(tokens) >= most - 1)


def _threads() -> int:
    return min(usable_cores(), max(psutil.cpu_count(logical=False) or 1, 2), 8)
