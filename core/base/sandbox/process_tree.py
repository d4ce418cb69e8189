"""Ties a process tree to our own life, and ends what an earlier life left behind."""

import asyncio
import contextlib
import fcntl
import os
import signal
import subprocess
import uuid
from collections.abc import AsyncIterator, Iterator, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

from core.base.system import folder_removal
from core.base.system.child_exit import reap
from core.base.system.slow_work import require_no_transaction

MARK = "CREW_LEASH"
"""Inherited by every descendant, so that one which left the process group can still be found."""

_LAUNCH = 'echo $$ >"$0" && exec "$@"'
# Only we hold the other end of its stdin, so `read` returns when we die, however we die.
_WATCH = 'read _; [ -s "$0" ] || sleep 1; read group <"$0" && kill -s KILL -- "-$group"'


class ProcessTree:
    """One process tree. Its record is a file that names the process group and stays locked while we live."""

    def __init__(self, state: Path, *, contained: bool) -> None:
        self._contained, self._is_killed = contained, False
        self._record, self._lock = _new_record(state / "running")
        self._process: asyncio.subprocess.Process | None = None
        self._ended: asyncio.Future[None] | None = None
        self._watcher = subprocess.Popen(
            ["/bin/sh", "-c", _WATCH, self._record],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            env={"PATH": os.defpath},
            cwd="/",
            start_new_session=True,
        )

    @property
    def mark(self) -> dict[str, str]:
        """Ties a process that a library starts to this tree, if it is in its environment."""
        return {MARK: str(self._record)}

    def scratch(self) -> Path:
        """A private folder that is removed when the tree ends, or by the sweep."""
        folder = _scratch_of(self._record)
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return folder

    async def spawn(self, argv: Sequence[str], env: Mapping[str, str], **options: Any) -> asyncio.subprocess.Process:
        require_no_transaction("A program")
        marked = {**env, **self.mark}
        self._process = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", _LAUNCH, self._record, *argv, env=marked, start_new_session=True, **options
        )
        return self._process

    async def kill(self) -> int | None:
        """End the tree, and keep the scratch folder for now. Returns how its first process ended."""
        await asyncio.to_thread(self._kill)
        return await self._process.wait() if self._process else None

    async def end(self) -> None:
        self._ended = self._ended or asyncio.get_running_loop().run_in_executor(None, self._end)
        # Shielded, so that a second cancellation cannot leave the tree half ended.
        try:
            await asyncio.shield(self._ended)
        finally:
            if self._process:
                await reap(self._process)

    def _kill(self) -> None:
        if self._is_killed:
            return
        group = self._process.pid if self._process else int(self._record.read_text() or 0)
        if not self._contained:
            _end_marked({str(self._record)})
        if group:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(group, signal.SIGKILL)
        self._is_killed = True

    def _end(self) -> None:
        self._kill()
        with self._watcher, self._lock:
            self._watcher.kill()
            _forget(self._record)


@contextlib.asynccontextmanager
async def new_process_tree(state: Path, *, contained: bool = False) -> AsyncIterator[ProcessTree]:
    """A tree that ends with the block. `contained` says that a pid namespace lets nothing stray."""
    process_tree = ProcessTree(state, contained=contained)
    try:
        yield process_tree
    finally:
        await process_tree.end()


def sweep(state: Path) -> None:
    """End the processes of this state folder whose owner has died."""
    abandoned = [record for record in (state / "running").glob("*") if _is_abandoned(record)]
    if abandoned:
        _end_marked({str(record) for record in abandoned})
    for record in abandoned:
        _forget(record)


def _forget(record: Path) -> None:
    # If a dying process still writes there, the record stays for the next sweep.
    with contextlib.suppress(OSError):
        folder_removal.remove(_scratch_of(record))
        record.unlink(missing_ok=True)


def _scratch_of(record: Path) -> Path:
    return record.parent.with_name("leash-scratch") / record.name


def _new_record(folder: Path) -> tuple[Path, IO[bytes]]:
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Locked under a shared lock of the folder, which a sweep takes alone: it never sees a record not yet locked.
    with _locked(folder, fcntl.LOCK_SH):
        record = folder / uuid.uuid4().hex
        lock = record.open("xb")
        fcntl.flock(lock, fcntl.LOCK_EX)
    return record, lock


def _is_abandoned(record: Path) -> bool:
    try:
        with _locked(record.parent, fcntl.LOCK_EX), _locked(record, fcntl.LOCK_EX | fcntl.LOCK_NB):
            return True
    except (BlockingIOError, FileNotFoundError):
        return False


@contextlib.contextmanager
def _locked(path: Path, how: int) -> Iterator[None]:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
    finally:
        os.close(descriptor)


def _end_marked(marks: set[str]) -> None:
    import psutil

    # A process may fork between being listed and being killed, so look again until none is found.
    for _ in range(50):
        found = []
        for pid in psutil.pids():
            with contextlib.suppress(psutil.Error, OSError):
                if (process := psutil.Process(pid)).environ().get(MARK) in marks:
                    found += [process, *process.children(recursive=True)]
        if not found:
            return
        for process in found:
            with contextlib.suppress(psutil.Error):
                process.kill()
