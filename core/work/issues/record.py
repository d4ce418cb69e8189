"""An issue's record: what was said and done about it, in order. It is all that a new owner gets."""

from typing import Literal

from piccolo.columns import Boolean, Text

from core.base.store.rows import Row, link
from core.base.system.text_length import clip
from core.team.agents.agents import Agent
from core.team.workspace import events
from core.work.issues import links
from core.work.issues.issues import Issue, progress

LONGEST_NOTE_SHOWN = 4000
MOST_PARTS_SHOWN = 100
CHECKS_FAILED = "The change has come back: the checks failed"
"""How a note with their output begins."""

Kind = Literal["", "comment", "done", "next", "decision", "attachment"]
HEADINGS = {"done": "Done so far", "next": "Next", "decision": "Decisions", "attachment": "Attachments"}


class Note(Row):
    issue = link(Issue)
    author = Text()
    by_agent = Boolean()
    kind = Text()
    """Empty for what merely happened."""
    text = Text()
    """An attachment's is its path."""

    rules = ("CREATE INDEX note_issue ON note (issue)",)


async def add(issue: Issue, text: str, author: str = "pocketcrew", kind: Kind = "", *, by_agent: bool = False) -> None:
    await Note.add(issue=issue.id, author=author, by_agent=by_agent, kind=kind, text=text)
    shown = f"{HEADINGS[kind]}: {text}" if kind in HEADINGS else text
    await events.emit(issue.thread, "note", clip(shown, LONGEST_NOTE_SHOWN), author=author, issue=issue.id)


async def notes_on(issue: Issue) -> list[Note]:
    return await Note.objects().where(Note.issue == issue.id).order_by(Note.id)


async def facts(issue: Issue) -> dict[str, str]:
    """Its fields, less those that are empty or as usual."""
    found = {
        "priority": "" if issue.priority == "medium" else issue.priority,
        "assignee": (await Agent.get(issue.assignee)).name if issue.assignee else "",
        "reviewer": (await Agent.get(issue.reviewer)).name if issue.reviewer else "",
        "part of": (await Issue.get(issue.parent)).label if issue.parent else "",
        "blocked by": ", ".join(f"#{each.number} ({progress(each)})" for each in await links.blockers_of(issue)),
        "labels": ", ".join(issue.labels),
        "reason": issue.reason,
        "flagged": issue.flag,
    }
    return {name: value for name, value in found.items() if value}


async def fields(issue: Issue) -> dict[str, object]:
    """For programs: other issues by number, and agents by name."""
    own = ("description", "requirements", "priority", "labels", "reason", "flag", "epic", "plan", "revision")
    known = await facts(issue)
    return {name: getattr(issue, name) for name in own} | {
        "assignee": known.get("assignee"),
        "reviewer": known.get("reviewer"),
        "parent": (await Issue.get(issue.parent)).number if issue.parent else None,
        "blockers": [each.number for each in await links.blockers_of(issue)],
    }


def progress_record(notes: list[Note]) -> dict[str, list[str]]:
    """By kind. Only the last word on what is next still holds."""
    found = {kind: [note.text for note in notes if note.kind == kind] for kind in HEADINGS}
    return found | {"next": found["next"][-1:]}


async def parts(issue: Issue) -> list[str]:
    found = await links.parts_of(issue) if issue.epic else []
    more = [f"and {len(found) - MOST_PARTS_SHOWN} more"] if len(found) > MOST_PARTS_SHOWN else []
    return [f"{each.label} ({progress(each)})" for each in found[:MOST_PARTS_SHOWN]] + more


async def as_text(issue: Issue, *, with_output: bool = True) -> str:
    """A reviewer is spared the output of checks that an earlier commit failed."""
    notes = await notes_on(issue)
    fields = [f"{name}: {value}" for name, value in (await facts(issue) | {"revision": issue.revision}).items()]
    lists = {"Its issues": await parts(issue)} | {HEADINGS[kind]: each for kind, each in progress_record(notes).items()}
    sections = [
        f"{issue.label} ({progress(issue)})\n{'; '.join(fields)}",
        issue.description,
        f"Requirements:\n{issue.requirements}" if issue.requirements else "",
        await _its_epic(issue),
        *("\n- ".join([f"{heading}:", *lines]) for heading, lines in lists.items() if lines),
        *(f"{note.author}: {_shown(note, with_output=with_output)}" for note in notes if note.kind not in HEADINGS),
    ]
    return "\n\n".join(filter(None, sections))


def _shown(note: Note, *, with_output: bool) -> str:
    if note.kind:
        return note.text
    is_spared = not with_output and note.text.startswith(CHECKS_FAILED)
    return note.text.partition("\n")[0] if is_spared else clip(note.text, LONGEST_NOTE_SHOWN)


async def _its_epic(issue: Issue) -> str:
    """The plan and the decisions there bind its parts."""
    if not issue.parent:
        return ""
    decisions = progress_record(await notes_on(await Issue.get(issue.parent)))["decision"]
    return clip("\n- ".join(["Decided for its epic:", *decisions]), LONGEST_NOTE_SHOWN) if decisions else ""
