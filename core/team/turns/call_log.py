"""What agents did in their turns, call by call and the same for every engine, for people to read."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from piccolo.columns import Boolean, Text

from core.base.store.database import fetch, fetch_value
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link, optional
from core.base.system.text_length import clip
from core.team.turns.leases import Lease, Turn
from core.team.workspace.workspaces import CHANGED

LONGEST = 4000


class Deed(Row):
    """One call of a tool."""

    turn = link(Turn)
    words = Text()
    """What the agent said just before it."""
    tool = Text()
    arguments = Text()
    result = optional(Text)
    """None while it runs, and if it was cut off or had to wait."""
    failed = Boolean()

    rules = ("CREATE INDEX deed_turn ON deed (turn, id)",)


async def begin(lease: Lease, words: str, tool: str, arguments: Mapping[str, Any] | str) -> int:
    sql = "INSERT INTO deed (turn, words, tool, arguments) VALUES ($1, $2, $3, $4) RETURNING id"
    call_id = await fetch_value(sql, lease.turn.id, clip(words, LONGEST), tool[:200], _readable(arguments))
    await signal(CHANGED, lease.agent.workspace)
    return int(call_id)


async def end(lease: Lease, call_id: int, result: str, *, failed: bool) -> None:
    await fetch("UPDATE deed SET result = $2, failed = $3 WHERE id = $1", call_id, clip(result, LONGEST), failed)
    await signal(CHANGED, lease.agent.workspace)


async def latest_in(turn_ids: Collection[int], limit: int) -> list[Deed]:
    return (
        await Deed.query("SELECT * FROM deed WHERE turn = ANY($1) ORDER BY id DESC LIMIT $2", list(turn_ids), limit)
    )[::-1]


async def has_succeeded(turn_id: int, tool: str) -> bool:
    sql = "SELECT EXISTS (SELECT FROM deed WHERE turn = $1 AND tool = $2 AND result IS NOT NULL AND NOT failed)"
    return bool(await fetch_value(sql, turn_id, tool))


async def arguments_on(issue_id: int, tools: Collection[str]) -> list[str]:
    """Of each call of those tools that was made for the issue."""
    sql = "SELECT arguments FROM deed JOIN turn ON turn.id = deed.turn WHERE turn.issue = $1 AND tool = ANY($2)"
    return [row["arguments"] for row in await fetch(sql, issue_id, list(tools))]


def _readable(arguments: Mapping[str, Any] | str) -> str:
    """A line for each, with text as it is and not escaped."""
    try:
        given = json.loads(arguments) if isinstance(arguments, str) else arguments
        return clip("\n".join(f"{name}: {clip(str(value), LONGEST // 2)}" for name, value in given.items()), LONGEST)
    except (ValueError, AttributeError, RecursionError):
        return clip(str(arguments), LONGEST)
