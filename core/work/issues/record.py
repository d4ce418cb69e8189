"""An issue's record: what was said and done about it, in order."""

from piccolo.columns import Text

from core.base.store.rows import Row, link
from core.base.system.clipping import clip
from core.team import events
from core.work.issues.docket import Issue, progress

LONGEST_NOTE_SHOWN = 4000


class Note(Row):
    issue = link(Issue)
    author = Text()
    text = Text()

    rules = ("CREATE INDEX note_issue ON note (issue)",)


async def add(issue: Issue, text: str, author: str = "pocketcrew") -> None:
    await Note.add(issue=issue.id, author=author, text=text)
    await events.emit(issue.thread, "note", clip(text, LONGEST_NOTE_SHOWN), author=author, issue=issue.id)


async def notes_on(issue: Issue) -> list[Note]:
    return await Note.objects().where(Note.issue == issue.id).order_by(Note.id)


async def as_text(issue: Issue) -> str:
    notes = [f"{note.author}: {clip(note.text, LONGEST_NOTE_SHOWN)}" for note in await notes_on(issue)]
    return "\n\n".join(filter(None, [f"{issue.label} ({progress(issue)})", issue.description, *notes]))
