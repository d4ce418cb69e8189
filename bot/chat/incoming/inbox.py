"""The inbox: an update is stored before the platform hears that it arrived, and is handled once, in order."""

import json
from collections.abc import Sequence

from piccolo.columns import Boolean, Text

from bot.chat.render.platform import Platform, RawUpdate, parent_of
from core.base.store.database import fetch
from core.base.store.rows import Row


class Incoming(Row):
    platform = Text()
    key = Text()
    lane = Text()
    """The private chat or group, within which order is kept."""
    payload = Text()
    """Emptied once it is handled, so that strangers' words are not kept."""
    handled = Boolean()

    rules = (
        "CREATE UNIQUE INDEX incoming_once ON incoming (platform, key)",
        "CREATE INDEX incoming_waiting ON incoming (platform, lane, id) WHERE NOT handled",
        "CREATE INDEX incoming_age ON incoming (created) WHERE handled",
    )


# Keys are forgotten after three days: no update is delivered again that late, and after a quiet week ids start anew.
FORGET = "DELETE FROM incoming WHERE handled AND created < now() - interval '3 days'"
STORE = """
    WITH given AS (
        SELECT * FROM unnest($2::text[], $3::text[], $4::text[], $5::text[], $6::bigint[])
        WITH ORDINALITY AS given (key, lane, payload, chat, position, place)
    ), cursors AS (
        INSERT INTO chat_state (platform, chat, position)
        SELECT $1, chat, max(position) FROM given WHERE chat <> '' GROUP BY chat
        ON CONFLICT (platform, chat) DO UPDATE SET position = greatest(chat_state.position, excluded.position)
    )
    INSERT INTO incoming (platform, key, lane, payload)
    SELECT $1, key, lane, payload FROM given ORDER BY place ON CONFLICT DO NOTHING"""
AT_ONCE = 200
CURSORS = """
    SELECT DISTINCT chat, coalesce(position, 0) FROM place LEFT JOIN chat_state USING (platform, chat)
    WHERE platform = $1 AND issue IS NULL
    UNION SELECT chat, position FROM chat_state WHERE platform = $1 AND position > 0
        AND chat IN (SELECT chat FROM place JOIN issue ON issue.id = place.issue WHERE closed IS NULL)"""


async def store(platform: Platform, updates: Sequence[RawUpdate]) -> set[str]:
    """Returns the lanes that have something new."""
    lanes = [parent_of(update.chat) if (update := platform.read(raw.payload)) else "" for raw in updates]
    keys, payloads = [raw.key for raw in updates], [json.dumps(raw.payload) for raw in updates]
    cursors = [raw.cursor or ("", 0) for raw in updates]
    await fetch(STORE, platform.name, keys, lanes, payloads, [chat for chat, _ in cursors], [at for _, at in cursors])
    return set(lanes)


async def cursors(platform: str) -> dict[str, int]:
    return {row[0]: row[1] for row in await fetch(CURSORS, platform)}


async def waiting(platform: str, lane: str) -> list[Incoming]:
    sql = f"SELECT * FROM incoming WHERE (platform, lane) = ($1, $2) AND NOT handled ORDER BY id LIMIT {AT_ONCE}"
    return await Incoming.query(sql, platform, lane)


async def lanes_waiting(platform: str) -> list[str]:
    return [
        row[0]
        for row in await fetch("SELECT DISTINCT lane FROM incoming WHERE platform = $1 AND NOT handled", platform)
    ]


async def mark_handled(rows: Sequence[Incoming], *, keep: bool = False) -> None:
    sql = "UPDATE incoming SET handled = true, payload = CASE WHEN $2 THEN payload ELSE '' END WHERE id = ANY($1)"
    await fetch(sql, [row.id for row in rows], keep)


async def forget_old() -> None:
    await fetch(FORGET)
