"""A connection that lasts as long as its process: it holds the process's locks and hears its signals."""

import asyncio
import secrets
from collections import defaultdict
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from typing import Any

import asyncpg

from core.base.store.database import CHANNEL, CONNECT_SECONDS, DB, OUTAGES, fetch, fetch_value

UP_LOCK = 0x70630002

IS_HELD = """
    SELECT EXISTS (
        SELECT FROM pg_locks
        WHERE locktype = 'advisory' AND granted AND objsubid = 1 AND (classid::bigint << 32 | objid::bigint) = $1
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )"""

OVER_A_NETWORK = "SET application_name = 'pocketcrew over a network'"
# Postgres's idle timeouts do not run between the two round trips of a statement that is new to its connection. Nor
# does TCP notice a silence behind a tunnel or a proxy. Such a session would keep its locks for ever.
END_SILENT = """
    SELECT pg_terminate_backend(pid) FROM pg_stat_activity
    WHERE datname = current_database() AND application_name = 'pocketcrew over a network'
        AND wait_event = 'ClientRead' AND query NOT LIKE 'COPY%' AND state_change < now() - {:f} * interval '1 second'
        AND (backend_xid IS NOT NULL OR state = 'active' AND pid IN (
            SELECT pid FROM pg_locks WHERE locktype = 'advisory'
        ))"""


class Presence:
    def __init__(self, connection: Any) -> None:
        from pgqueuer import AsyncpgDriver

        self.connection = connection
        self.driver = AsyncpgDriver(connection)
        """For queries, which it runs one at a time."""
        self.id = secrets.randbits(62) | 1 << 40
        """The advisory lock that shows this process to be alive."""
        self.lost = asyncio.Event()
        self._watchers: defaultdict[str, set[asyncio.Queue[int]]] = defaultdict(set)

    @contextmanager
    def watch(self, topic: str) -> Iterator[asyncio.Queue[int]]:
        """The ids signalled on `topic`. They are hints: read the state again."""
        queue: asyncio.Queue[int] = asyncio.Queue()
        self._watchers[topic].add(queue)
        try:
            yield queue
        finally:
            self._watchers[topic].discard(queue)

    async def become_up(self) -> bool:
        """Take the lock that one `up` per database holds."""
        return await self.hold(UP_LOCK)

    async def hold(self, lock: int) -> bool:
        """For as long as this process is present. A killed holder's lock needs a moment to go."""
        try:
            await self.driver.execute(f"SET LOCAL lock_timeout = '1s'; SELECT pg_advisory_lock({lock:d})")
        except asyncpg.LockNotAvailableError:
            return False
        return True

    async def keep_in_touch(self, seconds: float) -> None:
        """A network that drops closes nothing, so each end gives up on a silence: we first, then Postgres."""
        with suppress(OSError, *OUTAGES):
            beat = f"{OVER_A_NETWORK}; SET idle_session_timeout = {seconds * 1000:.0f}; {END_SILENT.format(seconds)}"
            while True:
                asking = asyncio.ensure_future(self.driver.execute(beat))
                asking.add_done_callback(lambda task: task.cancelled() or task.exception())
                await asyncio.wait_for(asyncio.shield(asking), seconds * 0.6)
                await asyncio.sleep(seconds * 0.2)
        self.connection.terminate()
        if DB.pool:  # or whoever is in a transaction would wait for its rollback
            DB.pool.terminate()
        self.lost.set()

    async def end_silent_sessions(self, seconds: float) -> None:
        """Those of other machines. It uses this connection, since the pool's may all be waiting for their locks."""
        await self.driver.execute(END_SILENT.format(seconds))

    def hear(self, connection: object, pid: int, channel: str, payload: object) -> None:
        topic, _, row_id = str(payload).partition(" ")
        for queue in self._watchers[topic]:
            queue.put_nowait(int(row_id))


@asynccontextmanager
async def be_present() -> AsyncIterator[Presence]:
    connection = await asyncpg.connect(**DB.config, timeout=CONNECT_SECONDS)
    try:
        presence = Presence(connection)
        connection.add_termination_listener(lambda _: presence.lost.set())
        await connection.execute("SELECT pg_advisory_lock($1)", presence.id)
        await connection.add_listener(CHANNEL, presence.hear)
        yield presence
    finally:
        connection.terminate()


async def signal(topic: str, row_id: int) -> None:
    """Tell every process, once the current transaction has committed."""
    await fetch("SELECT pg_notify($1, $2)", CHANNEL, f"{topic} {row_id}")


async def is_present(presence_id: int) -> bool:
    return bool(await fetch_value(IS_HELD, presence_id))


async def is_up() -> bool:
    return await is_present(UP_LOCK)


async def any_signal(queue: asyncio.Queue[int]) -> None:
    """Wait for one signal, and take those that came with it."""
    await queue.get()
    while not queue.empty():
        queue.get_nowait()
