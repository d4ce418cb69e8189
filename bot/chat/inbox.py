"""The inbox: an update is stored before the platform hears that it arrived, and is handled once, in order."""

import json
from collections.abc import Sequence

from piccolo.columns import Boolean, Text

from bot.chat.listening import Listener
from bot.chat.platform import Pressed, RawUpdate, Said
from core.base.store.database import OUTAGES, fetch, transaction
from core.base.store.rows import Row
from core.base.system.logs import explain
from core.base.system.refusal import Refusal


class Incoming(Row):
    platform = Text()
    key = Text()
    payload = Text()
    """Emptied once it is handled, so that strangers' words are not kept."""
    handled = Boolean()

    rules = (
        "CREATE UNIQUE INDEX incoming_once ON incoming (platform, key)",
        "CREATE INDEX incoming_waiting ON incoming (platform, id) WHERE NOT handled",
        "CREATE INDEX incoming_age ON incoming (created) WHERE handled",
    )


# Keys are forgotten after three days: no update is delivered again that late, and after a quiet week ids start anew.
FORGET = "DELETE FROM incoming WHERE handled AND created < now() - interval '3 days'"
STORE = """
    INSERT INTO incoming (platform, key, payload)
    SELECT $1, key, payload FROM unnest($2::text[], $3::text[]) WITH ORDINALITY AS given (key, payload, place)
    ORDER BY place ON CONFLICT DO NOTHING"""


async def store(platform: str, updates: Sequence[RawUpdate]) -> None:
    await fetch(STORE, platform, [update.key for update in updates], [json.dumps(update.payload) for update in updates])


async def forget_old() -> None:
    await fetch(FORGET)


async def waiting(platform: str) -> list[Incoming]:
    return await Incoming.query("SELECT * FROM incoming WHERE platform = $1 AND NOT handled ORDER BY id", platform)


async def handle(listener: Listener, row: Incoming, update: Said | Pressed | None) -> str:
    """Act on an update and mark it, in one transaction. Returns what a pressed button should say."""
    try:
        async with transaction():
            await row.change(handled=True, payload="")
            return await listener.hear(update) if update else ""
    except OUTAGES:
        raise
    except Exception as error:  # one bad update must not hold up those behind it
        problem, kept = explain(error), "" if isinstance(error, Refusal) else repr(update)
    async with transaction():
        await row.change(handled=True, payload=kept)
        if update:
            await listener.tell(update.chat, problem)
    return problem
