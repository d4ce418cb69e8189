"""A file's diff as pages for a phone. Chat apps colour a row by its first character, and wrap without repeating it."""

import re
from collections.abc import Iterator, Sequence

from bot.chat.render.rich_text import show_invisible
from core.base.system.patch_files import Hunk
from core.base.system.text_length import counted

COLUMNS = 34
ROWS = 28
LONGEST_LINE = 600
DEEPEST_CONTINUATION = 8
CONTINUED = "↳"
_WORDS = re.compile(r" *[^ ]+")
_PARTS_OF_A_WORD = re.compile(r"(?<=[(\[{,;=/_-])(?=[^=>/_-])|(?<=[\w)\]])(?=\.\w)")


def pages(hunks: Sequence[Hunk]) -> list[str]:
    """No page ends within a line or with a hunk's heading, and none is begun for the context after a change."""
    filled: list[list[str]] = []
    for hunk in hunks:
        last_change = max((index for index, line in enumerate(hunk.lines) if line.sign != " "), default=len(hunk.lines))
        for index, rows in enumerate(_lines(hunk)):
            if not filled or len(filled[-1]) + len(rows) > ROWS:
                if index > last_change:
                    break
                filled.append([])
            filled[-1] += rows
    return ["\n".join(rows) for rows in filled]


def _lines(hunk: Hunk) -> Iterator[list[str]]:
    heading = [f"@@ line {line.number} @@" for line in hunk.lines[:1]]
    for line, code in zip(hunk.lines, _outdented(_visible([line.code for line in hunk.lines])), strict=True):
        yield heading + [line.sign + row for row in _wrapped(code)]
        heading = []


def _visible(codes: list[str]) -> list[str]:
    """A carriage return shows only where some lines lack it, since that may be the very change."""
    ending = "" if all(code.endswith("\r") for code in codes) else "␍"
    ended = [code[:-1] + ending if code.endswith("\r") else code for code in codes]
    return [_cut(show_invisible(code[: LONGEST_LINE + 1]), len(code)) for code in ended]


def _cut(code: str, length: int) -> str:
    if len(code) <= LONGEST_LINE:
        return code.replace("\t", "  ")
    return code[:LONGEST_LINE].replace("\t", " ") + f"… (cut: it has {counted(length, 'character')})"


def _outdented(codes: list[str]) -> list[str]:
    """Without the indentation that all share, and with steps of four made two."""
    depths = [_depth(code) for code in codes if code.strip()]
    shared = min(depths, default=0)
    scale = 2 if all((depth - shared) % 4 == 0 for depth in depths) else 1
    return [" " * ((_depth(code) - shared) // scale) + code.lstrip(" ") for code in codes]


def _wrapped(code: str) -> list[str]:
    room, depth = COLUMNS - 1, _depth(code)
    if len(code) <= room:
        return [code]
    first = " " * min(depth, room // 2)
    later = " " * min(depth, DEEPEST_CONTINUATION) + CONTINUED
    rows = [first]
    for piece in _pieces(code.strip(" "), room - len(later)):
        if len(rows[-1]) + len(piece) <= room:
            rows[-1] += piece
        elif rows == [first]:
            rows = [piece.rjust(room)]
        else:
            rows.append(later + piece.lstrip(" "))
    return rows


def _pieces(code: str, room: int) -> Iterator[str]:
    """What stays on one row: a word with the spaces before it, or else its parts between punctuation."""
    for word in _WORDS.findall(code):
        for part in [word] if len(word.lstrip(" ")) <= room else _PARTS_OF_A_WORD.split(word):
            start = _depth(part) + room
            yield part[:start]
            yield from (part[at : at + room] for at in range(start, len(part), room))


def _depth(code: str) -> int:
    return len(code) - len(code.lstrip(" "))
