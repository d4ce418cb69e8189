"""A repository that the user has moved is still the same source."""

from pathlib import Path

from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import mirrors
from core.work.repositories.source_inspection import Found


async def source_moved_to(home: Path, found: Found, among: list[Source]) -> Source | None:
    """The one whose repository is gone from its place, if `found` has the last commit that was seen of it."""
    if not found.branch or found.is_cloned or any(source.folder == found.folder for source in among):
        return None
    repository = Repository(found.folder, users_own=True)
    for source in among:
        is_gone = source.branch and not source.cloned and not (source.folder / ".git").exists()
        tip = mirrors.tip_on_disk(mirrors.mirror_of(home, source)) if is_gone else ""
        if tip and await repository.resolve(f"{tip}^{{commit}}"):
            return source
    return None
