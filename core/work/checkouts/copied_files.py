"""The user's untracked files that a source's clones need, such as a .env. They are copied in, and never committed."""

import asyncio
import hashlib
import json
import os
import re
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from zipfile import ZipFile

from core.base.jobs import errands
from core.base.system import worker_home
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.team.workspace.sources import Source
from core.work.repositories import folders

INCLUDE_FILE = ".worktreeinclude"
INSTALLED = ("node_modules", ".venv")
MOST_FILES = 2000
LARGEST = 200 * 10**6


async def put_in(home: Path, source: Source, folder: Path) -> None:
    """For a checkout in which no command has run yet."""
    if worker_home.worker_of(home):
        copied = await _from_main(home, source, folder)
    else:
        names = await asyncio.to_thread(_within_limits, source, await _wanted(home, source))
        copied = await asyncio.to_thread(_copy, source.folder, folder, names)
    _record(folder).write_text(json.dumps(copied))
    _digest_file(folder).write_text(await asyncio.to_thread(_digest, folder, copied))
    (folder / ".git/info").mkdir(exist_ok=True)
    with (folder / ".git/info/exclude").open("ab") as exclude:
        exclude.writelines(os.fsencode("/" + re.sub(r"([][*?\\ ])", r"\\\1", name) + "\n") for name in copied)


def made_in(folder: Path) -> list[str]:
    return json.loads(_record(folder).read_text()) if _record(folder).exists() else []


def digest_for(folder: Path) -> str:
    """Of the files as they were copied in."""
    return _digest_file(folder).read_text() if _digest_file(folder).exists() else ""


async def pack(home: Path, archive: Path, source: int) -> dict[str, int]:
    """On the main machine, for a worker. Returns each file's mode."""
    names = await _wanted(home, found := await Source.get(source))

    def write() -> dict[str, int]:
        with ZipFile(archive, "w", strict_timestamps=False) as packed:
            for name in (kept := _within_limits(found, names)):
                packed.write(found.folder / name, name)
        return {name: (found.folder / name).stat().st_mode & 0o777 for name in kept}

    return await asyncio.to_thread(write)


async def _from_main(home: Path, source: Source, folder: Path) -> list[str]:
    with tempfile.TemporaryDirectory(dir=home) as scratch:
        modes = await errands.ask("copies", into=(archive := Path(scratch, "files.zip")), source=source.id)
        await asyncio.to_thread(shutil.unpack_archive, archive, unpacked := Path(scratch, "files"))
        for name, mode in modes.items():
            (unpacked / name).chmod(mode)
        return await asyncio.to_thread(_copy, unpacked, folder, list(modes))


async def _wanted(home: Path, source: Source) -> list[str]:
    """As in Claude Code, the repository's own list reaches only files that are also ignored."""
    names: set[str] = set()
    if patterns := source.environment.files:
        names |= await _untracked(home, source, *(f"--exclude={each}" for each in patterns))
    if (listing := source.folder / INCLUDE_FILE).is_file() and not source.is_stand_in:
        listed = await _untracked(home, source, f"--exclude-from={listing}")
        names |= listed & await _untracked(home, source, "--exclude-standard")
        patterns += (listing.read_text(errors="replace"),)
    unasked = {name for name in INSTALLED if name not in " ".join(patterns)}
    return sorted(name for name in names if unasked.isdisjoint(Path(name).parts) and "\n" not in name)


async def _untracked(home: Path, source: Source, *matching: str) -> set[str]:
    kept_by_us = () if source.branch else (f"--git-dir={folders.mirror(home, source)}", f"--work-tree={source.folder}")
    theirs = Repository(source.folder, users_own=bool(source.branch))
    return set(await theirs.names(*kept_by_us, "ls-files", "-z", "--others", "--ignored", *matching))


def _within_limits(source: Source, names: list[str]) -> list[str]:
    names = [name for name in names if (source.folder / name).is_file()]
    if len(names) > MOST_FILES or sum((source.folder / name).stat().st_size for name in names) > LARGEST:
        raise Refusal(
            f"{source.name} has over {MOST_FILES:,} files or {LARGEST // 10**6} MB to copy into each clone: "
            f"narrow `pocketcrew source set --copy`, or {INCLUDE_FILE}."
        )
    return names


def _copy(origin: Path, folder: Path, names: list[str]) -> list[str]:
    copied = []
    for name in names:
        spot = folder / name
        # The commit may have a link or a file on the way there, and we write with our own rights.
        if os.path.realpath(spot) == str(folder.resolve() / name) and not spot.exists():
            with suppress(FileExistsError, NotADirectoryError):
                spot.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(origin / name, spot)
                copied.append(name)
    return copied


def _digest(folder: Path, names: list[str]) -> str:
    each_one = [(name, hashlib.sha256((folder / name).read_bytes()).hexdigest()) for name in names]
    return hashlib.sha256(ascii(each_one).encode()).hexdigest()


def _digest_file(folder: Path) -> Path:
    return folder.with_name(f".{folder.name}.copied-digest")


def _record(folder: Path) -> Path:
    """Beside the checkout, where no command can write."""
    return folder.with_name(f".{folder.name}.copied")
