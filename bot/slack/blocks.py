"""Rich text as Slack's blocks. Their text is never parsed, so nothing in it can be a mention."""

import json
import re
from collections.abc import Collection, Iterator, Sequence
from html import escape
from itertools import groupby, pairwise
from typing import Any

from bot.chat.render import message_split
from bot.chat.render.platform import Button
from bot.chat.render.rich_text import BARE_ADDRESS, TRIGGER, RichText, Span, flatten, is_linkable, shorten
from bot.slack.manifest import SLASH_COMMAND
from core.base.system.text import well_formed

Block = dict[str, Any]

# Slack refuses blocks of some 13,000 characters in all, and what counts towards that is not published.
TEXT_LIMIT, SPAN_LIMIT = 3000, 40
_MOST_BYTES = 8000
_BUTTONS_IN_A_BLOCK = 25
_LONGEST_LABEL = 75
_LONGEST_NOTIFICATION = 300
_OF_A_MESSAGE = re.compile(r"https?://([\w-]+\.)*slack\.com/(archives|files)/", re.IGNORECASE)
"""Slack previews its own messages and files whatever it is told."""
_KINDS = {"pre": "rich_text_preformatted", "quote": "rich_text_quote", "": "rich_text_section"}


def split(body: RichText, reserve: int) -> list[RichText]:
    return _within(body, TEXT_LIMIT - reserve)


def of_text(body: RichText, *, with_links: bool = True) -> list[Block]:
    """Without links, each address is shown as code, of which Slack makes no preview."""
    runs = [(kind, list(run)) for kind, run in groupby(_pieces(body), key=lambda piece: _kind(piece[1]))]
    parts = []
    for index, (kind, pieces) in enumerate(runs):
        texts = [text for text, _ in pieces]
        if not kind:  # a block starts and ends its line by itself
            texts[0] = texts[0].removeprefix("\n") if index else texts[0]
            texts[-1] = texts[-1].removesuffix("\n")
        elements = [
            element
            for text, (_, spans) in zip(texts, pieces, strict=True)
            if text
            for element in _elements(well_formed(text), [] if kind == "pre" else spans, with_links)
        ]
        if elements:
            parts.append({"type": _KINDS[kind], "elements": elements})
    return [{"type": "rich_text", "elements": parts}] if parts else []


def of_buttons(buttons: Sequence[Button]) -> list[Block]:
    drawn = [
        {
            "type": "button",
            "action_id": str(index),
            "text": _plain(shorten(button.label.strip() or "…", _LONGEST_LABEL)),
            "value": button.data,
        }
        | ({} if index else {"style": "primary"})
        for index, button in enumerate(buttons)
        if not button.opens_app
    ]
    starts = range(0, len(drawn), _BUTTONS_IN_A_BLOCK)
    return [{"type": "actions", "elements": drawn[start : start + _BUTTONS_IN_A_BLOCK]} for start in starts]


def command_hint(body: RichText, commands: Collection[str], handle: str) -> list[Block]:
    """Slack would take /status or /invite for its own, so a text that names a command says how to send it here."""
    code = [span for span in body.spans if span.style == "pre"]
    for match in TRIGGER.finditer(body.text):
        name = match[0].removeprefix("/")
        if name in commands and not any(span.start <= match.start() < span.end for span in code):
            hint = f"In Slack, /{name} is {SLASH_COMMAND} {name}, or in a thread {handle} /{name}"
            return [{"type": "context", "elements": [_plain(hint)]}]
    return []


def notification(text: str) -> str:
    """What a phone shows of a message. Slack reads this for mentions, so it is escaped."""
    return escape(shorten(text.strip() or "…", _LONGEST_NOTIFICATION), quote=False)


def _within(body: RichText, text_limit: int) -> list[RichText]:
    parts = []
    for part in message_split.split(body, text_limit, SPAN_LIMIT):
        fits = len(json.dumps(of_text(part), ensure_ascii=False).encode()) <= _MOST_BYTES
        parts += [part] if fits or len(part.text) < 100 else _within(part, len(part.text) * 2 // 3)
    return parts


def _plain(text: str) -> Block:
    return {"type": "plain_text", "text": text, "emoji": False}


def _pieces(body: RichText) -> Iterator[tuple[str, list[Span]]]:
    """Each stretch of text over which the styles stay the same."""
    spans = [span for span in flatten(body) if span.style != "link" or is_linkable(span.detail)]
    taken = [span for span in spans if span.style in ("link", "code", "pre")]
    for match in BARE_ADDRESS.finditer(body.text):
        is_free = not any(span.start < match.end() and match.start() < span.end for span in taken)
        if is_free and is_linkable(match[0]) and len(spans) < SPAN_LIMIT:
            spans.append(Span("link", *match.span(), match[0]))
    cuts = sorted({0, len(body.text), *(span.start for span in spans), *(span.end for span in spans)})
    for start, end in pairwise(cuts):
        yield body.text[start:end], [span for span in spans if span.start <= start < span.end]


def _kind(spans: list[Span]) -> str:
    styles = {span.style for span in spans}
    return "pre" if "pre" in styles else "quote" if "quote" in styles else ""


def _elements(text: str, spans: list[Span], with_links: bool) -> list[Block]:
    style = {span.style: True for span in spans if span.style in ("bold", "italic", "strike", "code")}
    element: Block = {"type": "text", "text": text} | ({"style": style} if style else {})
    address = next((span.detail for span in spans if span.style == "link"), "")
    if not address:
        return [element]
    if with_links and not _OF_A_MESSAGE.match(address):
        return [element | {"type": "link", "url": address}]
    inert = {"type": "text", "text": address, "style": {"code": True}}
    return [inert] if text == address else [element, {"type": "text", "text": " "}, inert]
