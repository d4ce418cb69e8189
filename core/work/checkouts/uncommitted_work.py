"""What the user has not committed in a checkout of theirs: copying it, and with their yes putting it in a stash."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.work.checkouts.clones import LARGEST_CHANGE, LEFT_BY_TOOLS

MOST_FILES = 5_000
_WHOLE_INDEX = {"GIT_CONFIG_PARAMETERS": "'core.splitIndex=false' 'index.sparse=false'"}
_BY_US = {
    f"GIT_{who}_{what}": value
    for who in ("AUTHOR", "COMMITTER")
    for what, value in (("NAME", "pocketcrew"), ("EMAIL", "pocketcrew@localhost"))
}


@dataclass(frozen=True)
class Edits:
    changed: list[str]
    """Each is as the working folder has it, which may be not at all."""
    untracked_now: list[str]
    """Taken out of git, and perhaps still there as ignored files."""

    @property
    def paths(self) -> list[str]:
        return sorted({*self.changed, *self.untracked_now})


async def edits_in(checkout: Repository) -> Edits:
    """Less ignored files, what tools leave behind, and repositories inside it."""
    status = await checkout.names("status", "--porcelain", "-z", "--no-renames", "-uall", "--ignore-submodules=all")
    if unmerged := [entry[3:] for entry in status if "U" in entry[:2] or entry[:2] in ("AA", "DD")]:
        raise Refusal(f"{checkout.path} has a conflict in {unmerged[0]}: finish or abort that merge or rebase first.")
    changed = [entry[3:] for entry in status if entry[0] != "D" and not _stays_behind(entry)]
    sizes = {path: (checkout.path / path).lstat().st_size for path in changed if os.path.lexists(checkout.path / path)}
    if len(changed) > MOST_FILES or sum(sizes.values()) > LARGEST_CHANGE:
        raise Refusal(
            f"{checkout.path} has over {MOST_FILES:,} files or {LARGEST_CHANGE // 2**20} MB that are not committed, "
            f"such as {max(sizes, key=sizes.__getitem__, default=changed[0])}: have git ignore what is no source."
        )
    return Edits(changed, [entry[3:] for entry in status if entry[0] == "D"])


async def ignored_names(checkout: Repository) -> set[str]:
    """Of the files and folders that git ignores there, but for those that tools leave behind."""
    listed = await checkout.names("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
    return {Path(path).name for path in listed if not _is_left_by_tools(path)}


async def copy_to(mirror: Repository, checkout: Repository, head: str, edits: Edits, subject: str) -> str:
    """A commit on `head`, which the mirror must have. Nothing is written in the user's repository."""
    tree = await _tree_with(checkout, head, edits, _objects_of(mirror))
    if tree == await mirror.resolve(f"{head}^{{tree}}"):
        return head
    commit = await mirror.run("commit-tree", tree, "-p", head, stdin=subject)
    await mirror.run("update-ref", f"refs/pocketcrew/given/{commit}", commit)
    return commit


async def unlike(checkout: Repository, paths: list[str], mirror: Repository, commit: str) -> list[str]:
    """Those of `paths` that the checkout has otherwise than the mirror's `commit`. Neither repository is written to."""
    async with checkout.index_at(commit, _objects_of(mirror) | _WHOLE_INDEX) as env:
        await _stage(checkout, paths, env, "--info-only")
        listed = await checkout.names("diff-index", "--cached", "--name-only", "-z", commit, env=env)
    return sorted(set(paths) & set(listed))


async def stash(checkout: Repository, paths: list[str], message: str) -> None:
    """As `git stash push --all -- PATHS` would, which fails on a path that `git rm` or `git mv` has taken away."""
    head, staged = await checkout.resolve("HEAD"), await checkout.run("write-tree")
    tree = await _tree_with(checkout, head, Edits(paths, []), {})
    index = await checkout.run("commit-tree", staged, "-p", head, "-m", "index", env=_BY_US)
    commit = await checkout.run("commit-tree", tree, "-p", head, "-p", index, "-m", message, env=_BY_US)
    await checkout.run("stash", "store", "-m", message, commit, env=_BY_US)
    await _stage(checkout, paths, {})  # so that the new ones are known, and removed
    if edited := await checkout.names("diff-tree", "-r", "-z", "--name-only", head, tree):
        from_input = ("--pathspec-from-file=-", "--pathspec-file-nul")
        await checkout.run("restore", f"--source={head}", "--staged", "--worktree", *from_input, stdin=_listing(edited))


async def _tree_with(checkout: Repository, head: str, edits: Edits, env: Mapping[str, str]) -> str:
    async with checkout.index_at(head, {**env, **_WHOLE_INDEX}) as env:
        await checkout.run(
            "update-index", "--force-remove", "-z", "--stdin", stdin=_listing(edits.untracked_now), env=env
        )
        await _stage(checkout, edits.changed, env)
        return await checkout.run("write-tree", env=env)


def _objects_of(mirror: Repository) -> dict[str, str]:
    return {"GIT_OBJECT_DIRECTORY": str(mirror.path / "objects")}


async def _stage(checkout: Repository, paths: list[str], env: Mapping[str, str], *options: str) -> None:
    await checkout.run(
        "update-index", *options, "--add", "--remove", "--replace", "-z", "--stdin", stdin=_listing(paths), env=env
    )


def _listing(paths: list[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))


def _stays_behind(entry: str) -> bool:
    return entry.startswith("??") and (entry.endswith("/") or _is_left_by_tools(entry[3:]))


def _is_left_by_tools(path: str) -> bool:
    return any(Path(part).match(pattern) for part in Path(path).parts for pattern in LEFT_BY_TOOLS)
