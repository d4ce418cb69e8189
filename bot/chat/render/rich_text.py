"""Text with styles kept beside it, so that nothing in it ever needs escaping."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Literal

from core.base.system.text import well_formed

Style = Literal["bold", "italic", "strike", "code", "pre", "link", "quote"]

# Telegram deletes these before it looks for commands, so they cannot be allowed to hide one.
_DELETED = "\r\u2028-\u202e\u030a\u0333\u033f"
_LETTER = f"(?:[{_DELETED}]*+[A-Za-z0-9_])"
TRIGGER = re.compile(
    rf"(?<![\w/<>])/{_LETTER}{{1,64}}(?:@{_LETTER}{{3,32}})?(?![\w/<>])|(?<!\w)@{_LETTER}{{2,32}}(?!\w)"
)
"""What Telegram turns into a command or a mention by itself: TDLib's match_bot_commands and match_mentions."""

BARE_ADDRESS = re.compile(r"""https?://[^\s<>"]*[^\s<>"'.,;:!?)\]]""")
_WEB_ADDRESS = re.compile(
    r"(?ai:https?://(?:(?:[a-z0-9-]{1,63}\.)+[a-z][a-z0-9-]{1,62}|\d{1,3}(?:\.\d{1,3}){3})(?::(?P<port>\d{1,5}))?)"
    r"(?:[/?#]\S*)?"
)
# Letters, marks and symbols by category, which are drawn as nothing all the same.
_UNDRAWN = re.compile(
    f"[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\U000e0000-\U000e0fff{_DELETED}]"
)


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


def plain(text: str) -> RichText:
    return RichText(text)


def styled(text: str, style: Style, detail: str = "") -> RichText:
    if style == "link" and not is_linkable(detail):
        return plain(text if detail in ("", text) else f"{text} ({detail})")
    return RichText(text, (Span(style, 0, len(text), detail),) if text else ())


def join(pieces: Iterable[RichText], separator: str = "") -> RichText:
    texts: list[str] = []
    spans: list[Span] = []
    offset = 0
    for piece in pieces:
        texts.append(piece.text)
        spans += (replace(span, start=span.start + offset, end=span.end + offset) for span in piece.spans)
        offset += len(piece.text) + len(separator)
    return RichText(separator.join(texts), tuple(spans))


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def shorten(text: str, limit: int) -> str:
    """At most `limit` UTF-16 units."""
    units = well_formed(text).encode("utf-16-le")
    return well_formed(text) if len(units) <= limit * 2 else units[: limit * 2 - 2].decode("utf-16-le", "ignore") + "…"


def is_linkable(address: str) -> bool:
    """Whether a platform takes `address` behind a link. Only the web's: a tg:// link can be a mention."""
    match = _WEB_ADDRESS.fullmatch(address) if len(address) <= 2000 and address.isprintable() else None
    return match is not None and 0 < int(match["port"] or 80) < 65536


def flatten(rich: RichText) -> list[Span]:
    """The spans in reading order, inside the text, and with no two of one style overlapping."""
    spans: list[Span] = []
    reached: dict[Style, int] = {}
    for span in sorted(rich.spans, key=_reading_order):
        start, end = max(span.start, reached.get(span.style, 0)), min(span.end, len(rich.text))
        if start < end:
            spans.append(Span(span.style, start, end, span.detail))
            reached[span.style] = end
    return sorted(spans, key=_reading_order)


def defuse(rich: RichText) -> RichText:
    """Make each `/command` and `@name` inert. Telegram leaves alone what is already code or a link."""
    if not TRIGGER.search(rich.text):
        return rich
    inert = bytearray(len(rich.text))
    for span in flatten(rich):
        if span.style in ("code", "pre") or (span.style == "link" and is_linkable(span.detail)):
            inert[span.start : span.end] = b"\1" * (span.end - span.start)
    return RichText(rich.text, tuple(sorted((*rich.spans, *_shields(rich.text, inert)), key=_reading_order)))


def show_invisible(text: str) -> str:
    """Spell out what a reader could not see, or could take for a space."""
    return "".join(map(_spelled_out, text))


def is_invisible(character: str) -> bool:
    category = unicodedata.category(character)
    return category in ("Cc", "Cf", "Zs", "Zl", "Zp") or _UNDRAWN.match(character) is not None


def _spelled_out(character: str) -> str:
    unseen = is_invisible(character) or "\ud800" <= character <= "\udfff"
    return f"⟨U+{ord(character):04X}⟩" if unseen and character not in " \n\t" else character


def _shields(text: str, inert: bytearray) -> Iterator[Span]:
    # Code in the middle of https://example.com/@ann would break the address, so that becomes a link.
    for match in BARE_ADDRESS.finditer(text):
        if TRIGGER.search(match[0]) and is_linkable(match[0]) and inert.find(1, *match.span()) < 0:
            inert[match.start() : match.end()] = b"\1" * len(match[0])
            yield Span("link", *match.span(), match[0])
    for match in TRIGGER.finditer(text):
        for bare in re.finditer(b"\0+", inert[match.start() : match.end()]):
            yield Span("code", match.start() + bare.start(), match.start() + bare.end())


def _reading_order(span: Span) -> tuple[int, int]:
    return span.start, -span.end
