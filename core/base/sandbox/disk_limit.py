"""Holds one command to its share of the disk, so that Postgres and chat always have room.

Asking how much is free costs nothing, and measuring a command's files is slow. So they are measured only once enough
has gone from the disk for it to matter.
"""

import os
import stat
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from core.base.system import file_birth

RESERVE = 10**9
"""What commands leave free, on a disk of three times that or more."""
LEAST_SHARE = 2 * 10**6
"""Even on a full disk, a command must be able to run that removes files."""
LARGE_FILE = 10**6
CROWDED_FOLDER = 1000
DEEPEST = 200
"""Only a runaway nests folders so deep, and what is below them cannot be measured."""
_BLOCK = 4096
_CLOCK_SLACK_SECONDS = 0.05


@dataclass(frozen=True)
class _Written:
    path: Path
    size: int
    is_new: bool
    """If not, it is a large file that was there before, and may have grown."""
    is_folder: bool
    folder: int
    """The descriptor of the folder that holds it, while the walk is there."""


class DiskShare:
    def __init__(self, folders: Sequence[Path], limit: int) -> None:
        """`folders` are all that the command can write to. With no `limit`, it may take half of what is free."""
        self._folders, self._began = folders, time.time() - _CLOCK_SLACK_SECONDS
        facts = self._disk()
        self._reserve = min(RESERVE, facts.f_blocks * facts.f_frsize // 3)
        self._free_at_start = self._last_free = free = self.free()
        self._floor = self._floor_at(free)
        self._taken = 0
        """What it had written when that was last measured, and all that anybody has written since."""
        self.size = min(limit or max(free // 2, LEAST_SHARE), max(free - self._floor, LEAST_SHARE))

    def free(self) -> int:
        """A disk is also full when it can hold no more files. Some file systems tell no size at all."""
        facts = self._disk()
        if not facts.f_blocks:
            return 2**50
        free = facts.f_bavail * facts.f_frsize
        return min(free, facts.f_favail * LARGE_FILE // 16) if facts.f_files else free

    def headroom(self) -> int:
        """How much more may go from the disk before the command's files must be measured."""
        free = self.free()
        self._floor = max(self._floor, self._floor_at(free))
        self._taken += max(self._last_free - free, 0)
        self._last_free = free
        return min(self.size - self._taken, free - self._floor)

    def is_overdrawn(self, pids: Iterable[int], *, sharers: int) -> bool:
        """Measures. `sharers` is how many commands run: one that took little of a filling disk is not to blame."""
        sizes = [each.size for each in self._written()]
        self._taken, free = sum(sizes) + _deleted_but_open(pids, self._began), self.free()
        weight = max(self._taken, len(sizes) * LARGE_FILE // 16)
        is_to_blame = weight >= max((self._free_at_start - free) // (2 * sharers), LEAST_SHARE // 2)
        if self._taken >= self.size * 0.95 or (free <= self._floor and is_to_blame):
            return True
        self._last_free, self._floor = free, self._floor_at(free)
        return False

    def take_back(self) -> list[Path]:
        """Remove the bulk of what it wrote, and say what that was. The builder's own work may be among the rest."""
        bulk = self._bulk()
        for each in self._written():
            if not bulk.keys().isdisjoint((each.path, *each.path.parents)):
                remove = os.rmdir if each.is_folder else os.unlink
                with suppress(OSError):
                    remove(each.path.name, dir_fd=each.folder)
        return list(bulk)

    def _bulk(self) -> dict[Path, int]:
        """Its large files and the folders that it has crowded, the largest first, until little is left."""
        sizes = _parts_of((each for each in self._written() if not self._is_history(each.path)), self.size)
        bulk, left = {}, sizes.total()
        slack = left // 25
        for path, size in sizes.most_common():
            if left > slack:
                bulk[path], left = size, left - size
        return bulk

    def _disk(self) -> os.statvfs_result:
        """With no sandbox, a command can remove its own folder."""
        return os.statvfs(next(filter(Path.exists, (*self._folders, *self._folders[0].parents))))

    def _floor_at(self, free: int) -> int:
        """On a disk that is already below the reserve, a command may still take a tenth of what is left."""
        return min(self._reserve, free - max(free // 10, LEAST_SHARE))

    def _is_history(self, path: Path) -> bool:
        """Git writes new files to hold the builder's earlier commits, and what it has staged."""
        return any(path.is_relative_to(folder / ".git") for folder in self._folders)

    def _written(self) -> Iterator[_Written]:
        for top in filter(Path.exists, self._folders):
            for parent, folders, files, descriptor in os.fwalk(top):
                is_deepest = parent.count(os.sep) >= DEEPEST
                for name in (*folders, *files):
                    with suppress(OSError):
                        yield from self._if_written(Path(parent, name), descriptor, is_deepest=is_deepest)
                if is_deepest:
                    folders.clear()

    def _if_written(self, path: Path, folder: int, *, is_deepest: bool) -> Iterator[_Written]:
        facts = os.stat(path.name, dir_fd=folder, follow_symlinks=False)
        if facts.st_ctime < self._began:
            return
        is_new, size = file_birth.of(path.name, folder, facts) >= self._began, facts.st_blocks * 512
        if stat.S_ISDIR(facts.st_mode):
            if is_new:
                yield _Written(path, self.size if is_deepest else size, is_new, True, folder)
        elif is_new or (facts.st_mtime >= self._began and LARGE_FILE <= facts.st_size <= self.size):
            yield _Written(path, size // max(facts.st_nlink, 1), is_new, False, folder)


def _parts_of(written: Iterable[_Written], share: int) -> Counter[Path]:
    """The sizes of the large files, and of the innermost new folders that hold files by the thousand.

    A file that was there before counts only if the new ones do not explain the trouble.
    """
    large: list[_Written] = []
    new_folders: set[Path] = set()
    counts: Counter[Path] = Counter()
    sizes: Counter[Path] = Counter()
    new_bytes = 0
    for each in written:  # a folder comes before its files, of which there may be millions
        if each.is_folder:
            new_folders.add(each.path)
        elif each.size >= LARGE_FILE:
            large.append(each)
        if each.is_new:
            new_bytes += each.size
            for folder in new_folders.intersection(each.path.parents):
                counts[folder] += 1
                sizes[folder] += max(each.size, _BLOCK)
    crowded = {folder for folder, count in counts.items() if count >= CROWDED_FOLDER}
    crowded -= {outer for folder in crowded for outer in folder.parents}
    parts = Counter({folder: sizes[folder] for folder in crowded})
    for each in large:
        if crowded.isdisjoint(each.path.parents) and (each.is_new or new_bytes < share // 2):
            parts[each.path] = each.size
    return parts


def _deleted_but_open(pids: Iterable[int], since: float) -> int:
    sizes = {}
    for pid in pids:
        with suppress(OSError):
            for link in Path(f"/proc/{pid}/fd").iterdir():
                with suppress(OSError):
                    facts = link.stat()
                    if stat.S_ISREG(facts.st_mode) and not facts.st_nlink and facts.st_ctime >= since:
                        sizes[facts.st_dev, facts.st_ino] = facts.st_blocks * 512
    return sum(sizes.values())
