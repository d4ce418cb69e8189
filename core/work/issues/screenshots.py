"""The pictures among an issue's attachments, which show a person what a change looks like."""

from pathlib import Path

from core.team.workspace import attachment_files
from core.work.issues.issues import Issue
from core.work.issues.record import Note

MOST = 4
BY_AGENTS = """
    SELECT note.* FROM note WHERE issue = $1 AND kind = 'attachment'
        AND author IN (SELECT name FROM agent WHERE workspace = $2) ORDER BY id"""


async def of(issue: Issue) -> list[Path]:
    """The latest that agents attached. One that was taken again under the same name replaces the earlier."""
    paths = [Path(note.text) for note in await Note.query(BY_AGENTS, issue.id, issue.workspace)]
    return list({path.name: path for path in paths if attachment_files.picture_type(path.name)}.values())[-MOST:]
