"""Our mirror of each source, and the checkouts that borrow its objects. A mirror is never pruned."""

import asyncio
import shutil
from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from core.base.system.file_watch import FileWatch
from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import (
    branch_renames,
    folders,
    mirror_tags,
    partial_clones,
    plain_folders,
    remotes,
    submodules,
)
from core.work.repositories.remotes import QUIETLY

TARGET = "refs/pocketcrew/target"

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class _Seen:
    """The files in which the user's branch is kept, as they were when the reading copy was last made."""

    target: tuple[str, bool]
    watch: FileWatch


_seen: dict[Path, _Seen] = {}


def mirror_of(home: Path, source: Source) -> Repository:
    return Repository(folders.mirror(home, source))


def tip_on_disk(mirror: Repository) -> str:
    """The target branch as it was last brought in, with no process started; empty if it never was."""
    return (mirror.path / TARGET).read_text().strip() if (mirror.path / TARGET).exists() else ""


def users_repository(source: Source) -> Repository:
    if not (source.folder / ".git").exists():
        raise Refusal(
            f"The repository of {source.name} is no longer at {source.path}: "
            "put it back there, or give its new place to `pocketcrew source add`."
        )
    return Repository(source.folder, users_own=True)


async def sync(home: Path, source: Source) -> str:
    """Bring the target branch into the mirror, and return its tip."""
    if not source.branch:
        async with kept_folder(home, source) as folder:
            return await folder.snapshot()
    if source.lands_on_remote:
        return await fetch_remote(home, source, f"refs/heads/{source.branch}", TARGET)
    if source.cloned:
        await _follow_remote(home, source)
    return await _from_users(home, source)


async def _follow_remote(home: Path, source: Source) -> None:
    """Nobody else pulls in a clone of ours. It stays as it is while offline, or while it has merges to push."""
    async with _locks[source.folder]:
        with suppress(GitFailure):
            await remotes.as_user(
                home, source, source.folder, "pull", "--quiet", "--ff-only", source.remote, source.branch
            )


async def _from_users(home: Path, source: Source) -> str:
    mirror = mirror_of(home, source)
    async with _fetching(mirror, source, TARGET):
        refs = await mirror_tags.listing(users_repository(source), f"refs/heads/{source.branch}")
        if not any(line.endswith(f" refs/heads/{source.branch}") for line in refs):
            await branch_renames.follow(source, users_repository(source))
        await _fetch_branch(home, source, mirror)
        await mirror_tags.bring(mirror, source.folder, refs, f"+refs/heads/{source.branch}:{TARGET}")
        return await mirror.resolve(TARGET)


async def _fetch_branch(home: Path, source: Source, mirror: Repository) -> None:
    bring = partial(fetch, mirror, source.folder, f"+refs/heads/{source.branch}:{TARGET}", "--update-shallow")
    try:
        await bring()
    except GitFailure:
        if not (promisor := await partial_clones.promisor_of(users_repository(source))):
            raise
        await partial_clones.complete(home, source, mirror, promisor)
        await bring()


async def last_seen(home: Path, source: Source) -> str:
    """As `sync` for a repository, but a remote's branch is taken as it was last fetched."""
    mirror = mirror_of(home, source)
    if not source.lands_on_remote:
        return await _from_users(home, source)
    return await (mirror.resolve(TARGET) if (mirror.path / TARGET).exists() else sync(home, source))


async def fetch_remote(home: Path, source: Source, theirs: str, ours: str, fork: str = "") -> str:
    """Bring the remote's ref `theirs` into the mirror as `ours`, with the user's credentials, and return its tip.

    `fork` is an address in place of the remote's.
    """
    try:
        return await _fetch_remote(home, source, theirs, ours, fork)
    except GitFailure as failure:
        is_target = theirs == f"refs/heads/{source.branch}" and source.lands_on_remote and not fork
        if not (is_target and "couldn't find remote ref" in str(failure)):
            raise
        if await users_repository(source).resolve(theirs):
            raise GitFailure(
                f"{source.remote} has no branch {source.branch}. If it was renamed there, rename yours too, with "
                f"`git branch -m {source.branch} NEW`. Else push it, or choose another with `pocketcrew source set`."
            ) from None
    await branch_renames.follow(source, users_repository(source))
    return await _fetch_remote(home, source, f"refs/heads/{source.branch}", ours, fork)


async def _fetch_remote(home: Path, source: Source, theirs: str, ours: str, fork: str) -> str:
    mirror, url = mirror_of(home, source), fork or await remotes.address(source)
    async with _fetching(mirror, source, ours):
        if not await mirror.resolve(TARGET):  # most of it is on this machine, and a shallow clone stays shallow
            with suppress(GitFailure):  # as from a partial clone
                await fetch(mirror, source.folder, "+HEAD:refs/pocketcrew/seed", "--update-shallow")
        refspec = f"+{theirs}:{ours}"
        await remotes.as_user(home, source, mirror.path, "fetch", *QUIETLY, "--update-shallow", "--", url, refspec)
        if ours == TARGET:
            tags = await mirror_tags.listing(users_repository(source))
            await mirror_tags.bring(mirror, source.folder, tags, "+HEAD:refs/pocketcrew/seed")
        return await mirror.resolve(ours)


