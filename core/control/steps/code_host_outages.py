"""Short outages of a code host are waited out in silence. A long one is told, once for each workspace."""

import math

from core.base.code_hosts.rest_client import Away
from core.team.workspace import events, threads
from core.team.workspace.workspaces import changing

TOLD_AFTER_SECONDS = 3600
TOLD = math.inf

_waited: dict[tuple[int, str], float] = {}
"""By workspace and waiter, since one address of a host's can fail while the others answer."""


async def note(workspace_id: int, waiter: str, away: Away, next_wait: float) -> None:
    """Waits are added up, so neither a pause nor a sleep of the machine counts as an outage."""
    waited = _waited.get(key := (workspace_id, waiter), 0)
    if waited < TOLD_AFTER_SECONDS:
        _waited[key] = waited + next_wait
        return
    is_told = any(other[0] == workspace_id and seconds == TOLD for other, seconds in _waited.items())
    _waited[key] = TOLD
    if not is_told:
        async with changing(workspace_id):
            news = f"{away} That has held up {waiter} for an hour. Nothing is lost, and it goes on by itself."
            await events.emit(await threads.home(workspace_id), "notice", news)


def end(workspace_id: int, waiter: str) -> None:
    _waited.pop((workspace_id, waiter), None)
