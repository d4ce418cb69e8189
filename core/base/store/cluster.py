"""The embedded Postgres: whoever needs it starts it, and the last to leave stops it."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from core.base.store import locks, remote_access
from core.base.store.server import USER, Server
from core.base.store.socket_folder import short_path
from core.base.system.refusal import Refusal


class Cluster:
    def __init__(self, home: Path) -> None:
        self._server = Server(home.resolve())
        self._users = self._server.folder / "users.lock"
        self._membership = ExitStack()
        self._host: Path | None = None
        self._postmaster: int | None = None
        self.log, self.data = self._server.log, self._server.data

    def join(self) -> dict[str, Any]:
        """Count as a user and return `asyncpg.connect`'s arguments. Call it again to revive a Postgres that died."""
        try:
            self._server.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._server.folder.mkdir(mode=0o700, exist_ok=True)
            with self._alone():
                self._server.start()
                self._postmaster = self._server.postmaster_pid
                self._host = self._host or self._enrol()
                password, port = self._server.password_file.read_text().strip(), self._server.port
        except OSError as error:
            raise Refusal(f"Postgres did not start: {error.strerror} ({error.filename or self.log.parent}).") from None
        return {"host": str(self._host), "port": port, "user": USER, "password": password, "database": "postgres"}

    @property
    def closed_doorway(self) -> remote_access.Doorway | None:
        """Where other machines expect Postgres, if it does not listen there."""
        wanted = remote_access.of(self.data)
        return None if wanted == self._server.heard_at else wanted

    def restart(self) -> None:
        """For a user of it. The others reconnect."""
        with self._alone():
            self._server.stop()
            self._server.start()

    def leave(self) -> None:
        """Stop counting as a user, and stop Postgres if nobody else uses it."""
        # With its folder deleted, Postgres stops by itself.
        with suppress(FileNotFoundError, NotADirectoryError, PermissionError), self._alone():
            self._membership.close()
            if not locks.is_held(self._users):
                self._server.stop()
        self._membership.close()
        self._host = None

    def abandon(self) -> None:
        """Stop the Postgres that was joined, whose folder has been moved or deleted."""
        if self._postmaster:
            self._server.stop_process(self._postmaster)

    def _enrol(self) -> Path:
        self._membership.callback(locks.release, locks.hold(self._users, shared=True))
        return self._membership.enter_context(short_path(self._server.data))

    @contextmanager
    def _alone(self) -> Iterator[None]:
        lock = locks.hold(self._server.folder / "start.lock")
        try:
            yield
        finally:
            locks.release(lock)
