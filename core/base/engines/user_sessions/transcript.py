"""A conversation that the user has had with Claude Code or Codex, in a form that any engine can be given."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from core.base.system.text import well_formed
from core.base.system.text_length import clip

LONGEST_WORDS = 30_000
LONGEST_CALL = 600
LONGEST_RESULT = 3_000
UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)
"""What a file of another program, or of another version of it, may raise."""


@dataclass(frozen=True)
class UserSession:
    """What the beginning of its file tells."""

    program: str
    id: str
    path: Path
    folder: Path
    first_words: str
    changed: datetime


@dataclass(frozen=True)
class Passage:
    kind: Literal["person", "assistant", "call"]
    text: str
    result: str = ""

    @classmethod
    def of_words(cls, kind: Literal["person", "assistant"], text: str) -> "Passage":
        return cls(kind, well_formed(clip(text.strip(), LONGEST_WORDS)))

    @classmethod
    def of_call(cls, tool: str, arguments: str, result: str) -> "Passage":
        call = f"{tool} {clip(arguments, LONGEST_CALL)}"
        return cls("call", well_formed(call), well_formed(clip(result.strip(), LONGEST_RESULT)))


@dataclass(frozen=True)
class Transcript:
    passages: list[Passage]
    folder: Path
    branch: str
    """The last that its file names. Empty outside git."""


def entries_of(path: Path) -> Iterator[dict[str, Any]]:
    """A line that is still being written, or that a kill has torn, is passed over."""
    with path.open("rb") as file:
        for line in file:
            with suppress(ValueError):
                if isinstance(entry := json.loads(line), dict):
                    yield entry


def text_of(content: Any) -> str:
    """Of a message or a result, which is a text or a list of blocks."""
    if not isinstance(content, list):
        return str(content or "")
    texts = ("[an image]" if "image" in block["type"].lower() else block.get("text", "") for block in content)
    return "\n".join(filter(None, texts))
