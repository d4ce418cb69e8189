"""The numbers that read_file puts before lines, and what is done when a model copies them into an edit."""

import re

from core.base.edits.documents import Document
from core.base.system.refusal import Refusal

MOST_NAMED = 20
_NUMBER = re.compile(r"(?m)^ *[0-9]+(?:\t|→)")
_BARE_NUMBER = re.compile(r"(?m)^ *[0-9]+$")


def before_each(lines: list[str], first: int) -> list[str]:
    return [f"{number}\t{line}" for number, line in enumerate(lines, first)]


def where(text: str, part: str) -> list[int]:
    """The lines on which the first occurrences begin, overlapping ones too."""
    found: list[int] = []
    at = text.find(part) if part else -1
    while at >= 0 and len(found) <= MOST_NAMED:
        found.append(text.count("\n", 0, at) + 1)
        at = text.find(part, at + 1)
    return found


def are_pasted(written: str, document: Document) -> bool:
    """Whether it has a line of the file behind a number. In a file whose own lines begin so, nobody can tell."""
    if not _NUMBER.search(written) or _NUMBER.search(document.text):
        return False
    theirs = [line[number.end() :].strip() for line in written.split("\n") if (number := _NUMBER.match(line))]
    return any(theirs) and not {line.strip() for line in document.lines}.isdisjoint(filter(None, theirs))


def without(written: str) -> str:
    """An empty line's number has often lost its tab."""
    if not _NUMBER.search(written):
        return written
    return _NUMBER.sub("", _BARE_NUMBER.sub("", written))


def refuse_pasted(written: str, document: Document) -> None:
    if are_pasted(written, document):
        raise Refusal("Your text has read_file's line numbers, which are not in the file. Leave them out.")
