"""Rich text as Discord's Markdown, in which every character shows as it was written.

Discord finds the end of `**` without regard to code or addresses inside it. So styles are never nested around those:
the text is cut into runs of one look, and each is marked up by itself.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby, pairwise
from urllib.parse import quote

from bot.chat.render import message_split
from bot.chat.render.rich_text import RichText, Span, flatten, is_linkable, utf16_length
from core.base.system.text import well_formed

TEXT_LIMIT = 2000
_LONGEST_LINK = 500
_APART = "\u200b"  # code has no escapes, so backticks that would end it are held apart by this

_MARKUP = re.compile(
    r"[\\*_~`|\[<]"
    r"|@(?=everyone|here)"
    r"|:(?=//|[\w+-]+:)"  # an address that was not recognised, or an :emoji:
)
_LINE_MARKUP = re.compile(r"^(\s*)(?:(?=[#>+-])|([0-9]+)(?=[.)](?:\s|$)))")
_ADDRESS = re.compile(r"""(https?://[^\s<>"]*[^\s<>"'.,;:!?)\]])""")
_LANGUAGE = re.compile(r"[A-Za-z0-9_+#.-]{1,32}")
# Discord does not mask a link whose label has an emoji or looks like an address, and may show its escapes.
_SIMPLE_LABEL = re.compile(r"(?:[^\W_]|[ ,'#-])+")
_CODE_OR_ESCAPE = re.compile(r"\\([^0-9A-Za-z\s])|```.+?```|``.+?``|`.+?`", re.DOTALL)
_EMPHASIS = {"strike": "~~", "bold": "**", "italic": "*"}

Look = tuple[Span | None, tuple[str, ...]]
"""The code or link that a run is part of, and its emphasis."""


def render(rich: RichText) -> str:
    text = well_formed(rich.text).rstrip()
    spans = [span for span in flatten(rich) if span.style != "link" or is_linkable(span.detail)]
    blocks = []
    for start, end, is_quoted in _blocks(text, spans):
        block = _join([_run(text[a:b], look) for a, b, look in _runs(spans, start, end)])
        blocks.append("> " + block.replace("\n", "\n> ") if is_quoted else block)
    return "\n".join(blocks)


def split(rich: RichText, reserve: int = 0) -> list[RichText]:
    """Parts that fit once they are rendered."""
    rich = _spell_out_long_links(rich)
    room = limit = max(1, TEXT_LIMIT - (2 * reserve + 32 if reserve else 0))
    while True:
        parts = message_split.split(rich, limit, TEXT_LIMIT)
        longest = max((utf16_length(render(part)) for part in parts), default=0)
        if longest <= room or limit == 1:
            return parts
        limit = max(1, limit * room // longest - limit // 100)


def unescape(content: str) -> str:
    return _CODE_OR_ESCAPE.sub(lambda match: match[1] or match[0], content).replace(_APART, "")


def _blocks(text: str, spans: list[Span]) -> Iterator[tuple[int, int, bool]]:
    """Stretches of whole lines, since only those can be quoted."""
    quotes = [span for span in spans if span.style == "quote"]
    lines = re.finditer(r"^.*$", text, re.MULTILINE)
    for is_quoted, group in groupby(lines, lambda line: any(q.start <= line.start() < q.end for q in quotes)):
        block = list(group)
        start, end = block[0].start(), block[-1].end()
        yield start, end, is_quoted and bool(text[start:end].strip())


def _runs(spans: list[Span], start: int, end: int) -> Iterator[tuple[int, int, Look]]:
    edges = sorted({start, end} | {edge for span in spans for edge in (span.start, span.end) if start < edge < end})
    for look, group in groupby(pairwise(edges), lambda stretch: _look(spans, stretch[0])):
        run = list(group)
        yield run[0][0], run[-1][1], look


def _look(spans: list[Span], position: int) -> Look:
    here: dict[str, Span] = {span.style: span for span in spans if span.start <= position < span.end}
    solid = here.get("pre") or here.get("link") or here.get("code")
    return solid, () if solid else tuple(mark for style, mark in _EMPHASIS.items() if style in here)


def _run(text: str, look: Look) -> str:
    solid, marks = look
    if solid is None or not text.strip():
        return _prose(text, marks)
    if solid.style == "link":
        return _link(text, solid.detail)
    if solid.style == "code":
        return "\n".join(map(_code, text.split("\n")))
    language = solid.detail if _LANGUAGE.fullmatch(solid.detail) else ""
    return f"```{language}\n{re.sub('`{3,}', lambda ticks: _APART.join(ticks[0]), text)}\n```"


def _join(pieces: list[str]) -> str:
    """Two marks that touched would read as a third."""
    joined = ""
    for piece in filter(None, pieces):
        joined += _APART + piece if piece[0] in "*~`" and joined.endswith(piece[0]) else piece
    return joined


def _prose(text: str, marks: tuple[str, ...] = ()) -> str:
    # Without the angle brackets, an address would swallow the escapes and marks that follow it.
    return "\n".join(
        "".join(f"<{bit}>" if index % 2 else _emphasised(bit, marks) for index, bit in enumerate(_ADDRESS.split(line)))
        for line in text.split("\n")
    )


def _emphasised(text: str, marks: tuple[str, ...]) -> str:
    if not (words := text.strip()):
        return text
    before, _, after = text.partition(words)
    opening = "".join(marks)
    escaped = _LINE_MARKUP.sub(r"\1\2\\", _MARKUP.sub(r"\\\g<0>", words))
    if "~~" in marks and words.endswith("~"):  # the search for the closing ~~ ignores escapes
        escaped += _APART
    return f"{before}{opening}{escaped}{opening[::-1]}{after}"


def _code(text: str) -> str:
    if "`" not in text:
        return f"`{text}`" if text.strip() else text
    inside = re.sub("`(?=`)", "`" + _APART, text)
    return (
        f"``{' ' if text.lstrip(' ').startswith('`') else ''}{inside}{' ' if text.rstrip(' ').endswith('`') else ''}``"
    )


def _link(label: str, address: str) -> str:
    if label == address:
        return _prose(label)
    if _SIMPLE_LABEL.fullmatch(label) and label[0].isalpha():
        return f"[{label}](<{_target(address)}>)"
    return f"{_prose(label)} (<{_target(address)}>)"


def _target(address: str) -> str:
    return re.sub(r"[<>()\\]", lambda match: quote(match[0]), address)


def _spell_out_long_links(rich: RichText) -> RichText:
    """As text, an address that might not fit in a message can be cut."""
    text, spans = rich.text, flatten(rich)
    too_long = [s for s in spans if s.style == "link" and utf16_length(_target(s.detail)) > _LONGEST_LINK]
    spans = [span for span in spans if span not in too_long]
    for link in reversed(too_long):
        added = "" if text[link.start : link.end] == link.detail else f" ({link.detail})"
        text = text[: link.end] + added + text[link.end :]
        spans = [
            replace(
                s,
                start=s.start + (len(added) if s.start >= link.end else 0),
                end=s.end + (len(added) if s.end > link.end else 0),
            )
            for s in spans
        ]
    return RichText(text, tuple(spans))
