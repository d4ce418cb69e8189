"""A person's conversation with the team in the web view."""

from dataclasses import dataclass
from datetime import UTC, datetime

from core.base.store.database import fetch
from core.team.messages.asks import Ask
from core.team.workspace import attachment_files, threads
from core.team.workspace.people import Person
from core.work.issues import issues
from core.work.issues.issues import IS_OPEN, Issue

NEVER = datetime(9999, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Message:
    key: str
    time: datetime
    kind: str
    """"own" for a person's; else reply, draft, file, notice, progress or trouble."""
    author: str
    text: str
    attachments: list[str]


MESSAGES = """
    SELECT * FROM (
        (SELECT 'm' || mail.id AS key, mail.created, 'own' AS kind,
            CASE WHEN from_agent IS NULL THEN person.name ELSE sender END, body, attachments
         FROM mail JOIN person ON person.id = mail.person
         WHERE thread = ANY($1) AND kind = 'message' AND sender <> '' AND mail.created < $4
         ORDER BY mail.id DESC LIMIT $3)
        UNION ALL
        (SELECT 'e' || id, created, kind, author, text, path FROM event
         WHERE thread = ANY($1) AND coalesce(person, $2) = $2 AND (text <> '' OR path <> '') AND created < $4
            AND kind IN ('reply', 'draft', 'file', 'notice', 'progress', 'trouble')
            AND NOT (kind = 'file' AND issue IS NOT NULL) -- the merge card shows it
         ORDER BY id DESC LIMIT $3)
    ) AS said ORDER BY created DESC LIMIT $3"""
ANSWERED = """
    SELECT * FROM ask WHERE thread = ANY($1) AND state = 'decided' AND created >= coalesce($2, created) AND created < $3
    ORDER BY id DESC LIMIT $4"""


async def threads_of(person: Person, workspace_id: int) -> list[int]:
    """An operator also reads the home thread, which may have no chat to be shown in."""
    own = await threads.own_if_any(person, workspace_id)
    return [*([own.id] if own else []), *([await threads.home(workspace_id)] if person.operator else [])]


async def messages(person: Person, workspace_id: int, limit: int, before: datetime | None = None) -> list[Message]:
    """The latest, oldest first."""
    rows = await fetch(MESSAGES, await threads_of(person, workspace_id), person.id, limit, before or NEVER)
    return [Message(*row[:5], attachment_files.names(row[5])) for row in reversed(rows)]  # type: ignore[call-arg]


async def answered(thread_ids: list[int], since: datetime | None, before: datetime | None, limit: int) -> list[Ask]:
    return await Ask.query(ANSWERED, thread_ids, since, before or NEVER, limit)


async def under_way(workspace_id: int, thread_ids: list[int], limit: int) -> list[Issue]:
    """The latest issues that were asked for there, and that somebody has."""
    condition = f"thread = ANY($3) AND assignee IS NOT NULL AND {IS_OPEN}"
    return await issues.where(workspace_id, condition, thread_ids, newest=limit)
