"""How much memory, how many processes and how much disk a command may take, and the guard that ends one past that.

The kernel holds what it can: by a control group where we may have one, and by the limits that any process can set.
The guard looks at the rest several times a second.
"""

import asyncio
import os
import signal
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from core.base.sandbox import cgroups
from core.base.sandbox.disk_limit import DiskShare
from core.base.system.text import well_formed
from core.base.system.text_length import one_line

if TYPE_CHECKING:
    from psutil import Process

MB = 10**6
MEMORY_RESERVE = 500 * MB
"""Below this much free memory on the machine, a command that holds a quarter of its limit is ended."""
PROCESSES_FOR_EACH_CORE, LEAST_PROCESSES = 256, 2048
LOOK_SECONDS, SHORTEST_LOOK_SECONDS = 0.2, 0.005
FASTEST_WRITING = 4000 * MB
"""In a second."""


@dataclass(frozen=True)
class Limits:
    """Zero follows the machine."""

    memory_mb: int = 0
    processes: int = 0
    disk_mb: int = 0

    @property
    def memory(self) -> int:
        return self.memory_mb * MB or machines_memory() // 2

    @property
    def most_processes(self) -> int:
        """Threads count too."""
        return self.processes or max(LEAST_PROCESSES, PROCESSES_FOR_EACH_CORE * (os.cpu_count() or 1))


