"""The jobs that keep knowledge up to date while `up` runs."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from functools import partial
from pathlib import Path

from core.base.jobs.lanes import Lanes
from core.control.actions.knowledge import memory_acts
from core.knowledge.knowledge_jobs import NOTES_JOB, SOURCES_JOB
from core.team.workspace import workspaces

log = logging.getLogger(__name__)

SETTLE_SECONDS = 5.0
"""The start has no time to spare, so the indexing is not even imported until it is wanted."""
LOOK_AGAIN_SECONDS = 300
"""No job follows a person's own commit, or a change in a plain folder."""


@asynccontextmanager
async def knowledge_jobs(home: Path) -> AsyncIterator[dict[str, Callable[[int], None]]]:
    settled = asyncio.get_running_loop().time() + SETTLE_SECONDS
    async with Lanes(partial(_sources, home, settled)) as sources, Lanes(partial(_notes, home)) as notes:
        for workspace in await workspaces.every():
            sources.nudge(workspace.id)
        yield {SOURCES_JOB: sources.nudge, NOTES_JOB: notes.nudge}


async def _sources(home: Path, settled: float, workspace_id: int) -> float:
    await asyncio.sleep(settled - asyncio.get_running_loop().time())
    from core.control.actions.knowledge import index_acts

    await memory_acts.wrap_up_if_quiet(workspace_id)
    for synced in await index_acts.follow_sources(home, workspace_id):
        if synced.problem or synced.read:
            log.info("%s", synced)
    return LOOK_AGAIN_SECONDS


async def _notes(home: Path, workspace_id: int) -> None:
    from core.control.actions.knowledge import index_acts

    await index_acts.follow_notes(home, workspace_id)
