"""Workspaces. Everything belongs to one, and nothing crosses between them."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from piccolo.columns import Boolean, Integer, Text, Timestamptz

from core.base.store.database import CHANNEL, transaction
from core.base.store.rows import Row
from core.base.system.refusal import Refusal

ACCENTS = ("#4f7cff", "#18a876", "#e8823a", "#a65cf0", "#e0527d", "#19a3c4")
NO_WORKSPACE = "There is no workspace yet: run `pocketcrew up FOLDER` on a repository."
LONGEST_NAME = 60
CHANGED = "workspace_changed"
LOCK_NAMES = "SELECT pg_advisory_xact_lock(hashtext('workspace names'))"
LOCK = "SELECT workspace.* FROM workspace, pg_notify($2, $3) WHERE id = $1 FOR NO KEY UPDATE OF workspace"


class Workspace(Row):
    name = Text()
    accent = Text()
    paused = Boolean()
    paused_with_all = Boolean()
    digested = Timestamptz()
    """When its channels last got a digest."""
    plan_share = Integer(default=70)
    """The percentage of a subscription's windows at which its background work stops."""
    is_removed = Boolean()
    """Nobody is in it any more, and it stays paused. Its rows stay."""

    rules = ("CREATE UNIQUE INDEX workspace_name ON workspace (lower(name)) WHERE NOT is_removed",)


@asynccontextmanager
async def changing(workspace_id: int) -> AsyncIterator[Workspace]:
    """A transaction that has the workspace to itself, so that no two acts interleave or deadlock. Keep it short.

    It signals `CHANGED`, on which open web pages read again. So whatever a page reads must stay outside it.
    """
    async with transaction():
        (workspace,) = await Workspace.query(LOCK, workspace_id, CHANNEL, f"{CHANGED} {workspace_id}")
        yield workspace


async def every() -> list[Workspace]:
    return await Workspace.query("SELECT * FROM workspace WHERE NOT is_removed ORDER BY id")


def choose(among: list[Workspace], name: str | None) -> Workspace:
    """The workspace of that name, or the only one."""
    matches = [each for each in among if name is None or each.name.casefold() == name.strip().casefold()]
    if len(matches) == 1:
        return matches[0]
    if not among:
        raise Refusal(NO_WORKSPACE)
    names = ", ".join(each.name for each in among)
    if name is None:
        raise Refusal(f"There are several workspaces: choose one of {names} with --workspace.")
    raise Refusal(f"There is no workspace called {name}: choose one of {names}.")


def valid_name(name: str) -> str:
    name = " ".join(name.split())
    if not re.fullmatch(rf"\w[\w .+-]{{0,{LONGEST_NAME - 1}}}", name):
        raise Refusal(
            f"{name[:80]!r} cannot be a name: use up to {LONGEST_NAME} letters, digits, spaces, dots and dashes, "
            "starting with a letter or digit."
        )
    return name


def name_from(text: str, taken: list[str]) -> str:
    """A valid name close to `text`, and unlike those taken."""
    stem = re.sub(r"[^\w .+-]+", "-", text).strip(" .+-")[: LONGEST_NAME - 5].strip() or "project"
    used = {name.casefold() for name in taken}
    candidates = (stem if count == 1 else f"{stem}-{count}" for count in range(1, len(used) + 2))
    return next(name for name in candidates if name.casefold() not in used)


def valid_accent(accent: str) -> str:
    digits = accent.strip().lower().removeprefix("#")
    if not re.fullmatch(r"[0-9a-f]{3}|[0-9a-f]{6}", digits):
        raise Refusal(f"{accent[:40]!r} is not a colour: write it like #4f7cff.")
    return "#" + (digits if len(digits) == 6 else "".join(digit * 2 for digit in digits))
