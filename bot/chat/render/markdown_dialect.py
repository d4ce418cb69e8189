"""CommonMark with tables and strikethrough, changed wherever it would swallow a programmer's characters."""

import re
from functools import cache

from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock, paragraph, table
from markdown_it.rules_inline import StateInline

_DEEPEST = 24
_NOT_MARKUP = re.compile(
    r"""
      __\w{1,80}__ | _\w{1,80}_(?=\.\w)            # __init__, _version_.py
    | (?<=[A-Za-z0-9])\*+(?=[A-Za-z0-9])           # 2*3*4, x**2
    | (?<=/)\*+(?=[/.]) | (?<![\w*])\*(?=[./]\w)   # src/*/a, *.py
    | \*\*/\S{1,80}/\*\* | \*\*/\*+                # **/build/**, **/*.py
    | (?<=[A-Za-z0-9\]])\[                         # handlers[0](event)
    | \\(?=\n)                                     # a shell command's next line
    """,
    re.VERBOSE,
)
_PATH_OR_PATTERN = re.compile(r"\\[A-Za-z0-9]|(?<!\w)[A-Za-z]:\\|^\W?\.\.?\\|%\\")
_CELL_PIECE = re.compile(r"`[^`]*`|\\\||\||[^`\\|]+|.")


class _Parser(MarkdownIt):
    """Addresses stay as they were written: the renderer decides which become links."""

    def validateLink(self, url: str) -> bool:
        return True

    def normalizeLink(self, url: str) -> str:
        return url

    def normalizeLinkText(self, link: str) -> str:
        return link


@cache
def parser() -> MarkdownIt:
    # Left on, these would hide <details>, turn "write &amp;" into "write &" and drop "[1]: a footnote".
    markdown = _Parser("commonmark", {"html": False, "maxNesting": _DEEPEST + 4}).disable(["entity", "reference"])
    markdown.block.ruler.at("table", _whole_table, {"alt": ["paragraph"]})
    markdown.block.ruler.before("table", "too_deep", _too_deep)
    markdown.inline.ruler.before("escape", "not_markup", _not_markup)
    return markdown.enable(["table", "strikethrough"])


def _not_markup(state: StateInline, silent: bool) -> bool:
    if match := _NOT_MARKUP.match(state.src, state.pos, state.posMax):
        end = match.end()
    elif state.src[state.pos] == "\\" and _PATH_OR_PATTERN.search(_word_at(state.src, state.pos)):
        end = min(state.pos + 2, state.posMax)
    else:
        return False
    if not silent:
        state.push("text", "", 0).content = state.src[state.pos : end]
    state.pos = end
    return True


def _word_at(text: str, position: int) -> str:
    before = text[max(position - 120, 0) : position + 1].rsplit(maxsplit=1)[-1]
    return before[:-1] + text[position : position + 120].split(maxsplit=1)[0]


def _too_deep(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """Past its nesting limit the library drops the text, so just short of it everything is a paragraph."""
    return state.level >= _DEEPEST and paragraph(state, start, end, silent)


def _whole_table(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """One `table` token with every cell. The library's own rule drops those beyond the header's last."""
    if not table(state, start, end, True):
        return False
    if not silent:
        last = start + 2
        while last < end and _is_row(state, last, end):
            last += 1
        rows = [_cells(_line(state, line)) for line in range(start, last) if line != start + 1]
        state.push("table", "table", 0).meta = {"rows": rows}
        state.line = last
    return True


def _is_row(state: StateBlock, line: int, end: int) -> bool:
    if state.sCount[line] < state.blkIndent or "|" not in _line(state, line):
        return False
    return not any(starts_block(state, line, end, True) for starts_block in state.md.block.ruler.getRules("blockquote"))


def _line(state: StateBlock, line: int) -> str:
    return state.src[state.bMarks[line] + state.tShift[line] : state.eMarks[line]].strip()


def _cells(row: str) -> list[str]:
    cells: list[list[str]] = [[]]
    for piece in _CELL_PIECE.findall(row.removeprefix("|")):
        if piece == "|":
            cells.append([])
        else:
            cells[-1].append(piece.replace("\\|", "|"))
    return ["".join(cell).strip() for cell in (cells if cells[-1] else cells[:-1])]
