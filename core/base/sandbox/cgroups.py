"""Has Linux itself hold a command to its memory and processes, where we may make control groups beneath our own.

That is so in the service's unit, which systemd delegates to us, and for root with version 1 of control groups.
"""

import math
import os
import shlex
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

ROOT = Path("/sys/fs/cgroup")
MEMBERSHIP = Path("/proc/self/cgroup")
_OURSELVES = "main"
_PREFIX = "pocketcrew-command-"
_ABANDONED_SECONDS = 60


@dataclass(frozen=True)
class Group:
    """One command's. With version 1 its memory and its processes are counted in two folders."""

    memory: Path
    processes: Path

    def prefix(self) -> list[str]:
        """For a command line."""
        # Version 1 moves a lone thread at once, and a process only after some milliseconds.
        doors = [next(filter(Path.exists, (each / "tasks", each / "cgroup.procs"))) for each in self._folders]
        joining = "".join(f"echo 0 2>/dev/null >{shlex.quote(str(door))}; " for door in doors)
        return ["/bin/sh", "-c", f'{joining}exec "$@"', "sh"]

    @property
    def ran_out_of_memory(self) -> bool:
        return any(_counter(self.memory / name, "oom_kill") for name in ("memory.events", "memory.oom_control"))

    @property
    def ran_out_of_processes(self) -> bool:
        return bool(_counter(self.processes / "pids.events", "max"))

    def remove(self) -> None:
        """Its last processes may need a moment to die."""
        for folder in self._folders:
            for _ in range(100):
                with suppress(OSError):
                    folder.rmdir()
                if not folder.exists():
                    break
                time.sleep(0.005)

    @property
    def _folders(self) -> list[Path]:
        return list(dict.fromkeys([self.memory, self.processes]))


@dataclass(frozen=True)
class Parents:
    """Where groups are made."""

    memory: Path
    processes: Path

    def new_group(self, memory: int, processes: int) -> Group | None:
        name = f"{_PREFIX}{uuid.uuid4().hex}"
        group = Group(self.memory / name, self.processes / name)
        try:
            group.memory.mkdir()
            group.processes.mkdir(exist_ok=True)
            (group.processes / "pids.max").write_text(str(processes))
            # Of these names, each version has its own. Swap would only make a runaway slow the whole machine.
            _set(group.memory, {"memory.max": memory, "memory.swap.max": 0})
            _set(group.memory, {"memory.limit_in_bytes": memory, "memory.memsw.limit_in_bytes": memory})
        except OSError:
            group.remove()
            return None
        return group

    def sweep(self) -> None:
        """What a killed process left. A group that has processes cannot be removed."""
        for folder in (each for parent in (self.memory, self.processes) for each in parent.glob(f"{_PREFIX}*")):
            with suppress(OSError):
                if time.time() - folder.stat().st_ctime > _ABANDONED_SECONDS:
                    folder.rmdir()


def find_parents() -> Parents | None:
    own = _own_folders()
    if "memory" in own and "pids" in own:
        is_ours = all(os.access(own[name], os.W_OK) for name in ("memory", "pids"))
        return Parents(own["memory"], own["pids"]) if is_ours else None
    if "" not in own:
        return None
    unit = own[""].parent if own[""].name == _OURSELVES else own[""]
    if not (unit.name.startswith("pocketcrew") and unit.name.endswith(".service")):
        return None
    try:
        # Version 2 shares a group out only once no process is in the group itself.
        (unit / _OURSELVES).mkdir(exist_ok=True)
        for pid in (unit / "cgroup.procs").read_text().split():
            with suppress(ProcessLookupError):
                (unit / _OURSELVES / "cgroup.procs").write_text(pid)
        (unit / "cgroup.subtree_control").write_text("+memory +pids")
    except OSError:
        return None
    return Parents(unit, unit)


def own_memory_limits() -> Iterator[int]:
    """Those that a container or a unit sets for us."""
    for folder in _folders_above_us("memory"):
        for name in ("memory.max", "memory.limit_in_bytes"):
            with suppress(OSError, ValueError):
                yield int((folder / name).read_text())


def own_core_limits() -> Iterator[int]:
    """The shares of time that a container or a unit sets for us, in whole cores."""
    for folder in _folders_above_us("cpu"):
        for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):
                quota, period = map(int, " ".join((folder / name).read_text() for name in names).split())
                if quota > 0:
                    yield math.ceil(quota / period)


def _folders_above_us(controller: str) -> list[Path]:
    own = _own_folders()
    start = own.get(controller) or own.get("")
    return [each for each in (start, *start.parents) if each.is_relative_to(ROOT)] if start else []


def _own_folders() -> dict[str, Path]:
    """By controller. Version 2 has one folder for all, under the empty name."""
    try:
        rows = [line.split(":", 2) for line in MEMBERSHIP.read_text().splitlines()]
    except OSError:
        return {}
    return {each: ROOT / names / path.lstrip("/") for _, names, path in rows for each in names.split(",")}


def _set(folder: Path, values: Mapping[str, int]) -> None:
    for name, value in values.items():
        if (folder / name).exists():
            (folder / name).write_text(str(value))


def _counter(file: Path, name: str) -> int:
    with suppress(OSError):
        return int(dict(line.split() for line in file.read_text().splitlines()).get(name, 0))
    return 0
