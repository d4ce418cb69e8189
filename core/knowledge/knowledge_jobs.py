"""The jobs by which a workspace's knowledge follows what changes."""

from core.base.jobs.queue import enqueue

SOURCES_JOB = "sources"
NOTES_JOB = "notes"


async def sources_changed(workspace_id: int) -> None:
    await enqueue(SOURCES_JOB, workspace_id)


async def notes_changed(workspace_id: int) -> None:
    """A page or a memory, which the search index and the vault have yet to get."""
    await enqueue(NOTES_JOB, workspace_id)
