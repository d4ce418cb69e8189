"""The folders in which the user works on a source: its own, and its other worktrees."""

from dataclasses import dataclass
from pathlib import Path

from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import mirrors


@dataclass(frozen=True)
class UsersCheckout:
    source: Source
    folder: Path
    branch: str
    """Empty in a plain folder, and on no branch."""

    @property
    def repository(self) -> Repository:
        return Repository(self.folder, users_own=True)


async def of(source: Source) -> list[UsersCheckout]:
    if not source.branch:
        return [UsersCheckout(source, source.folder, "")]
    listing = await mirrors.users_repository(source).run("worktree", "list", "--porcelain")
    entries = [dict(line.partition(" ")[::2] for line in block.splitlines()) for block in listing.strip().split("\n\n")]
    return [
        UsersCheckout(source, Path(entry["worktree"]), entry.get("branch", "").removeprefix("refs/heads/"))
        for entry in entries
        if "bare" not in entry and Path(entry["worktree"]).is_dir()
    ]


def holding(checkouts: list[UsersCheckout], folder: Path) -> UsersCheckout | None:
    """The innermost, since a worktree may lie inside another."""
    around = [each for each in checkouts if folder.is_relative_to(each.folder)]
    return max(around, key=lambda each: len(each.folder.parts), default=None)
