"""Threads: conversations with people. Which chat one is shown in is no business of the core's."""

from piccolo.columns import Boolean

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


class Thread(Row):
    workspace = link(Workspace)
    is_home = Boolean()
    person = link(Person, null=True)
    """Set on a person's own conversation in the web view."""

    rules = (
        "CREATE UNIQUE INDEX thread_one_home ON thread (workspace) WHERE is_home",
        "CREATE UNIQUE INDEX thread_one_own ON thread (workspace, person)",
    )


async def home(workspace_id: int) -> int:
    """Where mail with no thread is answered."""
    return int(await fetch_value("SELECT id FROM thread WHERE workspace = $1 AND is_home", workspace_id))


async def own_if_any(person: Person, workspace_id: int) -> Thread | None:
    return await Thread.first("SELECT * FROM thread WHERE workspace = $1 AND person = $2", workspace_id, person.id)


async def own(person: Person, workspace_id: int) -> Thread:
    sql = "INSERT INTO thread (workspace, person) VALUES ($1, $2) ON CONFLICT DO NOTHING"
    await fetch(sql, workspace_id, person.id)
    thread = await own_if_any(person, workspace_id)
    assert thread
    return thread
