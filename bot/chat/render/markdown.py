"""A model's Markdown as rich text for a phone."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import zip_longest

from markdown_it.token import Token

from bot.chat.render.markdown_dialect import parser
from bot.chat.render.rich_text import RichText, Span, Style, defuse, flatten, is_invisible, is_linkable

_EMPHASIS: dict[str, Style] = {"strong": "bold", "em": "italic", "s": "strike"}
_LANGUAGE = re.compile(r"[A-Za-z0-9_+#.-]{1,32}")
_WIDEST_PADDING = 32


def from_markdown(text: str) -> RichText:
    """The result is already defused."""
    page = _Page()
    for token in parser().parse(text):
        page.add_block(token)
    rich = RichText("".join(page.pieces), tuple(page.spans))
    return defuse(RichText(rich.text, tuple(flatten(rich))))


class _Line:
    """Running text: what is inside a paragraph, a heading or a table's cell."""

    def __init__(self, can_link: bool = True) -> None:
        self.can_link = can_link
        self.pieces: list[str] = []
        self.spans: list[Span] = []
        self.length = 0

    def write(self, text: str, style: Style | None = None, detail: str = "") -> None:
        if style:
            self.spans.append(Span(style, self.length, self.length + len(text), detail))
        self.pieces.append(text)
        self.length += len(text)

    def add_inline(self, tokens: Sequence[Token]) -> None:
        opened: list[tuple[Token, int, int]] = []
        for token in tokens:
            if token.nesting > 0:
                opened.append((token, self.length, len(self.pieces)))
            elif token.type == "link_close":
                self._close_link(*opened.pop())
            elif token.nesting < 0:
                self.spans.append(Span(_EMPHASIS[token.tag], opened.pop()[1], self.length))
            elif token.type == "image":
                self._add_image(token)
            elif token.type in ("softbreak", "hardbreak"):
                self.write("\n")
            else:
                self.write(token.content, "code" if token.type == "code_inline" else None)

    def _add_image(self, token: Token) -> None:
        self.write("🖼 ")
        start, first_piece, could_link = self.length, len(self.pieces), self.can_link
        self.can_link = False
        self.add_inline(token.children or [])
        self.can_link = could_link
        self._close_link(token, start, first_piece)

    def _close_link(self, token: Token, start: int, first_piece: int) -> None:
        address = str(token.attrs.get("href") or token.attrs.get("src") or "")
        label = "".join(self.pieces[first_piece:])
        holds_link = any(span.style == "link" for span in self._spans_since(start))
        if self.can_link and is_linkable(address) and not holds_link:
            self.write(address if all(map(is_invisible, label)) else "")
            self.spans.append(Span("link", start, self.length, address))
        elif token.markup == "autolink":  # <std::vector> and <ann@example.com> keep their brackets
            self.pieces[first_piece:] = [f"<{label}>"]
            self.length += 2
        elif address not in ("", label):
            self.write(f" ({address})" if label else address)
        if title := token.attrs.get("title"):
            self.write(f" “{title}”")

    def _spans_since(self, start: int) -> list[Span]:
        first = len(self.spans)
        while first and self.spans[first - 1].start >= start:
            first -= 1
        return self.spans[first:]


class _Page(_Line):
    """Blocks, one under another. A gap is written only once something follows it."""

    def __init__(self) -> None:
        super().__init__()
        self.gap = ""
        self.at_line_start = True
        self.list_depth = 0
        self.quote_starts: list[int] = []
        self.heading_start = 0

    def add_block(self, token: Token) -> None:
        match token.type:
            case "inline":
                self._begin(indent=True)
                self.add_inline(token.children or [])
                self._end()
            case "heading_open":
                self.heading_start = self.length + len(self.gap)
            case "heading_close":
                self.spans.append(Span("bold", self.heading_start, self.length))
            case "bullet_list_open" | "ordered_list_open":
                self.list_depth += 1
            case "bullet_list_close" | "ordered_list_close":
                self.list_depth -= 1
                self._end()
            case "list_item_open":
                self._add_marker(token)
            case "blockquote_open" | "blockquote_close":
                self._mark_quote(token)
            case "fence" | "code_block":
                self._add_code(token.content.rstrip("\n"), token.info.strip())
            case "table":
                self._add_code(_lay_out(token.meta["rows"]), "")
            case "hr":
                self._add_line("———")

    def _begin(self, indent: bool = False) -> None:
        self.write(self.gap)
        if indent and self.at_line_start:
            self.write("   " * self.list_depth + "› " * (len(self.quote_starts) - 1))
        self.gap, self.at_line_start = "", False

    def _end(self) -> None:
        if self.length:
            self.gap = "\n" if self.list_depth else "\n\n"
        self.at_line_start = True

    def _add_line(self, text: str) -> None:
        self._begin(indent=True)
        self.write(text)
        self._end()

    def _add_marker(self, item: Token) -> None:
        if not self.at_line_start:
            self._end()
        self._begin()
        # A plus sign stays, since outside a fence it may be a line of a diff.
        marker = item.info + item.markup if item.info or item.markup == "+" else "•"
        self.write("   " * (self.list_depth - 1) + marker + " ")

    def _mark_quote(self, token: Token) -> None:
        if token.nesting > 0:
            self.quote_starts.append(self.length + len(self.gap))
        else:
            self.spans.append(Span("quote", self.quote_starts.pop(), self.length))

    def _add_code(self, code: str, info: str) -> None:
        first_word = info.split(maxsplit=1)[0] if info else ""
        language = first_word if code.strip() and _LANGUAGE.fullmatch(first_word) else ""
        if caption := info.removeprefix(language).strip():
            self._add_line(caption)
        if code.strip():
            if not self.at_line_start:
                self._end()
            self._begin()
            self.write(code, "pre", language)
            self._end()


def _lay_out(rows: list[list[str]]) -> str:
    table = [[_cell_text(cell) for cell in row] for row in rows]
    widths: list[int] = []
    for row in table:
        widths[: len(row)] = map(max, zip_longest(widths[: len(row)], map(_width, row), fillvalue=0))
    widths = [min(width, _WIDEST_PADDING) for width in widths]
    lines = [
        " | ".join(cell + " " * (width - _width(cell)) for cell, width in zip(row, widths, strict=False)).rstrip()
        for row in table
    ]
    return "\n".join([lines[0], "-+-".join("-" * width for width in widths), *lines[1:]])


def _cell_text(source: str) -> str:
    cell = _Line(can_link=False)  # nothing can be tapped inside a code block
    cell.add_inline(parser().parseInline(source)[0].children or [])
    return "".join(cell.pieces)


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 1 + (unicodedata.east_asian_width(c) in "WF") for c in text)
