"""The loop breaker: the signs that agents are going round in circles."""

from collections import Counter
from datetime import timedelta

from core.base.engines.common.protocol import Tried
from core.base.store.database import fetch, fetch_value
from core.base.store.rows import now
from core.team.agents.agents import Agent

MOST_FAILED_CALLS = 5
MOST_FAILED_TURNS = 3
MOST_WAKINGS = 10
LOOK_BACK = timedelta(hours=12)
OWN_WATCHDOG = "own watchdog"
"""The origin of mail that an agent has arranged to be woken by."""

# Progress is a change to any issue, a person's message, their word on an earlier loop, or a stronger model.
CIRCLING = f"""
    WITH since AS (SELECT greatest(
        $2::timestamptz,
        (SELECT max(created) FROM event WHERE thread IN (SELECT id FROM thread WHERE workspace = $1) AND created > $2
            AND (kind = 'issue' OR kind = 'ask_closed' AND (SELECT kind FROM ask WHERE id = event.ask) = 'limit')),
        (SELECT max(created) FROM turn WHERE agent IN (SELECT id FROM agent WHERE workspace = $1) AND active > $2
            AND person IS NOT NULL),
        (SELECT max(created) FROM escalation WHERE agent IN (SELECT id FROM agent WHERE workspace = $1) AND issue <> 0)
    ) AS moment), lately AS (
        SELECT mail.* FROM turn JOIN mail ON mail.turn = turn.id, since
        WHERE turn.agent IN (SELECT id FROM agent WHERE workspace = $1) AND active > moment AND turn.created > moment
            AND wakes AND (from_agent IS NOT NULL OR origin = '{OWN_WATCHDOG}')
    )
    SELECT recipient, least(count(DISTINCT turn), (
        SELECT count(*) FROM lately AS sent WHERE coalesce(sent.from_agent, sent.recipient) = lately.recipient
    )) FROM lately GROUP BY recipient ORDER BY recipient"""
# A turn that failed before any request is an outage, which is retried and costs nothing.
FAILED_RUNNING = """
    SELECT count(*) FROM turn WHERE agent = $1 AND EXISTS (SELECT FROM model_call WHERE turn = turn.id)
        AND id > (SELECT coalesce(max(id), 0) FROM turn WHERE agent = $1 AND outcome <> 'failed')
        AND created > (SELECT coalesce(max(created), '-infinity') FROM ask WHERE agent = $1 AND kind = 'limit')
        AND created > (SELECT coalesce(max(created), '-infinity') FROM escalation WHERE agent = $1)"""


class Repeats:
    """Counts one turn's failed calls. Something new that works is progress, as an edit between two runs of a test."""

    def __init__(self) -> None:
        self._failures: Counter[str] = Counter()
        self._worked: set[int] = set()

    def note(self, tried: Tried) -> None:
        if tried.failed:
            self._failures[tried.call] += 1
        elif hash(tried.call) in self._worked:
            self._failures.pop(tried.call, None)
        else:
            self._worked.add(hash(tried.call))
            self._failures.clear()

    @property
    def stuck_on(self) -> str:
        return next((call for call, count in self._failures.items() if count >= MOST_FAILED_CALLS), "")


async def circle_of(agent: Agent) -> list[int]:
    """If it has woken others and been woken too often without progress: it, and those who do so with it."""
    wakings = {row[0]: row[1] for row in await fetch(CIRCLING, agent.workspace, now() - LOOK_BACK)}
    is_circling = wakings.get(agent.id, 0) >= MOST_WAKINGS
    return [each for each, count in wakings.items() if count >= MOST_WAKINGS / 2] if is_circling else []


async def keeps_failing(agent: Agent) -> bool:
    return bool(await fetch_value(FAILED_RUNNING, agent.id) >= MOST_FAILED_TURNS)
