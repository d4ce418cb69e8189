"""Git's patch, as files, hunks and numbered lines."""

import asyncio
import re
from contextlib import aclosing
from dataclasses import dataclass, field

from core.base.system.patch_pieces import Pieces

LINES_AT_ONCE, LINES_OF_ONE_FILE = 2000, 20_000
FILES_AT_ONCE, CHARACTERS_IN_A_LINE = 300, 200
_NEXT_FILE = "\ndiff --git "
_HUNK = re.compile(r"^@@ -(\d+)(?:,\d+)? \+(\d+)(?:,\d+)? @@ ?(.*)\n", re.MULTILINE)
_NAMES = (r'^rename to "?(.+?)"?$', r'^diff --git "?a/(.+?)"? "?b/\1"?$')
_REMARKS = {
    r"^new file mode": "new",
    r"^deleted file mode": "deleted",
    r"^rename from (.+)": r"was \1",
    r"^new mode (\d+)": r"mode \1",
    r"^Binary files": "binary",
}


@dataclass(frozen=True)
class Line:
    sign: str
    number: int
    """In the file as it becomes; of a removed line, as it was."""
    code: str

    @property
    def depth(self) -> int:
        """How far it is indented, in steps of four, up to three."""
        start = self.code[:12].expandtabs(4)[:12]
        return (len(start) - len(start.lstrip())) // 4


@dataclass(frozen=True)
class Hunk:
    heading: str
    lines: list[Line]


@dataclass(frozen=True)
class File:
    path: str
    remarks: list[str]
    added: int
    removed: int
    length: int
    """In lines, with those around the changes."""
    hunks: list[Hunk] | None
    """None if it is not drawn. It is then a tap away."""


@dataclass(frozen=True)
class Shown:
    files: list[File]
    total: int
    only: str
    skip: int


async def shown(pieces: Pieces, only: str = "", skip: int = 0) -> Shown:
    reader = Reader(only, skip)
    async with aclosing(pieces):
        async for piece in pieces:
            await asyncio.to_thread(reader.add, piece)
    return await asyncio.to_thread(reader.end)


class Reader:
    """Keeps only what one page draws of a patch: the files after the first `skip`, or the `only` one."""

    def __init__(self, only: str = "", skip: int = 0) -> None:
        self._only, self._skip = only, skip
        self._room = LINES_OF_ONE_FILE if only else LINES_AT_ONCE
        self._files: list[File] = []
        self._total, self._held = 0, "\n"
        self._open: _OpenFile | None = None

    def add(self, piece: str) -> None:
        """A line that has only just begun waits for the next piece, which tells what it is."""
        text = self._held + piece
        cut = text.rfind("\n", -len(_NEXT_FILE))
        text, self._held = (text[:cut], text[cut:]) if cut >= 0 else (text, "")
        self._take(text)

    def end(self) -> Shown:
        self._take(self._held)
        self._close()
        return Shown(self._files, self._total, self._only, self._skip)

    def _take(self, text: str) -> None:
        for index, part in enumerate(text.split(_NEXT_FILE)):
            if index:
                self._close()
                if self._only or self._skip <= self._total < self._skip + FILES_AT_ONCE:
                    self._open = _OpenFile()
                self._total += 1
            if self._open:
                self._open.add(part, self._room)

    def _close(self) -> None:
        ended, self._open = self._open, None
        path = _path_in(ended.header) if ended else ""
        if ended is None or self._only not in ("", path):
            return
        hunks = None if ended.body is None else _hunks("".join(ended.body) + "\n")
        self._files.append(File(path, _remarks_in(ended.header), ended.added, ended.removed, ended.length, hunks))
        if hunks:
            self._room -= ended.size


@dataclass
class _OpenFile:
    header: str = _NEXT_FILE.lstrip()
    body: list[str] | None = field(default_factory=list)
    added: int = 0
    removed: int = 0
    length: int = 0
    characters: int = 0

    @property
    def size(self) -> int:
        return max(self.length, self.characters // CHARACTERS_IN_A_LINE)

    def add(self, text: str, room: int) -> None:
        if not self.characters:
            header, first_hunk, rest = text.partition("\n@@ ")
            self.header, text = self.header + header, first_hunk + rest
        added, removed = text.count("\n+"), text.count("\n-")
        self.added, self.removed = self.added + added, self.removed + removed
        self.length += added + removed + text.count("\n ")
        self.characters += len(text)
        if self.body is not None and self.size <= room:
            self.body.append(text)
        else:
            self.body = None


def _path_in(header: str) -> str:
    return next((found[1] for shape in _NAMES if (found := re.search(shape, header, re.MULTILINE))), header[:200])


def _remarks_in(header: str) -> list[str]:
    return [
        found.expand(remark) for shape, remark in _REMARKS.items() if (found := re.search(shape, header, re.MULTILINE))
    ]


def _hunks(body: str) -> list[Hunk]:
    _, *parts = _HUNK.split(body)
    return [_hunk(*parts[at : at + 4]) for at in range(0, len(parts), 4)]


def _hunk(old_start: str, new_start: str, heading: str, body: str) -> Hunk:
    old, new, lines = int(old_start), int(new_start), []
    for text in body.split("\n"):
        if text[:1] in ("+", "-", " "):
            lines.append(Line(text[0], old if text[0] == "-" else new, text[1:]))
            old, new = old + (text[0] != "+"), new + (text[0] != "-")
    return Hunk(heading, lines)
