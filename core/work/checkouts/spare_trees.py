"""Writing out a large repository takes longer than most of what is then done in it, so its checkouts are passed on.

A checkout is sealed when it is made. Before it is used again, all that is not exactly as it was then is removed, and
git writes what is missing. That rests on the time of a file's last change (its ctime), which no command can set.
"""

import asyncio
import contextvars
import logging
import os
import secrets
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PurePosixPath

from core.base.store.database import fetch_value
from core.base.system import folder_removal
from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import folders, mirrors

log = logging.getLogger(__name__)

LARGE = 3000
"""Files."""
MOST_SPARES = 2
LONGEST_WAIT_SECONDS = 1.5
_KEEP_TRUE_TIMES = ("ext4", "xfs", "btrfs", "zfs", "f2fs", "overlay")
"""On others, such as tmpfs, a write through mapped memory may leave a file's times alone."""
_NEEDED = "SELECT count(*) FROM issue WHERE source = $1 AND step IN ('preparing', 'building', 'checking')"

_spares: dict[Path, list[Path]] = {}
"""By their source's folder. Whatever else lies there is being made or removed, or was left by a kill."""
_being_made: dict[Path, asyncio.Task[None]] = {}
_removals: dict[Path, asyncio.Task[None]] = {}


async def check_out(
    home: Path, source: Source, commit: str, folder: Path, branch: str = "", *, for_good: bool = False
) -> Repository:
    """As `mirrors.check_out`, from a spare if there is one. One that is taken `for_good` leaves it to a check."""
    shelf = folders.spare_trees(home, source)
    await asyncio.gather(folders.remove(folder), folders.remove(_seal_of(folder)))
    if not (for_good or _spares.get(shelf)) and (task := _being_made.get(shelf)):
        await asyncio.wait([task])
    is_to_be_had = len(_spares.get(shelf, ())) > (1 if for_good else 0)
    if not (is_to_be_had and await _from_spare(home, source, commit, folder, branch)):
        await mirrors.check_out(home, source, commit, folder, branch)
    if not for_good:
        await asyncio.to_thread(_seal, folder, commit)
    elif _count_in(folder) >= LARGE:  # the smaller form, which git itself advises for many files
        await Repository(folder).run("update-index", "--index-version", "4")
    return Repository(folder)


def is_large(folder: Path) -> bool:
    return _seal_of(folder).exists()


def give_back(home: Path, source: Source, folder: Path) -> None:
    """Once nothing runs there any more. The folder is gone afterwards if it is worth keeping."""
    shelf = folders.spare_trees(home, source)
    if is_large(folder) and folder.is_dir() and not folder.is_symlink() and len(_spares.get(shelf, ())) < MOST_SPARES:
        spare = shelf / secrets.token_hex(8) / "tree"
        spare.parent.mkdir(parents=True)
        with suppress(OSError):  # a command has made it read-only
            folder.rename(spare)
            _seal_of(folder).rename(_seal_of(spare))
            _spares.setdefault(shelf, []).append(spare)


def make_ahead(home: Path, source: Source, commit: str) -> None:
    """For a check, while its builder works."""
    shelf = folders.spare_trees(home, source)
    if shelf not in _being_made or _being_made[shelf].done():
        _being_made[shelf] = asyncio.create_task(_make(home, source, commit), context=contextvars.Context())


def discard(home: Path, source: Source, folder: Path) -> None:
    """It is gone at once, and its space soon."""
    (shelf := folders.spare_trees(home, source)).mkdir(parents=True, exist_ok=True)
    _begin_removal(folder.rename(shelf / secrets.token_hex(8)))


async def drop_unless_needed(home: Path, source: Source) -> None:
    """A slow disk is not waited for."""
    shelf = folders.spare_trees(home, source)
    if not shelf.exists():
        return
    if not await fetch_value(_NEEDED, source.id):
        while (task := _being_made.get(shelf)) and not task.done():
            await asyncio.wait([task])
        _spares.pop(shelf, None)
        for folder in shelf.iterdir():
            _begin_removal(folder)
    if removals := [task for folder, task in _removals.items() if folder.parent == shelf]:
        await asyncio.wait(removals, timeout=LONGEST_WAIT_SECONDS)


def _begin_removal(folder: Path) -> None:
    async def remove() -> None:
        try:
            await folders.remove(folder)
        except OSError as error:  # it is tried again with the next
            log.info("%s could not be removed: %s", folder, error)
        finally:
            del _removals[folder]

    if folder not in _removals:
        _removals[folder] = asyncio.create_task(remove(), context=contextvars.Context())


