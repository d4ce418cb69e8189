"""The Postgres server of one state folder. Callers take turns: `Cluster` holds the lock for that."""

import hashlib
import os
import signal
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from core.base.store import locks, programs, remote_access
from core.base.store.binaries import Binaries, require_binaries
from core.base.store.socket_folder import PORT, asks_for_password, short_path
from core.base.system.refusal import Refusal

USER = "pocketcrew"
START_SECONDS = 120
STOP_SECONDS = 20
GRACE_SECONDS = 1
LONGEST_LOG = 1 << 20
SETTINGS = {
    "listen_addresses": "",
    "port": PORT,
    "unix_socket_directories": ".",  # the data folder, however long its path
    "unix_socket_permissions": "0700",
    "max_connections": 60,
    "shared_buffers": "16MB",
    "dynamic_shared_memory_type": "mmap",  # a kill leaves nothing in /dev/shm
    "jit": "off",
    "wal_level": "minimal",
    "max_wal_senders": 0,
    "min_wal_size": "32MB",
    "max_wal_size": "128MB",
    "max_worker_processes": 0,
    "max_logical_replication_workers": 0,
    "max_parallel_workers_per_gather": 0,
    "autovacuum_max_workers": 1,
    "log_checkpoints": "off",
    "log_error_verbosity": "terse",  # an error's detail quotes rows, which hold what people wrote
}


class Server:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.folder = home / "postgres"
        self.data = self.folder / "data"
        self.log = self.folder / "postgres.log"
        self.password_file = self.folder / "password"
        # Every process of Postgres inherits this lock. Unlike a pid, it is not fooled by reuse or by a zombie.
        self._alive = self.folder / "alive.lock"
        self._pid_file = self.data / "postmaster.pid"
        self._name = "pocketcrew-" + hashlib.sha256(os.fsencode(home)).hexdigest()[:16]

    def start(self) -> None:
        """Return once it accepts connections, whether it was running, down, half dead or never made."""
        if not _wait(self._settled, GRACE_SECONDS):
            self._end_strays()
            self._wait_or_refuse(self._settled)
        if self._ended():
            self._launch(require_binaries(self.home))

    def stop(self) -> None:
        for request in (signal.SIGINT, signal.SIGQUIT):
            if self._ended():
                return
            self._signal_postmaster(request)
            if not _wait(self._ended, GRACE_SECONDS):
                self._end_strays()
                _wait(self._ended, STOP_SECONDS)

    def stop_process(self, pid: int) -> None:
        """For when the files that say which process it is have gone."""
        if self._is_ours(pid):
            with suppress(ProcessLookupError):
                os.kill(pid, signal.SIGINT)
            _wait(lambda: not self._is_ours(pid), STOP_SECONDS)

    @property
    def postmaster_pid(self) -> int | None:
        """As its file says, which may be out of date."""
        first = b"".join(self._pid_lines()[:1])
        return int(first) if first.isdigit() else None

    @property
    def port(self) -> int:
        """Of the running server. It names the socket too."""
        return int(b"".join(self._pid_lines()[3:4]) or PORT)

    @property
    def heard_at(self) -> remote_access.Doorway | None:
        """Where other machines reach the running server."""
        address = b"".join(self._pid_lines()[5:6]).decode()
        return remote_access.Doorway(address, self.port) if address else None

    def _launch(self, binaries: Binaries) -> None:
        self._trim_log()
        if not self.data.exists():
            from core.base.store.cluster_creation import create

            create(binaries.folder, self.data, USER, password_file=self.password_file, alive=self._alive, log=self.log)
        # Nothing of this cluster runs, but Postgres would believe these if their pid belongs to someone else by now.
        self._pid_file.unlink(missing_ok=True)
        for lock in self.data.glob(".s.PGSQL.*.lock"):
            lock.unlink()
        self.data.chmod(0o700)
        since = self.log.stat().st_size
        process = programs.launch(self._command(binaries), self.data, alive=self._alive, log=self.log)
        _reap(process)
        self._wait_or_refuse(lambda: process.returncode is not None or self._accepts())
        if process.returncode is not None:
            raise programs.failure(self.log, since)

    def _command(self, binaries: Binaries) -> list[str | Path]:
        # The last two tell our processes from any other Postgres's, for us and for a person reading `ps`.
        settings = SETTINGS | {"cluster_name": self._name, "pocketcrew.data": self.data}
        if opened := remote_access.of(self.data):
            settings |= opened.settings
        if binaries.major >= 18:
            settings["io_method"] = "sync"
        return [binaries.folder / "postgres", *(f"--{name}={value}" for name, value in settings.items())]

    def _trim_log(self) -> None:
        if self.log.exists() and self.log.stat().st_size > LONGEST_LOG:
            self.log.replace(self.log.with_suffix(".old.log"))
        self.log.touch(mode=0o600)

    def _wait_or_refuse(self, condition: Callable[[], bool]) -> None:
        if not _wait(condition, START_SECONDS):
            raise Refusal(f"Postgres has not answered for {START_SECONDS} seconds: see {self.log}, then try again.")

    def _ended(self) -> bool:
        return not locks.is_held(self._alive)

    def _settled(self) -> bool:
        return self._ended() or self._accepts()

    def _accepts(self) -> bool:
        if self._pid_lines()[7:8] != [b"ready"]:  # Knocking any earlier would fill the log with refusals.
            return False
        with short_path(self.data) as folder:
            return asks_for_password(folder, USER, self.port)

    def _pid_lines(self) -> list[bytes]:
        try:
            return [line.strip() for line in self._pid_file.read_bytes().splitlines()]
        except FileNotFoundError:
            return []

    def _postmaster(self) -> int | None:
        pid = self.postmaster_pid
        return pid if pid and self._is_ours(pid) else None

    def _is_ours(self, pid: int) -> bool:
        import psutil

        with suppress(psutil.Error):
            process = psutil.Process(pid)
            return process.name() == "postgres" and self._name in " ".join(process.cmdline())
        return False

    def _signal_postmaster(self, request: signal.Signals) -> None:
        if pid := self._postmaster():
            with suppress(ProcessLookupError, PermissionError):
                os.kill(pid, request)

    def _end_strays(self) -> None:
        """A backend that is deep in a query does not notice that its postmaster was killed."""
        import psutil

        if self._postmaster() is None:
            for pid in filter(self._is_ours, psutil.pids()):
                with suppress(ProcessLookupError, PermissionError):
                    os.kill(pid, signal.SIGKILL)


def _reap(process: subprocess.Popen[bytes]) -> None:
    threading.Thread(target=process.wait, name="postgres", daemon=True).start()


def _wait(condition: Callable[[], bool], seconds: float) -> bool:
    started = time.monotonic()
    while not condition():
        waited = time.monotonic() - started
        if waited > seconds:
            return False
        time.sleep(0.002 if waited < 1 else 0.02)
    return True
