"""Cutting rich text into messages that fit."""

import re
import unicodedata
from collections import deque
from collections.abc import Iterable
from itertools import chain

from bot.chat.render.rich_text import TRIGGER, RichText, Span, flatten, is_invisible, utf16_length

_WHITESPACE = re.compile(r"\s*")
_LONGEST_TRIGGER = 100


def split(rich: RichText, text_limit: int, span_limit: int) -> list[RichText]:
    """Parts of at most `text_limit` UTF-16 units and `span_limit` spans. A span that is cut goes on in the next."""
    text = rich.text.rstrip()
    waiting = deque(flatten(rich))
    spans: list[Span] = []
    parts = []
    end = 0
    while (start := _skip_whitespace(text, end, text_limit)) < len(text):
        spans = [span for span in (*spans, *_take(waiting, before=start + 1)) if span.end > start]
        end = _room_for_spans(chain(spans, waiting), start, text_limit, span_limit)
        end = _room_for_text(text, start, end, text_limit)
        if end < len(text):
            end = _best_cut(text, start, end)
        spans += _take(waiting, before=end)
        parts.append(_part(text[start:end].rstrip(), start, spans, span_limit))
    return [part for part in parts if not all(map(is_invisible, part.text))]


def _skip_whitespace(text: str, position: int, text_limit: int) -> int:
    """Where the next part starts. Its first line keeps its indentation, which in code has meaning."""
    match = _WHITESPACE.match(text, position)
    first = match.end() if match else position
    line = text.rfind("\n", position, first) + 1
    return line if line >= position and first - line < text_limit // 2 else first


def _take(waiting: deque[Span], before: int) -> list[Span]:
    taken = []
    while waiting and waiting[0].start < before:
        taken.append(waiting.popleft())
    return taken


def _room_for_spans(spans: Iterable[Span], start: int, text_limit: int, span_limit: int) -> int:
    addresses = 0  # Telegram also refuses a message whose links are too long in all
    for count, span in enumerate(spans, 1):
        if span.start >= start + text_limit:
            break
        addresses += len(span.detail.encode(errors="replace")) if span.style == "link" else 0
        if span.start > start and (count > span_limit or addresses > text_limit):
            return span.start
    return start + text_limit


def _room_for_text(text: str, start: int, end: int, text_limit: int) -> int:
    end = min(end, len(text))
    while (excess := utf16_length(text[start:end]) - text_limit) > 0:
        end -= (excess + 1) // 2
    return max(end, start + 1)


def _best_cut(text: str, start: int, end: int) -> int:
    # The second half comes first, so that a short heading is not sent alone ahead of a long paragraph.
    for earliest in (start + (end - start) // 2, start):
        for boundary in ("\n\n", "\n", " ", "\t"):
            if (cut := text.rfind(boundary, earliest + 1, end + len(boundary))) > 0:
                return cut
    cuts = range(end, max(start, end - _LONGEST_TRIGGER), -1)
    return next(chain((cut for cut in cuts if _is_clean_cut(text, start, cut)), [end]))


def _is_clean_cut(text: str, start: int, cut: int) -> bool:
    """Whether a cut inside a word keeps each character whole and makes no command out of half a path."""
    if unicodedata.category(text[cut]) in ("Mn", "Mc", "Me", "Sk", "Cf") or text[cut - 1] == "\u200d":
        return False
    if "\udc00" <= text[cut] <= "\udfff":
        return False
    before = TRIGGER.finditer(text, max(start, cut - _LONGEST_TRIGGER), cut)
    return all(match.end() < cut for match in before) and not TRIGGER.match(text[cut : cut + _LONGEST_TRIGGER])


def _part(text: str, start: int, spans: list[Span], span_limit: int) -> RichText:
    moved = (Span(s.style, max(s.start - start, 0), min(s.end - start, len(text)), s.detail) for s in spans)
    kept = [span for span in moved if span.start < span.end]
    if len(kept) > span_limit:  # more styles on one character than the limit: those that defuse matter most
        kept = sorted(kept, key=lambda span: span.style not in ("code", "pre", "link"))[:span_limit]
    return RichText(text, tuple(kept))
