"""Git's patch, as files, hunks and numbered lines."""

import re
from dataclasses import dataclass

from markupsafe import Markup

from webview.render.syntax_colours import highlighted

LINES_AT_ONCE, LINES_OF_ONE_FILE = 2000, 20_000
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
    hunks: list[Hunk]

    @property
    def lines(self) -> list[Line]:
        return [line for hunk in self.hunks for line in hunk.lines]

    def count(self, sign: str) -> int:
        return sum(line.sign == sign for line in self.lines)


def read(patch: str) -> list[File]:
    return [_file(text) for text in re.split(r"^(?=diff --git )", patch + "\n", flags=re.MULTILINE) if text.strip()]


def fitting(changed: list[File], only: str) -> set[str]:
    """The files whose lines are drawn. Each of the others is a tap away."""
    room, paths = LINES_OF_ONE_FILE if only else LINES_AT_ONCE, set()
    for file in changed:
        size = sum(1 + len(line.code) // 200 for line in file.lines)
        if only in ("", file.path) and size <= room:
            paths.add(file.path)
            room -= size
    return paths


def in_colour(file: File, hunk: Hunk) -> list[tuple[Line, Markup]]:
    """Each side is highlighted as the text that it is, so that a string or comment over several lines comes out."""
    old, new = (
        iter(highlighted([line.code for line in hunk.lines if line.sign != other], file.path)) for other in "+-"
    )
    drawn = []
    for line in hunk.lines:
        before = next(old) if line.sign != "+" else Markup()
        drawn.append((line, before if line.sign == "-" else next(new)))
    return drawn


def _file(text: str) -> File:
    header, *parts = _HUNK.split(text)
    path = next((found[1] for shape in _NAMES if (found := re.search(shape, header, re.MULTILINE))), header[:200])
    remarks = [
        found.expand(remark) for shape, remark in _REMARKS.items() if (found := re.search(shape, header, re.MULTILINE))
    ]
    return File(path, remarks, [_hunk(*parts[at : at + 4]) for at in range(0, len(parts), 4)])


def _hunk(old_start: str, new_start: str, heading: str, body: str) -> Hunk:
    old, new, lines = int(old_start), int(new_start), []
    for text in body.split("\n"):
        if text[:1] in ("+", "-", " "):
            lines.append(Line(text[0], old if text[0] == "-" else new, text[1:]))
            old, new = old + (text[0] != "+"), new + (text[0] != "-")
    return Hunk(heading, lines)
