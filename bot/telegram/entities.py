"""Rich text as Telegram's text and entities."""

from itertools import groupby, pairwise
from typing import Any

from bot.chat.render.rich_text import RichText, Span, flatten, is_linkable, utf16_length
from core.base.system.text import well_formed

ENTITY_LIMIT = 100
_TYPES = {"strike": "strikethrough", "link": "text_link", "quote": "blockquote"}

Layers = tuple[Span | None, ...]


def to_entities(rich: RichText) -> list[dict[str, Any]]:
    """Entities that nest as Telegram demands: each layer is cut at the edges of the layers outside it."""
    spans = [span for span in flatten(rich) if span.style != "link" or is_linkable(span.detail)]
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    stretches = [(start, end, _layers(spans, start)) for start, end in pairwise(edges)]
    runs = [run for depth in range(5) for run in _runs(stretches, depth)]
    # Outer layers come first, so what is dropped past the limit is only emphasis.
    kept = sorted(runs[:ENTITY_LIMIT], key=lambda run: (run.start, -run.end))
    return [_entity(rich.text, run) for run in kept]


def _layers(spans: list[Span], position: int) -> Layers:
    """The styles at `position`, outermost first. Code and links exclude each other, and code takes no emphasis."""
    here = {span.style: span for span in spans if span.start <= position < span.end}
    solid = here.get("pre") or here.get("link") or here.get("code")
    if solid and solid.style != "link":
        return here.get("quote"), solid, None, None, None
    return here.get("quote"), solid, here.get("bold"), here.get("italic"), here.get("strike")


def _runs(stretches: list[tuple[int, int, Layers]], depth: int) -> list[Span]:
    runs = []
    for layers, group in groupby(stretches, key=lambda stretch: stretch[2][: depth + 1]):
        if span := layers[depth]:
            run = list(group)
            runs.append(Span(span.style, run[0][0], run[-1][1], span.detail))
    return runs


def _entity(text: str, span: Span) -> dict[str, Any]:
    entity = {
        "type": _TYPES.get(span.style, span.style),
        "offset": utf16_length(text[: span.start]),
        "length": utf16_length(text[span.start : span.end]),
    }
    if span.style == "link":
        entity["url"] = span.detail
    elif span.style == "pre" and span.detail:
        entity["language"] = well_formed(span.detail)
    return entity
