"""Fills in the embeddings of a workspace's issues, pages and files."""

import asyncio
from collections.abc import Callable, Sequence
from functools import partial

from core.base.jobs.lanes import Lanes
from core.base.search import index_entries, model, search_processes
from core.base.search.index_entries import Backlog, Progress
from core.base.store.presence_connection import Presence
from core.base.system.helper_process import Worker
from core.base.system.settings import Settings
from core.knowledge.index import documents
from core.team.workspace import workspaces
from core.work.issues import issue_index

SETTLE_SECONDS = 3
WORTH_TELLING = 100
"""So many take long enough for `up` to say how they are going."""


async def fill_in(settings: Settings, workspace_id: int, progress: Progress | None = None) -> str:
    """Embed all that waits, on every core. Returns why search stays by words alone, if it does."""
    problem = await fill(settings, _backlogs(workspace_id), search_processes.embedder(), progress, insist=True)
    return f"Search is by words alone. {problem}" if problem else ""


async def fill(
    settings: Settings, backlogs: Sequence[Backlog], by: Worker, progress: Progress | None, *, insist: bool
) -> str:
    """Returns why there is no model, if there is none."""
    ready = await model.obtain(settings, by, insist=insist)
    for backlog in backlogs if ready.folder else ():
        if ids := await backlog.ids(ready.stamp):
            await index_entries.embed(ready, backlog, ids, by, progress)
    return ready.problem


async def keep_filled(settings: Settings, presence: Presence, tell: Callable[[str], None]) -> None:
    """Embeds whatever comes, at low priority, until it is cancelled."""
    if not model.is_wanted(settings):
        return
    async with Lanes(partial(_fill_behind, settings, tell)) as lanes:
        with presence.watch(index_entries.TOPIC) as nudges:
            await asyncio.sleep(SETTLE_SECONDS)  # the start has no time to spare
            for workspace in await workspaces.every():
                stamp = model.known(settings).stamp or "any"
                if [backlog for backlog in _backlogs(workspace.id) if await backlog.ids(stamp)]:
                    lanes.nudge(workspace.id)
            while True:
                lanes.nudge(await nudges.get())


async def _fill_behind(settings: Settings, tell: Callable[[str], None], workspace_id: int) -> float | None:
    told: set[tuple[str, int]] = set()

    def progress(what: str, done: int, total: int) -> None:
        if total >= WORTH_TELLING and (quarter := (what, done * 4 // total)) not in told:
            told.add(quarter)
            tell(f"Embedding {what} for search: {done:,} of {total:,}.")

    before = model.known(settings)
    problem = await fill(
        settings, _backlogs(workspace_id), search_processes.background_embedder(), progress, insist=False
    )
    if problem and problem != before.problem:
        tell(f"Search is by words alone. {problem}")
    return model.RETRY_SECONDS if problem else None


def _backlogs(workspace_id: int) -> list[Backlog]:
    return [issue_index.backlog(workspace_id), documents.backlog(workspace_id)]
