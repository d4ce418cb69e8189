"""A scout's review as it is posted: one summary, and a comment on each line that it names. These are pure rules."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from core.base.code_hosts.protocol import LineComment
from core.work.delivery.public_text import OURS, as_block

SUMMARY = "<!-- pocketcrew: summary -->"
HEADING = f"Comments of pocketcrew's review, written by a model.\n\n{OURS}"
NOT_RUN = "ℹ️ Its checks have not been run here."
MOST_COMMENTS = 30
_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)(?:,(\d+))? @@")
_PLACE = re.compile(r"[`*]{0,3}(?::|#L|,? \(?[Ll]ines? )(\d{1,7})(?:[-–]L?\d+|:\d+)?\)?[`*]{0,3}[ \t:—–-]*+[*]{0,2} ?")
_ITEM = re.compile(r"(?:[-*+•]|\d+[.)]|#+) ")


@dataclass
class _File:
    old_path: str
    lines: dict[int, int | None] = field(default_factory=dict)
    """Those that the diff shows, each with its number before unless it is new."""


def summary(report: str, proof: str, head: str) -> str:
    """The report comes last, so that nothing in it can hide what code established, or pass for that."""
    return "\n\n".join(
        [
            SUMMARY,
            f"**Review of {head[:10]} by pocketcrew.** It is not an approval.",
            "**What code established**",
            as_block(proof or NOT_RUN),
            "**From here on, a model wrote it**",
            report,
            OURS,
        ]
    )


def line_comments(report: str, diff: str) -> list[LineComment]:
    """A host takes comments only on lines of the diff. The others are in the summary all the same."""
    files, found = _files_in(diff), []
    for passage in _passages(report, list(files)):
        for place in _PLACE.finditer(passage.partition("\n")[0][:400]):
            path, line = _path_ending(passage[: place.start()], list(files)), int(place[1])
            if path and line in files[path].lines:
                leads = len(_ITEM.sub("", passage[: place.start()], count=1).strip("`* ")) <= len(path) + 2
                text = (passage[place.end() :] if leads else passage).strip()
                found.append(
                    LineComment(path, line, f"{text}\n\n{OURS}", files[path].old_path, files[path].lines[line])
                )
                break
    return [each for each in dict.fromkeys(found) if each.text.strip() != OURS][:MOST_COMMENTS]


def _passages(report: str, paths: list[str]) -> Iterator[str]:
    """A list's item, a paragraph, or a line that begins with a place. A block of code goes with what it follows."""
    lines: list[str] = []
    in_code = after_a_gap = False
    for line in report.splitlines():
        is_fence = line.lstrip().startswith("```")
        begins = after_a_gap or _ITEM.match(line) or _begins_with_a_place(line, paths)
        if lines and begins and line[:1].strip() and not (in_code or is_fence or _is_a_heading(lines)):
            yield "\n".join(lines)
            lines = []
        lines.append(line)
        in_code, after_a_gap = in_code != is_fence, not line.strip()
    yield "\n".join(lines)


def _begins_with_a_place(line: str, paths: list[str]) -> bool:
    """A path of the diff may have spaces in it."""
    place = _PLACE.search(line[:400])
    return bool(place and (" " not in line[: place.start()] or line[: place.start()].strip("`*") in paths))


def _is_a_heading(lines: list[str]) -> bool:
    """A place, and nothing said of it yet."""
    place = _PLACE.search(lines[0][:400])
    return bool(place and not "".join([lines[0][place.end() :], *lines[1:]]).strip())


def _path_ending(text: str, paths: list[str]) -> str:
    """Its whole path, or the end of just one."""
    if whole := [path for path in paths if re.search(rf"(?<![\w./-])(?:\./|b/)?{re.escape(path)}$", text)]:
        return max(whole, key=len)
    word = re.split(r"[^\w./-]", text)[-1]
    ending = [path for path in paths if word and path.endswith(f"/{word}")]
    return ending[0] if len(ending) == 1 else ""


def _files_in(diff: str) -> dict[str, _File]:
    files: dict[str, _File] = {}
    file, old, new, end = _File(""), 0, 0, 0
    for line in diff.split("\n"):
        if new < end:
            if line[:1] in ("+", " "):
                file.lines[new] = old if line[0] == " " else None
            old, new = old + (line[:1] in ("-", " ")), new + (line[:1] in ("+", " "))
        elif line.startswith("--- "):
            file = _File(_path_in(line))
        elif line.startswith("+++ ") and (path := _path_in(line)):
            files[path], file.old_path = file, file.old_path or path
        elif hunk := _HUNK.match(line):
            old, new = int(hunk[1]), int(hunk[2])
            end = new + int(hunk[3] or 1)
    return files


def _path_in(header: str) -> str:
    """Empty for /dev/null. Git puts a name that is not plain ASCII in quotes, with C's escapes."""
    name = header[4:].rstrip("\t")
    if name.startswith('"'):
        with suppress(ValueError):
            name = name[1:-1].encode().decode("unicode_escape").encode("latin-1").decode()
    return name[2:] if name.startswith(("a/", "b/")) else ""
