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

RESERVE = 10**9
"""What commands leave free, on a disk of three times that or more."""
LEAST_SHARE = 2 * 10**6
"""Even on a full disk, a command must be able to run that removes files."""
LARGE_FILE = 10**6
CROWDED_FOLDER = 1000
_CLOCK_SLACK_SECONDS = 0.05


@dataclass(frozen=True)
class _Written:
    path: Path
    size: int
    folder: int
    """The descriptor of the folder that holds it, while the walk is there."""


class DiskShare:
    def __init__(self, folders: Sequence[Path], limit: int) -> None:
        """`folders` are all that the command can write to. With no `limit`, it may take half of what is free."""
        self._folders, self._began = folders, time.time() - _CLOCK_SLACK_SECONDS
        facts = os.statvfs(folders[0])
        self._reserve = min(RESERVE, facts.f_blocks * facts.f_frsize // 3)
        self._free_at_start = self._last_free = free = self.free()
        self._floor = self._floor_at(free)
        self._taken = 0
        """What it had written when that was last measured, and all that anybody has written since."""
        self.size = min(limit or max(free // 2, LEAST_SHARE), max(free - self._floor, LEAST_SHARE))

    def free(self) -> int:
        """A disk is also full when it can hold no more files. Some file systems tell no size at all."""
        facts = os.statvfs(self._folders[0])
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

    def take_back(self) -> None:
        """Remove the bulk of what it wrote: large files, and the small ones that it made by the thousand."""
        counts = Counter(folder for each in self._written() for folder in each.path.parents)
        crowded = {folder for folder, count in counts.items() if count >= CROWDED_FOLDER}
        crowded -= {outer for top in self._folders for outer in (top, *top.parents)}  # its work may be among those
        innermost = crowded - {outer for folder in crowded for outer in folder.parents}
        for each in self._written():
            is_bulk = each.size >= LARGE_FILE or not innermost.isdisjoint(each.path.parents)
            if is_bulk and not self._is_history(each.path):
                with suppress(OSError):
                    os.unlink(each.path.name, dir_fd=each.folder)

    def _floor_at(self, free: int) -> int:
        """On a disk that is already below the reserve, a command may still take a tenth of what is left."""
        return min(self._reserve, free - max(free // 10, LEAST_SHARE))

    def _is_history(self, path: Path) -> bool:
        """Git may have moved the builder's commits into a new file."""
        return any(path.is_relative_to(folder / ".git/objects") for folder in self._folders)

    def _written(self) -> Iterator[_Written]:
        for top in self._folders:
            for parent, _, names, descriptor in os.fwalk(top):
                for name in names:
                    with suppress(OSError):
                        facts = os.stat(name, dir_fd=descriptor, follow_symlinks=False)
                        if facts.st_ctime >= self._began:
                            yield _Written(Path(parent, name), facts.st_blocks * 512 // facts.st_nlink, descriptor)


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
