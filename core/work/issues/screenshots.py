"""The pictures that show a person what a change looks like."""

from pathlib import Path

from core.base.store.database import fetch_value
from core.team.workspace import attachment_files
from core.work.issues import page_pictures
from core.work.issues.issues import Issue
from core.work.issues.page_pictures import Screenshot
from core.work.issues.record import Note

MOST = 4
BY_AGENTS = "SELECT * FROM note WHERE issue = $1 AND kind = 'attachment' AND by_agent ORDER BY id"
LAST_OLDER_CARD = "SELECT max(created) FROM ask WHERE issue = $1 AND kind = 'merge' AND subject <> $2"


async def of(issue: Issue) -> list[Path]:
    """Those that code took come first."""
    return [each.path for each in (*page_pictures.captioned(issue), *await _attached(issue))]


async def for_card(issue: Issue) -> list[Screenshot]:
    """Those that code took come last, next to the card."""
    return [*await _attached(issue), *page_pictures.captioned(issue)]


async def send(issue: Issue) -> None:
    """Ahead of a merge card. Those that code has yet to take follow it."""
    await page_pictures.send(issue, await for_card(issue))
    await page_pictures.take_if_due(issue)


async def _attached(issue: Issue) -> list[Screenshot]:
    """The latest that agents attached. One that was taken again under the same name replaces the earlier."""
    outdated_at = await fetch_value(LAST_OLDER_CARD, issue.id, issue.commit)
    by_name = {}
    for note in await Note.query(BY_AGENTS, issue.id):
        path = Path(note.text)
        if attachment_files.picture_type(path.name):
            version = "an earlier version of " if outdated_at and note.created < outdated_at else ""
            by_name[path.name] = Screenshot(path, f"From {version}{issue.label}")
    return list(by_name.values())[-MOST:]
