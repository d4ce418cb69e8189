"""Brings a workspace's knowledge up to date: from its sources, and from what was written."""

import logging
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from core.base.store.database import OUTAGES
from core.base.system.helper_process import Worker
from core.base.system.refusal import Refusal
from core.knowledge import page_index, source_sync
from core.knowledge.export import vault
from core.knowledge.outlines.outliner import new_parser
from core.knowledge.source_files.file_trees import Commit, Folder, Tree
from core.knowledge.source_sync import Progress, Synced
from core.team.workspace import people, sources
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace
from core.work.repositories import mirrors

log = logging.getLogger(__name__)


def quietly(what: str, done: int, total: int) -> None:
    pass


async def index(person: Person, workspace: Workspace, home: Path, progress: Progress = quietly) -> list[Synced]:
    await people.require(person, workspace, "member")
    return await follow_sources(home, workspace.id, progress)


async def follow_sources(home: Path, workspace_id: int, progress: Progress = quietly) -> list[Synced]:
    async with alone(home, f"sources-{workspace_id}"), new_parser() as parser:
        await source_sync.forget_removed(workspace_id)
        synced = [await _follow(home, source, parser, progress) for source in await sources.of(workspace_id)]
    await follow_notes(home, workspace_id)
    return synced


async def follow_notes(home: Path, workspace_id: int) -> None:
    async with alone(home, f"notes-{workspace_id}"):
        await page_index.refresh(workspace_id)
    if await vault.folder_of(workspace_id):
        await _follow_with_vault(home, workspace_id)


async def _follow_with_vault(home: Path, workspace_id: int) -> None:
    """A folder that is gone, as on a disk that is not plugged in, catches up when it is back."""
    async with alone(home, f"export-{workspace_id}"):
        if not (folder := await vault.folder_of(workspace_id)) or not folder.is_dir():
            return
        if source := await vault.source_around(workspace_id, folder):
            log.warning("The vault in %s is not updated, since it lies in the source %s.", folder, source.name)
            return
        try:
            await vault.update(await Workspace.get(workspace_id), folder, everything=False)
        except OUTAGES:
            raise
        except OSError as error:
            log.warning("The vault in %s could not be updated: %s.", folder, error.strerror)


async def _follow(home: Path, source: Source, parser: Worker, progress: Progress) -> Synced:
    """What is known of a source that cannot be read stays, and holds up no other."""
    try:
        return await source_sync.sync(source, await _tree_of(home, source), parser, progress)
    except Refusal as refusal:
        return Synced(source.name, problem=str(refusal))


async def _tree_of(home: Path, source: Source) -> Tree:
    if not source.branch:
        return Folder(source.folder)
    mirror = mirrors.mirror_of(home, source)
    tip = await mirrors.users_repository(source).resolve(f"refs/heads/{source.branch}")
    if not tip or not (mirror.path / mirrors.TARGET).exists() or await mirror.resolve(mirrors.TARGET) != tip:
        tip = await mirrors.last_seen(home, source)
    return Commit(mirror, tip)


@asynccontextmanager
async def alone(home: Path, name: str) -> AsyncIterator[None]:
    """`up` and a command may want to do the same work."""
    from filelock import AsyncFileLock

    async with AsyncFileLock(home / "knowledge" / f"{name}.lock", run_in_executor=False):
        yield
