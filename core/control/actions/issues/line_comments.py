"""A person's comment on one line of a change. It is a note in the issue's record, and so reaches the builder."""

import re
from dataclasses import dataclass

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.act_result import ActResult
from core.control.actions.issues import issue_notes
from core.control.actions.issues.issue_notes import Entry
from core.team.permissions.rights import as_person
from core.team.workspace.people import Person
from core.work.issues import issues
from core.work.issues.record import Note

LONGEST_QUOTE = 300
_NOTE = re.compile(r"On (.+), (removed )?line ([0-9]{1,9}) of commit ([0-9a-f]{10}):\n> .*\n\n((?s:.*))")


@dataclass(frozen=True)
class Spot:
    path: str
    line: int
    is_removed: bool
    """Whether `line` counts in the file as it was."""


async def on_line(
    person: Person, workspace_id: int, number: int, commit: str, spot: Spot, code: str, text: str
) -> ActResult[None]:
    if not text.strip():
        raise Refusal("Write the comment first.")
    async with as_person(person, workspace_id, "member"):
        issue = await issues.numbered(workspace_id, number)
        if issue.is_closed:
            raise Refusal(f"#{number} is {issue.status}, so no builder would read this: file a new issue.")
        line = "removed line" if spot.is_removed else "line"
        where = f"{one_line(spot.path, 1000)}, {line} {spot.line} of commit {commit[:10]}"
        await issue_notes.note(
            person, workspace_id, number, Entry(f"On {where}:\n> {one_line(code, LONGEST_QUOTE)}\n\n{text}")
        )
    if issue.is_started and issue.status != "blocked":
        return ActResult(None, "Sent to the builder.")
    return ActResult(None, "Kept in the record, for whoever goes on with it.")


def on_lines(notes: list[Note], commit: str) -> dict[Spot, list[tuple[str, str]]]:
    """The author and words of each comment that was made on that commit."""
    found: dict[Spot, list[tuple[str, str]]] = {}
    for note in notes:
        if note.kind == "comment" and (match := _NOTE.fullmatch(note.text)) and commit.startswith(match[4]):
            found.setdefault(Spot(match[1], int(match[3]), bool(match[2])), []).append((note.author, match[5]))
    return found
