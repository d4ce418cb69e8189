"""A clock that ran fast and is set back leaves stored times in the future. This brings them back to the present.

Left there, they would stop schedules, digests and watchdogs, and count old spending in every day's budget.
"""

import logging
from datetime import datetime, timedelta

from core.base.store import schema_catalogue
from core.base.store.database import fetch, fetch_value, transaction
from core.base.store.rows import now
from core.base.store.schema_catalogue import quoted

log = logging.getLogger(__name__)

SLACK = timedelta(minutes=2)
"""Machines' clocks may differ by a minute."""
LONGEST_STEP = timedelta(days=400)
"""Further back, it may well be the clock that is wrong now, as after a flat battery. History then keeps its dates."""
WITHOUT_HISTORY = (
    *("schedule", "watchdog", "workspace", "person", "agent", "outage", "spell", "place", "worker"),
    *("web_key", "pairing_code", "incoming", "pgqueuer"),
)
DUE = (("agent", "retry_at"), ("outage", "until"), ("spell", "until"), ("outside_mail", "due"))
"""They belong in the future, so they show nothing. They become due now, and whatever still holds is found again."""
LEFT_ALONE = (("plan_window", "resets"),)
"""By the provider's clock."""

# They go into the last minute, in their order. $1 is now, and $2 the latest of them.
BRING_BACK = """
    UPDATE {table} SET {column} = $1::timestamptz - interval '1 minute' * greatest(
        extract(epoch FROM $2::timestamptz - {column}) / extract(epoch FROM $2::timestamptz - $1::timestamptz), 0
    ) WHERE {column} > $1::timestamptz + interval '10 seconds'"""
EVENTS_SEEN_UNTIL = """
    UPDATE watchdog SET state = to_json($1::timestamptz)::text
    WHERE CASE WHEN kind = 'event' AND state LIKE '"2%' THEN trim('"' FROM state)::timestamptz > $1 END"""


def is_in_the_future(stored: datetime) -> bool:
    return stored > now() + SLACK


async def repair() -> None:
    """Reads every table, so it is for a start, and for when the clock is known to have gone back."""
    columns = await _time_columns()
    past = [f"SELECT max({quoted(name)}) FROM {quoted(table)}" for table, name in columns if (table, name) not in DUE]
    latest = await fetch_value(f"SELECT max(max) FROM ({' UNION ALL '.join(past)}) AS each")
    if not (latest and is_in_the_future(latest)):
        return
    moment = now()
    log.warning("The clock has gone back: stored times went up to %s. Schedules go on from now.", latest.date())
    await fetch(EVENTS_SEEN_UNTIL, moment)
    for table, name in sorted(columns, key=lambda column: column not in DUE):  # after a kill, the rest still shows
        if latest - moment <= LONGEST_STEP or table in WITHOUT_HISTORY:
            await fetch(BRING_BACK.format(table=quoted(table), column=quoted(name)), moment, latest)


async def _time_columns() -> list[tuple[str, str]]:
    async with transaction() as connection:
        tables = await schema_catalogue.tables(connection)
    return [
        (table, name)
        for table, columns in tables.items()
        for name, kind in columns.items()
        if kind == "timestamp with time zone" and (table, name) not in LEFT_ALONE and not table.startswith("pgqueuer_")
    ]
