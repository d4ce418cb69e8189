"""The pictures that show a person what a change looks like."""

from pathlib import Path

from core.team.workspace import attachment_files, events
from core.work.issues import page_pictures
from core.work.issues.issues import Issue
from core.work.issues.record import Note

MOST = 4
BY_AGENTS = "SELECT * FROM note WHERE issue = $1 AND kind = 'attachment' AND by_agent ORDER BY id"


async def of(issue: Issue) -> list[Path]:
    """Those that code took come first."""
    return [*(Path(each.path) for each in page_pictures.of(issue).pages if each.path), *await _attached(issue)]


async def send(issue: Issue) -> None:
    """Ahead of a merge card. Those that code has yet to take follow it."""
    for path in await _attached(issue):
        await events.emit(issue.thread, "file", f"From {issue.label}", path=str(path), issue=issue.id)
    await page_pictures.send(issue)
    await page_pictures.take_if_due(issue)


async def _attached(issue: Issue) -> list[Path]:
    """The latest that agents attached. One that was taken again under the same name replaces the earlier."""
    paths = [Path(note.text) for note in await Note.query(BY_AGENTS, issue.id)]
    return list({path.name: path for path in paths if attachment_files.picture_type(path.name)}.values())[-MOST:]
