"""The index of issues: each one's terms and, a little later, its vectors."""

import asyncio
from collections.abc import Sequence
from functools import partial

from piccolo.columns import BigSerial, Bytea, Text

from core.base.search import index_entries
from core.base.search.index_entries import Backlog, Unembedded
from core.base.search.queries import LONGEST_QUESTION, Entry
from core.base.store.database import fetch
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link
from core.team.workspace.workspaces import Workspace, changing
from core.work.issues import issue_sameness
from core.work.issues.issues import Issue

AT_ONCE = 500
EMBEDDED_CHARACTERS = 1500


class IndexedIssue(Row):
    workspace = link(Workspace)
    issue = link(Issue)
    key = Text()
    """The same for titles that say the same. A trigger empties it whenever the issue's words change."""
    bag = Bytea()
    vectors = Bytea()
    stamp = Text()
    revision = BigSerial()
    """Taken under the workspace's lock, so that revisions become visible in their order."""

    rules = (
        "CREATE UNIQUE INDEX indexed_issue_once ON indexed_issue (issue)",
        "CREATE INDEX indexed_issue_key ON indexed_issue (workspace, key)",
        "CREATE INDEX indexed_issue_revision ON indexed_issue (workspace, revision)",
        """CREATE FUNCTION index_issue_again() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
           INSERT INTO indexed_issue (workspace, issue) VALUES (NEW.workspace, NEW.id)
           ON CONFLICT (issue) DO UPDATE SET key = ''; RETURN NULL; END $$""",
        """CREATE TRIGGER issue_is_indexed AFTER INSERT OR UPDATE OF title, description ON issue
           FOR EACH ROW EXECUTE FUNCTION index_issue_again()""",
    )


WAITING = "SELECT issue FROM indexed_issue WHERE workspace = $1 AND key = ''"
TEXTS = """
    SELECT issue.id, indexed_issue.revision, title, left(description, $2) AS description
    FROM issue JOIN indexed_issue ON indexed_issue.issue = issue.id WHERE issue.id = ANY($1)"""
STORE_WORDS = """
    UPDATE indexed_issue SET key = made.key, bag = made.bag, vectors = '', stamp = '', revision = DEFAULT
    FROM unnest($1::bigint[], $2::text[], $3::bytea[], $4::text[], $5::text[]) AS made (issue, key, bag, title, text)
        JOIN issue ON (issue.id, issue.title, left(description, $6)) = (made.issue, made.title, made.text)
    WHERE indexed_issue.issue = made.issue AND indexed_issue.key = ''"""
STORE_VECTORS = """
    UPDATE indexed_issue SET vectors = made.vectors, stamp = $4, revision = DEFAULT
    FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) AS made (issue, revision, vectors)
    WHERE (indexed_issue.issue, indexed_issue.revision) = (made.issue, made.revision)"""
CHANGES = """
    SELECT issue, revision, bag, vectors, stamp FROM indexed_issue
    WHERE workspace = $1 AND revision > $2 ORDER BY revision LIMIT $3"""


async def catch_up(workspace_id: int) -> None:
    """Index the words of new and changed issues. Every look-up does so first."""
    waiting = [row[0] for row in await fetch(WAITING, workspace_id)]
    for start in range(0, len(waiting), AT_ONCE):
        await _index_words(workspace_id, waiting[start : start + AT_ONCE])


async def _index_words(workspace_id: int, ids: list[int]) -> None:
    """An issue whose words change meanwhile goes on waiting."""
    rows = await fetch(TEXTS, ids, LONGEST_QUESTION)
    bags, keys = await asyncio.gather(
        index_entries.count([[f"{row['title']}\n{row['description']}", row["title"]] for row in rows]),
        asyncio.to_thread(lambda: [issue_sameness.key(row["title"]) for row in rows]),
    )
    read, titles, texts = ([row[column] for row in rows] for column in ("id", "title", "description"))
    async with changing(workspace_id):
        await fetch(STORE_WORDS, read, keys, bags, titles, texts, LONGEST_QUESTION)
        await signal(index_entries.TOPIC, workspace_id)


async def changes(workspace_id: int, after: int, limit: int) -> list[Entry]:
    return [Entry(*row) for row in await fetch(CHANGES, workspace_id, after, limit)]


def backlog(workspace_id: int) -> Backlog:
    return Backlog("issues", partial(_unembedded, workspace_id), _read, partial(_store, workspace_id))


async def _unembedded(workspace_id: int, stamp: str) -> list[int]:
    await catch_up(workspace_id)
    sql = "SELECT issue FROM indexed_issue WHERE workspace = $1 AND stamp <> $2 ORDER BY issue DESC"
    return [row[0] for row in await fetch(sql, workspace_id, stamp)]


async def _read(ids: Sequence[int]) -> list[Unembedded]:
    rows = await fetch(TEXTS, ids, EMBEDDED_CHARACTERS)
    return [Unembedded(issue, revision, [title, f"{title}\n{text}".strip()]) for issue, revision, title, text in rows]


async def _store(workspace_id: int, batch: list[Unembedded], vectors: list[bytes], stamp: str) -> None:
    async with changing(workspace_id):
        await fetch(STORE_VECTORS, [each.id for each in batch], [each.revision for each in batch], vectors, stamp)
