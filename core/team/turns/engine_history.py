"""What each engine keeps of an agent's conversation. Only that engine can read the entries."""

from collections.abc import Sequence

from piccolo.columns import BigInt, Boolean, Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link, optional
from core.team.agents.agents import Agent


class MemoryEntry(Row):
    agent = link(Agent)
    engine = Text()
    entry = Text()
    superseded = Boolean()
    ended_with = optional(BigInt)
    """The conversation that held it to its end."""

    rules = (
        "CREATE INDEX memory_entry_current ON memory_entry (agent, engine, id) WHERE NOT superseded",
        "CREATE INDEX memory_entry_ended ON memory_entry (ended_with) WHERE ended_with IS NOT NULL",
    )


CURRENT = "agent = $1 AND engine = $2 AND NOT superseded"
APPEND = """
    INSERT INTO memory_entry (agent, engine, entry)
    SELECT $1, $2, entry FROM unnest($3::text[]) WITH ORDINALITY AS given (entry, place) ORDER BY place"""


async def recall(agent_id: int, engine: str) -> list[str]:
    return [
        row[0] for row in await fetch(f"SELECT entry FROM memory_entry WHERE {CURRENT} ORDER BY id", agent_id, engine)
    ]


async def put_away(agent_id: int, engine: str, conversation_id: int) -> None:
    sql = f"UPDATE memory_entry SET superseded = true, ended_with = $3 WHERE {CURRENT}"
    await fetch(sql, agent_id, engine, conversation_id)


async def forget(agent_id: int) -> None:
    await fetch("UPDATE memory_entry SET superseded = true WHERE agent = $1 AND NOT superseded", agent_id)


async def remember(agent_id: int, engine: str, entries: Sequence[str], *, fresh: bool) -> None:
    if fresh:
        await fetch(f"UPDATE memory_entry SET superseded = true WHERE {CURRENT}", agent_id, engine)
    if entries:
        await fetch(APPEND, agent_id, engine, list(entries))
