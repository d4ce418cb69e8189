"""A repository or a plain folder that the user has moved is still the same source."""

from dataclasses import replace
from pathlib import Path

from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import mirrors
from core.work.repositories.source_inspection import Found


async def source_moved_to(home: Path, found: Found, among: list[Source]) -> Source | None:
    """The one that is gone from its place, if `found` has what was last seen of it."""
    if found.is_cloned or any(source.folder == found.folder for source in among):
        return None
    for source in among:
        tip = mirrors.tip_on_disk(mirrors.mirror_of(home, source))
        if tip and _is_gone(source) and await _is_at(home, source, tip, found):
            return source
    return None


def _is_gone(source: Source) -> bool:
    return not (source.cloned or (source.folder / ".git" if source.branch else source.folder).exists())


async def _is_at(home: Path, source: Source, tip: str, found: Found) -> bool:
    if bool(source.branch) != bool(found.branch):
        return False
    if source.branch:
        return bool(await Repository(found.folder, users_own=True).resolve(f"{tip}^{{commit}}"))
    async with mirrors.kept_folder(home, source) as folder:
        return await replace(folder, path=found.folder).is_as_last_seen()
