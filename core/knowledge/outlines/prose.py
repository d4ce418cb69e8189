"""Summaries: the first sentences of a comment or of a document."""

import re

from core.base.system.text_length import one_line

LONGEST_SUMMARY = 240
LONGEST_SENTENCE = 120
_HEAD = 6000

_COMMENT_MARKS = re.compile(r"^[ \t]*(?:/\*+!?|\*+/?|//+!?|#+|--+)[ \t]?|[ \t]*\*/[ \t]*$", re.MULTILINE)
_FILE_TAG = re.compile(r"@(?:module\b.*|file(?:overview)?\b|packageDocumentation\b)")
_OPENING_COMMENT = re.compile(r"(?:#!.*\n)?\s*(/\*(?s:.*?)\*/|(?:[ \t]*(?://|#(?=\s)|--).*\n)+)")
_BOILERPLATE = re.compile(r"copyright|spdx-|licen[sc]ed?\b|coding[:=]|eslint|^@|^go:|^\+build|ts-no", re.IGNORECASE)
_DECORATION = re.compile(r"\[?!\[[^\]]*\][(\[][^)\]]*[)\]](?:\][(\[][^)\]]*[)\]])?|<[^<>]*>|\*\*|__(?=\s)")
_MARKS = re.compile(r"^[ \t]*[=~^*#/-]{3,}[ \t]*$|:\w+:(?=`)|</?p>", re.MULTILINE)
_LINK = re.compile(r"\[([^\[\]]*)\](?:\([^()]*\)|\[[^\[\]]*\])?")
_NOT_PROSE = re.compile(
    r"^(?:#.*|.*\n[=~^*-]{3,}|[=~^*-]{3,}|\.\. .*|\s+:\w+:.*|\[.*\]: .*|\|.*|>? ?\[!.*)$", re.MULTILINE
)
_FENCED = re.compile(r"^```.*?(?:^```|\Z)", re.MULTILINE | re.DOTALL)


def of_comment(comment: str) -> str:
    return of_docstring(_FILE_TAG.sub("", _COMMENT_MARKS.sub("", comment[:_HEAD])))


def of_docstring(text: str) -> str:
    paragraph = re.split(r"\n\s*\n|\n\s*[@:]\w", text[:_HEAD].strip(), maxsplit=1)[0]
    return "" if _BOILERPLATE.search(paragraph) else _shortened(_MARKS.sub("", paragraph))


def first_sentence(summary: str) -> str:
    return one_line(re.split(r"(?<=\w\w[.!?])\s+(?=[A-Z])|(?<=[`)]\.)\s", summary, maxsplit=1)[0], LONGEST_SENTENCE)


def of_opening_comment(text: str) -> str:
    match = _OPENING_COMMENT.match(text[:_HEAD])
    return of_comment(match[1]) if match else ""


def of_document(text: str) -> str:
    """Its first paragraph of prose, past titles, badges and pictures."""
    bare = _NOT_PROSE.sub("", _DECORATION.sub("", _FENCED.sub("", text[:_HEAD])))
    paragraphs = (each.strip(" \n>*_") for each in re.split(r"\n\s*\n", bare))
    prose = next((each for each in paragraphs if len(_LINK.sub("", each).split()) > 3), "")
    return _shortened(_LINK.sub(r"\1", prose))


def _shortened(paragraph: str) -> str:
    line = one_line(paragraph, LONGEST_SUMMARY)
    return line[: line.rindex(". ") + 1] if line.endswith("…") and ". " in line else line
