"""A source's files: those of a commit, or those of a plain folder.

A link is never followed: one that leaves the source must not be read, and any other would repeat a file.
"""

import asyncio
import os
import stat
import tempfile
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Protocol

from core.base.system.git import GitFailure, Repository
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.knowledge.source_files import skip_rules

FILES_AT_ONCE = 50
BYTES_AT_ONCE = 400_000
FEW_FILES = 100
_RULES = ".gitattributes"
_NOT_OURS = ("linguist-generated", "linguist-vendored")


@dataclass(frozen=True, slots=True)
class File:
    path: str
    """Relative to the source, and fit to be stored."""
    version: str
    """Changes whenever the content does."""
    size: int
    handle: str
    """What its tree finds it by."""


class Tree(Protocol):
    async def files(self) -> dict[str, File]:
        """By path, less those that are skipped for their name or size."""

    async def contents(self, files: Sequence[File]) -> list[bytes | None]:
        """None for one that can no longer be read."""


@dataclass(frozen=True)
class Commit:
    repository: Repository
    commit: str

    async def changed_since(self, earlier: str) -> list[str] | None:
        """None if it takes a look at every file to tell which count."""
        try:
            paths = await self.repository.names("diff-tree", "-r", "-z", "--name-only", earlier, self.commit)
        except GitFailure:
            return None
        is_plain = not any(path.endswith(_RULES) or len(path) > skip_rules.LONGEST_PATH for path in paths)
        return paths if is_plain and len(paths) <= FEW_FILES else None

    async def files_among(self, paths: Collection[str]) -> dict[str, File]:
        rules = {str(folder / _RULES) for path in paths for folder in PurePosixPath(path).parents}
        found = await self._files(*paths, *rules) if paths else {}
        return {path: found[path] for path in map(well_formed, paths) if path in found}

    async def files(self) -> dict[str, File]:
        return await self._files()

    async def _files(self, *paths: str) -> dict[str, File]:
        entries = await self.repository.names("ls-tree", "-r", "-l", "-z", self.commit, "--", *paths)
        found = await asyncio.to_thread(lambda: _wanted(_blobs(entries)))
        marked = await self._marked_generated(found)
        return {path: file for path, file in found.items() if path not in marked}

    async def contents(self, files: Sequence[File]) -> list[bytes | None]:
        asked = "".join(f"{file.handle}\n" for file in files)
        output, start = os.fsencode(await self.repository.run("cat-file", "--batch", stdin=asked)), 0
        contents: list[bytes | None] = []
        for file in files:
            start = output.index(b"\n", start) + 1
            contents.append(output[start : start + file.size])
            start += file.size + 1
        return contents

    async def _marked_generated(self, found: dict[str, File]) -> set[str]:
        rules = [file for path, file in found.items() if path.endswith(_RULES)]
        if not rules or not any(b"linguist-" in (data or b"") for data in await self.contents(rules)):
            return set()
        async with self.repository.index_at(self.commit) as env:
            command = ("check-attr", "--cached", "--stdin", "-z", *_NOT_OURS)
            said = (await self.repository.run(*command, stdin="\0".join(found), env=env)).split("\0")
        return {path for path, value in zip(said[::3], said[2::3], strict=False) if value in ("set", "true")}


@dataclass(frozen=True)
class Folder:
    path: Path

    async def files(self) -> dict[str, File]:
        found = await self.every_file()
        return await asyncio.to_thread(_wanted, iter(found))

    async def every_file(self) -> list[File]:
        """Whatever its name or size. Git walks the folder, since it knows what a .gitignore means."""
        if not self.path.is_dir():
            raise Refusal(f"There is no folder at {self.path}.")
        with tempfile.TemporaryDirectory() as scratch:
            walker = Repository(Path(scratch))
            await walker.run("init", "--quiet", "--template=")
            names = await walker.names(f"--work-tree={self.path}", "ls-files", "-z", "--others", "--exclude-standard")
        return await asyncio.to_thread(lambda: [file for name in names if (file := self._look_at(name))])

    async def contents(self, files: Sequence[File]) -> list[bytes | None]:
        return await asyncio.to_thread(lambda: [self._read(file) for file in files])

    def _look_at(self, name: str) -> File | None:
        with suppress(OSError):
            seen = (self.path / name).lstat()
            if stat.S_ISREG(seen.st_mode):
                return File(well_formed(name), f"{seen.st_ctime_ns:x}-{seen.st_size:x}", seen.st_size, name)
        return None

    def _read(self, file: File) -> bytes | None:
        path = self.path / file.handle
        with suppress(OSError):
            if path.resolve().is_relative_to(self.path.resolve()):
                with path.open("rb") as opened:
                    return opened.read(skip_rules.LARGEST_FILE + 1)
        return None


async def texts(tree: Tree, files: Sequence[File]) -> list[str | None]:
    """None for a file that is skipped for its content."""
    pairs = zip(files, await tree.contents(files), strict=True)
    return await asyncio.to_thread(
        lambda: [None if data is None else skip_rules.text_of(file.path, data) for file, data in pairs]
    )


def in_batches(files: Sequence[File]) -> Iterator[list[File]]:
    """Small enough that no batch holds up the event loop, or much memory."""
    batch: list[File] = []
    for file in files:
        if batch and (len(batch) == FILES_AT_ONCE or sum(each.size for each in batch) + file.size > BYTES_AT_ONCE):
            yield batch
            batch = []
        batch.append(file)
    if batch:
        yield batch


def _blobs(entries: list[str]) -> Iterator[File]:
    for entry in entries:
        facts, _, path = entry.partition("\t")
        mode, _, blob, size = facts.split()
        if mode.startswith("100"):
            yield File(well_formed(path), blob, int(size), blob)


def _wanted(files: Iterator[File]) -> dict[str, File]:
    return {
        file.path: file for file in files if file.size <= skip_rules.LARGEST_FILE and skip_rules.is_wanted(file.path)
    }
