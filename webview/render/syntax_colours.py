"""Syntax highlighting, a line at a time."""

import re
from functools import lru_cache

from markupsafe import Markup, escape
from pygments import highlight, lexers
from pygments.formatters import HtmlFormatter
from pygments.lexer import Lexer
from pygments.util import ClassNotFound

# Beyond these it is generated or minified, and some lexers take quadratic time.
LONGEST_LINE = 500
LONGEST_TEXT = 60_000
_FORMATTER = HtmlFormatter(nowrap=True, classprefix="t")
_UNSEEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def visible(code: str) -> str:
    """Characters that reorder text or secretly end a line are spelt out, so that what is approved reads as it runs."""
    return _UNSEEN.sub(lambda found: f"[U+{ord(found[0]):04X}]", code).replace("\r", "␍")


def highlighted(lines: list[str], language: str) -> list[Markup]:
    """`language` is its name, or that of a file in it."""
    lines = [visible(line.removesuffix("\r")) for line in lines]
    lexer, text = _lexer(language.rpartition("/")[2].lower()[-60:]), "\n".join(lines) + "\n"
    if lexer is None or len(text) > LONGEST_TEXT or any(len(line) > LONGEST_LINE for line in lines):
        return [escape(line) for line in lines]
    return [Markup(line) for line in highlight(text, lexer, _FORMATTER).split("\n")[: len(lines)]]


@lru_cache(256)
def _lexer(name: str) -> Lexer | None:
    try:
        return (lexers.get_lexer_for_filename if "." in name else lexers.get_lexer_by_name)(name, stripnl=False)
    except ClassNotFound:
        return None
