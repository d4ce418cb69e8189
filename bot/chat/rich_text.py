"""Text with styles kept beside it, so that nothing in it ever needs escaping."""

from dataclasses import dataclass
from typing import Literal

Style = Literal["bold", "italic", "strike", "code", "pre", "link", "quote"]


@dataclass(frozen=True)
class Span:
    """A style over `text[start:end]`, counted in Python characters."""

    style: Style
    start: int
    end: int
    detail: str = ""
    """A link's address, or a code block's language."""


@dataclass(frozen=True)
class RichText:
    text: str = ""
    spans: tuple[Span, ...] = ()
