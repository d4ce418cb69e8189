"""Moves the user's branch forward, and touches nothing else of theirs."""

import asyncio
import os
from collections.abc import Iterator
from itertools import chain, islice
from pathlib import Path

from core.base.system.file_watch import FileWatch
from core.base.system.git import GitFailure, Repository
from core.team.workspace.sources import Source
from core.work.checkouts import users_checkouts
from core.work.repositories import folders, mirrors

MOST_FILES_NAMED = 10
UNFINISHED = {"MERGE_HEAD": "merge", "CHERRY_PICK_HEAD": "cherry-pick", "REVERT_HEAD": "revert"}
REBASES = ("rebase-merge", "rebase-apply")
WATCHED_IN_GIT = ("HEAD", "index", "index.lock", *UNFINISHED, *REBASES)
MOST_WATCHED_BELOW = 1000


async def obstacle(source: Source, paths: list[str]) -> str:
    """Why a change to `paths` cannot land now; empty when it can. Finding out takes no lock."""
    for tree, is_on_branch in await _work_trees(source):
        git_folder = Path(await tree.run("rev-parse", "--absolute-git-dir"))
        if _is_rebasing(git_folder, source.branch):
            return f"you are rebasing {source.branch} in {tree.path}. Finish or abort that"
        if not is_on_branch:
            continue
        for name, operation in UNFINISHED.items():
            if (git_folder / name).exists():
                return f"a {operation} of yours is unfinished in {tree.path}. Finish or abort it"
        if blocking := await _files_in_the_way(tree, paths):
            return f"your own uncommitted files are in the way: {_named(blocking)}. Commit, stash or move them"
    return ""


async def edits_in_the_way(source: Source, paths: list[str]) -> list[tuple[Repository, list[str]]]:
    """Each checkout of the target branch that has any, with them."""
    trees = [tree for tree, is_on_branch in await _work_trees(source) if is_on_branch]
    found = [(tree, await _files_in_the_way(tree, paths)) for tree in trees]
    return [(tree, blocking) for tree, blocking in found if blocking]


async def obstacle_in_folder(home: Path, source: Source, paths: list[str]) -> str:
    async with mirrors.kept_folder(home, source) as folder:
        blocking = await folder.in_the_way(paths)
    return (
        f"files of yours that we keep no history of are in the way: {_named(blocking)}. Move them" if blocking else ""
    )


async def watch(source: Source, paths: list[str]) -> FileWatch:
    """Of the files that tell whether a change to `paths` can land, and where the branch is."""
    trees = [source.folder]
    files: list[Path] = []
    if source.branch:
        trees, files = [], await mirrors.files_of_branch(source)
        for tree, is_on_branch in await _work_trees(source):
            git_folder = Path(await tree.run("rev-parse", "--absolute-git-dir"))
            files += [git_folder / name for name in WATCHED_IN_GIT]
            if is_on_branch:
                trees.append(tree.path)
    return await asyncio.to_thread(FileWatch.of, chain(files, *(_spots(tree, paths) for tree in trees)))


def _spots(tree: Path, paths: list[str]) -> Iterator[Path]:
    for path in paths:
        yield from (tree / each for each in (Path(path), *Path(path).parents))
        if not (tree / path).is_symlink():
            yield from islice((tree / path).rglob("*"), MOST_WATCHED_BELOW)


def tells_of_a_lock(error: str) -> bool:
    return ".lock" in error and "File exists" in error


async def land(home: Path, source: Source, commit: str, tip: str) -> bool:
    """Move the branch from `tip` to `commit`. False if the user has moved it meanwhile."""
    if not source.branch:
        async with mirrors.kept_folder(home, source) as folder:
            return await folder.land(commit, tip)
    theirs, branch = mirrors.users_repository(source), f"refs/heads/{source.branch}"
    offered = f"refs/pocketcrew/landing/{commit}"
    await mirrors.mirror_of(home, source).run("update-ref", offered, commit)
    await mirrors.fetch(theirs, folders.mirror(home, source), offered)
    if await theirs.resolve(branch) != tip:
        return False
    tree = next((tree for tree, is_on_branch in await _work_trees(source) if is_on_branch), None)
    try:
        if tree is None:
            await theirs.run("update-ref", "-m", "pocketcrew: merge", branch, commit, tip)
        else:
            plainly = ("--no-autostash", "--no-verify-signatures", "--no-squash", "--commit", "--no-stat", "--quiet")
            await tree.run("merge", "--ff-only", "--no-overwrite-ignore", *plainly, commit)
    except GitFailure:
        if await theirs.resolve(branch) == tip:
            raise
    return await theirs.contains(branch, commit)


def _named(paths: list[str]) -> str:
    return ", ".join(paths[:MOST_FILES_NAMED]) + (
        f" and {len(paths) - MOST_FILES_NAMED} more" if len(paths) > MOST_FILES_NAMED else ""
    )


async def _work_trees(source: Source) -> list[tuple[Repository, bool]]:
    """The user's checkouts, each with whether it has the target branch checked out."""
    return [(each.repository, each.branch == source.branch) for each in await users_checkouts.of(source)]


def _is_rebasing(git_folder: Path, branch: str) -> bool:
    names = (git_folder / kind / "head-name" for kind in REBASES)
    return any(name.exists() and os.fsdecode(name.read_bytes()).strip() == f"refs/heads/{branch}" for name in names)


async def _files_in_the_way(tree: Repository, paths: list[str]) -> list[str]:
    """Edited, staged, untracked and ignored files at a changed path, below one, or where one needs a folder."""
    changed = set(paths)
    parents = {str(parent) for path in paths for parent in Path(path).parents}
    status = await tree.names("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
    blocking = {entry[3:] for entry in status if entry[3:] in changed}
    tracked = set(await tree.names("ls-files", "-z"))
    for path in changed | parents:
        spot = tree.path / path
        if spot.is_symlink() or spot.is_file():
            blocking |= {path} - tracked
        elif path in changed and path not in tracked and spot.is_dir():
            blocking |= set(await tree.names("ls-files", "-z", "--others", "--", path))
    return sorted(blocking)
