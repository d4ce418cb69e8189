"""Threads: conversations with people. Which chat one is shown in is no business of the core's."""

from piccolo.columns import Boolean

from core.base.store.database import fetch_value
from core.base.store.rows import Row, link
from core.team.workspaces import Workspace


class Thread(Row):
    workspace = link(Workspace)
    is_home = Boolean()

    rules = ("CREATE UNIQUE INDEX thread_one_home ON thread (workspace) WHERE is_home",)


async def home(workspace_id: int) -> int:
    """Where mail with no thread is answered."""
    return int(await fetch_value("SELECT id FROM thread WHERE workspace = $1 AND is_home", workspace_id))