@asynccontextmanager
async def _fetching(mirror: Repository, source: Source, ref: str) -> AsyncIterator[None]:
    theirs = users_repository(source)
    async with _locks[mirror.path]:
        if not (mirror.path / "refs" / "pocketcrew").is_dir():
            await _init(mirror.path, await theirs.run("rev-parse", "--show-object-format"), "--bare")
        for lock in (mirror.path / "shallow.lock", mirror.path / f"{ref}.lock"):
            lock.unlink(missing_ok=True)  # only a killed fetch can have left it
        yield


@asynccontextmanager
async def kept_folder(home: Path, source: Source) -> AsyncIterator[plain_folders.Folder]:
    mirror = mirror_of(home, source)
    async with _locks[mirror.path]:
        if not (mirror.path / "objects").is_dir():
            await _init(mirror.path, "sha1", "--bare")
        yield plain_folders.Folder(mirror, source.folder, TARGET)


async def fetch(into: Repository, origin: Path, refspec: str, *options: str) -> None:
    await into.run("fetch", *QUIETLY, *options, str(origin), refspec)


async def check_out(home: Path, source: Source, commit: str, folder: Path, branch: str = "") -> Repository:
    """A new shared clone at `commit`. It has no remote, so there is nowhere to push to."""
    await folders.remove(folder)
    clone = await borrowing(folders.mirror(home, source), commit, folder)
    add_refs(home, source, folder)
    await clone.run("checkout", "--quiet", "-B", branch or source.target, commit)
    await _fill_submodules(home, source, commit, folder)
    return clone


def add_refs(home: Path, source: Source, folder: Path) -> None:
    """What builds look for in a new checkout: the tags, and the target branch as `origin` would have it."""
    mirror = mirror_of(home, source)
    tip = tip_on_disk(mirror)
    mirror_tags.put_in(mirror.path, folder, [f"{tip} refs/remotes/origin/{source.target}"] if tip else [])


async def submodules_of(home: Path, source: Source, commit: str) -> dict[Path, str]:
    """Their commits by path, once those are in the mirror."""
    mirror = mirror_of(home, source)
    async with _locks[mirror.path]:
        return await submodules.bring(home, source, mirror, commit, TARGET)


async def _fill_submodules(home: Path, source: Source, commit: str, folder: Path) -> None:
    for path, link in (await submodules_of(home, source, commit)).items() if (folder / ".gitmodules").exists() else ():
        if (folder / path).resolve() == folder.resolve() / path:
            inner = await borrowing(folders.mirror(home, source), link, folder / path)
            await inner.run("checkout", "--quiet", "--force", "--detach", link)


async def borrowing(mirror: Path, commit: str, folder: Path) -> Repository:
    await _init(folder, _format_of(commit))
    (folder / ".git/objects/info/alternates").write_text(f"{mirror / 'objects'}\n")
    if (mirror / "shallow").exists():
        shutil.copy(mirror / "shallow", folder / ".git")
    return Repository(folder)


async def refresh_reading_copy(home: Path, source: Source) -> None:
    """This runs before every turn, so it starts no process unless the branch has moved, and waits for no remote."""
    folder = folders.reading_copy(home, source)
    async with _locks[folder]:
        seen, target = _seen.get(folder), (source.branch, source.lands_on_remote)
        if seen and seen.target == target and not seen.watch.has_changed():
            return
        fetched = [folders.mirror(home, source) / TARGET] if source.lands_on_remote else []
        watch = FileWatch.of([*await files_of_branch(source), *fetched])
        await show(home, source, await last_seen(home, source), folder)
        _seen[folder] = _Seen(target, watch)


async def files_of_branch(source: Source) -> list[Path]:
    """Those of the user's repository, one of which changes when the target branch moves."""
    git_folder = source.folder / await users_repository(source).run("rev-parse", "--git-common-dir")
    return [git_folder / name for name in (f"refs/heads/{source.branch}", "packed-refs", "reftable/tables.list")]


async def show(home: Path, source: Source, commit: str, folder: Path) -> None:
    """Make or move a checkout in which nobody writes."""
    try:
        await Repository(folder).run("checkout", "--quiet", "--force", "-B", source.target, commit)
        await _fill_submodules(home, source, commit, folder)
    except GitFailure:
        await check_out(home, source, commit, folder)


async def begin_mirror(mirror: Repository, commit: str) -> None:
    """If there is none yet, for objects like `commit`."""
    if not (mirror.path / "objects").is_dir():
        await _init(mirror.path, _format_of(commit), "--bare")


def _format_of(commit: str) -> str:
    return "sha256" if len(commit) == 64 else "sha1"


async def _init(folder: Path, object_format: str, *options: str) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    await Repository(folder).run("init", "--quiet", "--template=", f"--object-format={object_format}", *options)
