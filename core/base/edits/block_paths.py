"""Which file a block is for, from the lines before it."""

import re
from collections.abc import Callable, Sequence
from pathlib import PurePosixPath

from core.base.edits.blocks import FENCE

LONGEST_LINE = 1000

_ORNAMENT = re.compile(r"^(?:#+ |//+ |/\* |<!-- |-+ |\+\+\+ |[*>] |\d+[.)] |=+ )\s*|\s*(?:\*/|-->| -+| =+|:)$")
_LABEL = re.compile(r"^\**(?:(?:new |create |edit |update )?file ?(?:name|path)?|path|title)\**\s*[:=]\**\s*", re.I)
_WRAPPED = re.compile(r"\*\*(.+)\*\*|\*(.+)\*|`+([^`]+)`+|\"(.+)\"|'(.+)'|\[(.+)\]\(.*\)|\[([^]]+)\]|<\w+>(.+)</\w+>")
_REMARK = re.compile(r" \([\w ]+\)$")
_PATH = re.compile(r"[^\s`*\"<>|]*(?:\.\w*[^\W\d]\w*|[/\\][^\s`*\"<>|]*[^\s`*\"<>|.,])")
_WORD = re.compile(r"[^\s`*\"'(),;:]+")


def candidates(lead: Sequence[str], previous: str, exists: Callable[[str], bool], *, is_new: bool) -> list[str]:
    """A path on a line of its own settles it. A file that later words mention is a candidate beside it."""
    mentioned: list[str] = []
    unknown: list[str] = []
    said = [line.strip() for line in reversed(lead) if line.strip() and len(line) <= LONGEST_LINE]
    for line in said:
        if fence := FENCE.match(line):
            name = _bare(re.sub(r"^[\w+#-]+(?:[ :]+|$)", "", fence[1].strip()))
        else:
            name = _bare(line)
        if name and (_PATH.fullmatch(name) or exists(name) or (is_new and _is_unusual_path(name, line))):
            previous = name
            break
        words = [word.rstrip(".!?") for word in _WORD.findall(line)]
        if is_new and not fence:
            mentioned += [word for word in words if _PATH.fullmatch(word) and (f"`{word}`" in line or line[-1] == ":")]
        elif not fence:
            mentioned += [word for word in words if _PATH.fullmatch(word) and exists(word)]
            unknown += [word for word in words if _PATH.fullmatch(word) and not exists(word)]
    else:
        previous = "" if is_new and mentioned else previous
    if is_new:
        mentioned = [] if previous else [word for word in mentioned if not exists(word)] or mentioned
    mentioned += [word for word in unknown if _is_akin(word, previous)]
    return list(dict.fromkeys(filter(None, [previous, *mentioned])))


def _bare(line: str) -> str:
    while True:
        name = _REMARK.sub("", _LABEL.sub("", _ORNAMENT.sub("", line))).strip()
        if wrapped := _WRAPPED.fullmatch(name):
            name = next(filter(None, wrapped.groups()))
        if name == line:
            return name
        line = name


def _is_unusual_path(name: str, line: str) -> bool:
    """Of a file that is not there yet: `Makefile`, or one with spaces that is plainly not a sentence."""
    if " " not in name:
        return bool(re.fullmatch(r"\w*file|[A-Z_]{4,}", name) or (name == line and re.fullmatch(r"[A-Z]\w+", name)))
    is_marked = "/" in name.split()[0] or f"`{name}`" in line or f'"{name}"' in line
    return is_marked and bool(_PATH.fullmatch(name.replace(" ", "_")))


def _is_akin(word: str, previous: str) -> bool:
    """Whether it is surely meant as a file, though there is none of that name."""
    return bool(suffix := PurePosixPath(previous).suffix) and word.endswith(suffix)
