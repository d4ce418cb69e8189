"""People's inbox: the mail that agents write to them."""

from piccolo.columns import BigInt, Boolean, Text

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.agents.agents import Agent
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


class Letter(Row):
    workspace = link(Workspace)
    sender = link(Agent)
    person = link(Person, null=True)
    """None for everyone in the workspace."""
    kind = Text()
    body = Text()
    attachments = Text()
    urgent = Boolean()

    rules = ("CREATE INDEX letter_workspace ON letter (workspace, id)",)


class Bookmark(Row):
    """How far a person has read. Letters are written under their workspace's lock, and so appear in id order."""

    workspace = link(Workspace)
    person = link(Person)
    letter = BigInt()

    rules = ("CREATE UNIQUE INDEX bookmark_once ON bookmark (workspace, person)",)


THEIRS = "workspace = $1 AND (person IS NULL OR person = $2)"
UNREAD = f"{THEIRS} AND id > coalesce((SELECT letter FROM bookmark WHERE workspace = $1 AND person = $2), 0)"
MARK = """
    INSERT INTO bookmark (workspace, person, letter) VALUES ($1, $2, $3)
    ON CONFLICT (workspace, person) DO UPDATE SET letter = greatest(bookmark.letter, excluded.letter)"""


async def unread(workspace_id: int, person: Person, limit: int) -> list[Letter]:
    return await Letter.query(
        f"SELECT * FROM letter WHERE {UNREAD} ORDER BY id LIMIT $3", workspace_id, person.id, limit
    )


async def count_unread(workspace_id: int, person: Person) -> int:
    return int(await fetch_value(f"SELECT count(*) FROM letter WHERE {UNREAD}", workspace_id, person.id))


async def latest(workspace_id: int, person: Person, limit: int) -> list[Letter]:
    sql = f"SELECT * FROM letter WHERE {THEIRS} ORDER BY id DESC LIMIT $3"
    return (await Letter.query(sql, workspace_id, person.id, limit))[::-1]


async def mark_read(person: Person, up_to: Letter) -> None:
    await fetch(MARK, up_to.workspace, person.id, up_to.id)