async def _make(home: Path, source: Source, commit: str) -> None:
    if _spares.get(folders.spare_trees(home, source)) or not keeps_true_times(home):
        return
    folder = folders.spare_trees(home, source) / secrets.token_hex(8) / "tree"
    try:
        names = await mirrors.mirror_of(home, source).names("ls-tree", "-r", "-z", "--name-only", commit)
        if len(names) >= LARGE and ".gitmodules" not in names:
            await mirrors.check_out(home, source, commit, folder)
            await asyncio.to_thread(_seal, folder, commit)
            give_back(home, source, folder)
    except (Refusal, OSError) as error:  # the check will meet it too, and tell
        log.info("No spare checkout of %s was made: %s", source.name, error)
    await folders.remove(folder.parent)


async def _from_spare(home: Path, source: Source, commit: str, folder: Path, branch: str) -> bool:
    spare, seal = _spares[folders.spare_trees(home, source)].pop(), _seal_of(folder)
    folder.parent.mkdir(parents=True, exist_ok=True)
    mirror = mirrors.mirror_of(home, source)
    try:
        spare.rename(folder)
        _seal_of(spare).rename(seal)
        spare.parent.rmdir()
        sealed_at = (seal / "commit").read_text()
        changed = await mirror.names("diff", "-z", "--name-only", "--no-renames", sealed_at, commit, "--")
        if any(PurePosixPath(name).name in (".gitattributes", ".gitmodules") for name in changed):
            return False
        tracked = await mirror.names("ls-tree", "-r", "-z", "--name-only", sealed_at)
        if not await asyncio.to_thread(_scrub, folder, seal, tracked):
            return False
        clone = await mirrors.borrowing(mirror.path, commit, folder)
        mirrors.add_refs(home, source, folder)
        shutil.copy2(seal / "index", folder / ".git/index")
        await clone.run("checkout", "--quiet", "--force", "-B", branch or source.target, commit)
    except (GitFailure, OSError) as error:
        log.info("A spare checkout of %s could not be used: %s", source.name, error)
        return False
    finally:
        await folders.remove(seal)
    return True


def _seal(folder: Path, commit: str) -> None:
    """The index is git's list of the files as it wrote them. Its copy is made last, so its ctime is the seal's time."""
    if _count_in(folder) >= LARGE and keeps_true_times(folder.parent) and not (folder / ".gitmodules").exists():
        _seal_of(folder).mkdir()
        (_seal_of(folder) / "commit").write_text(commit)
        shutil.copy2(folder / ".git/index", _seal_of(folder) / "index")


def _count_in(folder: Path) -> int:
    """Of tracked files, as the index's header gives it."""
    with (folder / ".git/index").open("rb") as index:
        return int.from_bytes(index.read(12)[8:])


def _scrub(top: Path, seal: Path, tracked: list[str]) -> bool:
    """Leave only tracked files that nothing has touched. False if the top folder itself has been altered."""
    sealed_at, usual = (seal / "index").stat().st_ctime_ns, _manner_of(str(seal))
    if _manner_of(str(top)) != usual:
        return False
    files, inner = set(tracked), _folders_of(tracked)
    kept_folders = {""}
    for kind, changed_at, name in _listing(top):
        if name.rpartition("/")[0] not in kept_folders:
            continue
        if kind != "d":
            if name not in files or changed_at >= sealed_at:
                (top / name).unlink()
        elif name in inner and (changed_at < sealed_at or _manner_of(f"{top}/{name}") == usual):
            kept_folders.add(name)
        else:
            folder_removal.remove_large(top / name)
    return True


def _listing(top: Path) -> Iterator[tuple[str, int, str]]:
    """Each entry's kind, ctime and path, a folder before what is in it. A walk in Python would fight for its lock."""
    find = subprocess.run(["find", top, "-mindepth", "1", "-printf", r"%y %C@ %P\0"], capture_output=True)
    if find.returncode:
        raise OSError(os.fsdecode(find.stderr[-300:]))
    for entry in os.fsdecode(find.stdout).split("\0")[:-1]:
        kind, time, name = entry.split(" ", 2)
        seconds, _, fraction = time.partition(".")
        yield kind, int(seconds + fraction[:9].ljust(9, "0")), name


def _folders_of(files: list[str]) -> set[str]:
    found: set[str] = set()
    for name in files:
        while (name := name.rpartition("/")[0]) and name not in found:
            found.add(name)
    return found


def _manner_of(folder: str) -> tuple[int, int, list[str]]:
    facts = os.lstat(folder)
    return facts.st_mode, facts.st_gid, os.listxattr(folder)


def keeps_true_times(folder: Path) -> bool:
    import psutil

    mounts = [each for each in psutil.disk_partitions(all=True) if folder.is_relative_to(each.mountpoint)]
    innermost = max(reversed(mounts), key=lambda each: len(each.mountpoint), default=None)
    return sys.platform == "linux" and innermost is not None and innermost.fstype in _KEEP_TRUE_TIMES


def _seal_of(folder: Path) -> Path:
    """Beside the checkout, where no command can write."""
    return folder.with_name(f".{folder.name}.seal")