class Guard:
    """For one command. `conclude` may walk the disk, so call it in a thread."""

    def __init__(self, limits: Limits, parents: cgroups.Parents | None, folders: Sequence[Path]) -> None:
        self._memory, self._processes = limits.memory, limits.most_processes
        self._disk = DiskShare(folders, limits.disk_mb * MB)
        self._group = parents.new_group(self._memory, self._processes) if parents else None
        self._scarce = min(MEMORY_RESERVE, machines_memory() // 10)
        self._is_overdrawn = False
        self._watched: tuple[int, Callable[[], int]] | None = None
        self._one_look = asyncio.Lock()
        self.verdict = ""
        """Which limit the command has passed, in words for its agent."""

    def prefix(self) -> list[str]:
        return self._group.prefix() if self._group else []

    def prelude(self) -> str:
        """Shell. Its limit on processes counts all of the user's, and lies above ours, so that we see ours passed."""
        processes = _tasks_on_the_machine() + self._processes + 64
        limits = f"ulimit -c 0; ulimit -f {self._disk.size // 1024}; ulimit -u {processes}"
        return f"{{ {limits}; echo 1000 >/proc/self/oom_score_adj; }} 2>/dev/null; "

    async def watch(self, pid: int, sharers: Callable[[], int]) -> None:
        """Returns once there is a verdict."""
        clock = asyncio.get_running_loop().time
        looked = clock()
        self._watched = pid, sharers
        try:
            while not self.verdict:
                async with self._one_look:
                    headroom = self._disk.headroom()
                    if headroom <= 0:
                        await asyncio.to_thread(self._measure_disk, pid, sharers())
                    elif clock() - looked >= LOOK_SECONDS:
                        await asyncio.to_thread(self._look, pid)
                        looked = clock()
                if not self.verdict:
                    await asyncio.sleep(min(max(headroom / FASTEST_WRITING, SHORTEST_LOOK_SECONDS), LOOK_SECONDS))
        finally:
            self._watched = None

    async def verdict_now(self) -> str:
        """Of a program that runs on. The kernel may have stopped one of its children since the last look."""
        async with self._one_look:
            if self._watched and not self.verdict:
                pid, sharers = self._watched
                await asyncio.to_thread(self._look, pid)
                if self._is_near_its_share:
                    await asyncio.to_thread(self._measure_disk, pid, sharers())
        return self.verdict

    def conclude(self, code: int | None, sharers: int) -> None:
        """Once its processes have been ended. The kernel may have stopped it before we looked."""
        self._look_at_group()
        if self._group:
            self._group.remove()
        met_largest_file = code in (128 + signal.SIGXFSZ, -signal.SIGXFSZ)
        if not self._is_overdrawn and (met_largest_file or self._is_near_its_share):
            self._judge_disk([], sharers)
        if self._is_overdrawn and (removed := self._disk.take_back()):
            names = well_formed(", ".join(each.name for each in removed))
            self.verdict += f". Removed: {one_line(names, 300)}"

    @property
    def _is_near_its_share(self) -> bool:
        return self._disk.headroom() <= self._disk.size // 20

    def _measure_disk(self, pid: int, sharers: int) -> None:
        """It stands still meanwhile, or it would write on."""
        tree = _tree(pid)
        _signal(tree, signal.SIGSTOP)
        try:
            self._judge_disk([each.pid for each in tree], sharers)
        finally:
            _signal(tree, signal.SIGKILL if self._is_overdrawn else signal.SIGCONT)

    def _judge_disk(self, pids: list[int], sharers: int) -> None:
        if self._disk.is_overdrawn(pids, sharers=sharers):
            self._is_overdrawn = True
            self.verdict = (
                f"it wrote more than its share of the disk, which was {self._disk.size // MB:,} MB at most "
                "(POCKETCREW_COMMAND_DISK_MB)"
            )

    def _look(self, pid: int) -> None:
        import psutil

        self._look_at_group()
        memory = psutil.virtual_memory()
        most = self._memory // 4 if memory.available < self._scarce else self._memory
        # Finding its processes means reading all of the machine's, and is needless while all together take little.
        may_have_too_many = not self._group and (sys.platform != "linux" or _tasks_on_the_machine() > self._processes)
        if not (may_have_too_many or memory.total - memory.available > most // 2):
            return
        tree = _tree(pid)
        if may_have_too_many and _total(tree, lambda each: each.num_threads()) > self._processes:
            self._say_too_many_processes()
        # The quick sum counts shared memory once for each process that has it.
        if _total(tree, lambda each: each.memory_info().rss) > most and _total(tree, _own_memory) > most:
            self._say_too_much_memory(most)

    def _look_at_group(self) -> None:
        if self._group and self._group.ran_out_of_memory:
            self._say_too_much_memory(self._memory)
        if self._group and self._group.ran_out_of_processes:
            self._say_too_many_processes()

    def _say_too_much_memory(self, most: int) -> None:
        why = "POCKETCREW_COMMAND_MEMORY_MB" if most == self._memory else "the machine has almost none left"
        self.verdict = f"it took more than {most // MB:,} MB of memory ({why})"

    def _say_too_many_processes(self) -> None:
        self.verdict = f"it started more than {self._processes:,} processes and threads (POCKETCREW_COMMAND_PROCESSES)"


def machines_memory() -> int:
    return min([os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"), *cgroups.own_memory_limits()])


def usable_cores() -> int:
    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min([allowed, *cgroups.own_core_limits()])


def _tasks_on_the_machine() -> int:
    import psutil

    if (load := Path("/proc/loadavg")).exists():
        return int(load.read_text().split()[3].partition("/")[2])
    return len(psutil.pids())


def _tree(pid: int) -> list["Process"]:
    import psutil

    with suppress(psutil.Error):
        leader = psutil.Process(pid)
        return [leader, *leader.children(recursive=True)]
    return []


def _total(tree: list["Process"], measure: Callable[["Process"], int]) -> int:
    import psutil

    total = 0
    for process in tree:
        with suppress(psutil.Error, OSError):
            total += measure(process)
    return total


def _own_memory(process: "Process") -> int:
    import psutil

    try:
        memory = process.memory_full_info()
    except psutil.AccessDenied:
        return process.memory_info().rss
    return int(getattr(memory, "pss", memory.uss))


def _signal(tree: list["Process"], which: signal.Signals) -> None:
    import psutil

    for process in tree:
        with suppress(psutil.Error):
            process.send_signal(which)
