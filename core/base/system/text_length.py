"""Shortens long text to its head and tail."""

import codecs
import re

_STYLE = re.compile(r"\x1b\[[0-9;:]{0,40}[mK]")
_UNFINISHED_STYLE = re.compile(r"\x1b(?:\[[0-9;:]{0,40})?\Z")


def clip(text: str, limit: int) -> str:
    """At most `limit` characters of `text`, with a note in the middle of how many were left out."""
    return text if len(text) <= limit else _join(text, text, len(text), limit)


def without_styles(text: str) -> str:
    return _STYLE.sub("", text)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' if number != 1 else ''}"


class Ends:
    """`clip` for a text that comes in pieces, in bounded memory."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self._head = self._tail = ""
        self._length = 0

    def add(self, text: str) -> None:
        self._length += len(text)
        self._head += text[: self._limit - len(self._head)]
        self._tail = (self._tail + text)[-self._limit :]

    def text(self) -> str:
        return self._head if self._length <= self._limit else _join(self._head, self._tail, self._length, self._limit)


class Clipper:
    """`clip` for a program's output, in bounded memory. Colours, which a project's settings may force, are left out."""

    def __init__(self, limit: int) -> None:
        self._limit, self._ends = limit, Ends(limit)
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = ""

    def add(self, data: bytes, *, last: bool = False) -> None:
        # Postgres cannot store a NUL in text.
        text = self._held + self._decoder.decode(data, last).replace("\0", "\ufffd")
        end = unfinished.start() if not last and (unfinished := _UNFINISHED_STYLE.search(text)) else len(text)
        self._ends.add(without_styles(text[:end]))
        self._held = text[end:]

    def text(self) -> str:
        self.add(b"", last=True)
        return self._ends.text()

    def take(self) -> str:
        """What has come since the last time, while more may follow."""
        taken, self._ends = self._ends.text(), Ends(self._limit)
        return taken


def _join(head: str, tail: str, length: int, limit: int) -> str:
    kept = limit - len(_note(length))
    if kept < 2:
        return head[: max(limit, 0)]
    return head[: kept // 2] + _note(length - kept) + tail[kept // 2 - kept :]


def _note(count: int) -> str:
    return f"\n[... {count:,} characters left out ...]\n"


def one_line(text: str, limit: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= limit else line[: limit - 1] + "…"
