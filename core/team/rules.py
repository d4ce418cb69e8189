"""Rules: the commands that an owner has allowed for good, each by its exact text, in one workspace."""

import hashlib

from piccolo.columns import Boolean, Text

from core.base.store.database import fetch, fetch_value
from core.base.store.rows import Row, link
from core.team.people import Person
from core.team.workspaces import Workspace


class Rule(Row):
    workspace = link(Workspace)
    command = Text()
    digest = Text()
    """A long command does not fit in an index."""
    sandboxed = Boolean()
    """Whether it was allowed only for running in the sandbox."""
    allowed_by = link(Person)

    rules = ("CREATE UNIQUE INDEX rule_once ON rule (workspace, digest)",)


ADD = """
    INSERT INTO rule (workspace, command, digest, sandboxed, allowed_by) VALUES ($1, $2, $3, $4, $5)
    ON CONFLICT (workspace, digest) DO UPDATE SET sandboxed = false, allowed_by = excluded.allowed_by
    WHERE NOT excluded.sandboxed"""
COVERS = "SELECT EXISTS (SELECT FROM rule WHERE workspace = $1 AND digest = $2 AND ($3 OR NOT sandboxed))"


async def add(workspace_id: int, command: str, person: Person, *, sandboxed: bool) -> None:
    await fetch(ADD, workspace_id, command, _digest(command), sandboxed, person.id)


async def cover(workspace_id: int, command: str, *, sandboxed: bool) -> bool:
    """A yes to full rights covers the sandbox too, and never the other way round."""
    return bool(await fetch_value(COVERS, workspace_id, _digest(command), sandboxed))


async def of(workspace_id: int) -> list[Rule]:
    return await Rule.query("SELECT * FROM rule WHERE workspace = $1 ORDER BY id", workspace_id)


def _digest(command: str) -> str:
    return hashlib.sha256(command.encode(errors="surrogatepass")).hexdigest()
