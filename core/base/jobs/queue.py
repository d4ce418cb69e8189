"""The job queue. A job is only a nudge, naming a row: the tables are the truth, and a second nudge does nothing."""

import asyncio
from collections.abc import Callable, Mapping
from datetime import timedelta

from core.base.store.database import fetch, transaction
from core.base.store.presence_connection import Presence


async def enqueue(name: str, row_id: int) -> None:
    """The nudge commits, or rolls back, with the current transaction."""
    from pgqueuer import AsyncpgDriver, Queries  # a fifth of a short command's time, and most enqueue nothing

    async with transaction() as connection:
        await Queries(AsyncpgDriver(connection)).enqueue(name, str(row_id).encode())


async def serve(presence: Presence, nudges: Mapping[str, Callable[[int], None]]) -> None:
    """Hand each job to its nudge, until cancelled."""
    from pgqueuer import Job, Queries, QueueManager

    # Taking a job need not wait for the disk: one that comes again after a crash does no harm.
    await presence.driver.execute("SET synchronous_commit = off")
    manager = QueueManager(Queries(presence.driver))

    async def hand_over(job: Job) -> None:
        nudges[job.entrypoint](int(job.payload or b""))

    for name in nudges:
        manager.entrypoint(name)(hand_over)
    running = asyncio.ensure_future(manager.run(log_aggregation_interval=timedelta(0)))
    try:
        await asyncio.shield(running)
    finally:
        manager.shutdown.set()
        await asyncio.wait([running], timeout=0.5)
        running.cancel()  # with the connection gone, it would try to write its log for ever
        running.add_done_callback(lambda task: task.cancelled() or task.exception())


async def forget_finished() -> None:
    await fetch("DELETE FROM pgqueuer_log WHERE created < now() - interval '1 hour'")


async def forget(name: str) -> None:
    """The jobs of a name that nobody will serve again."""
    await fetch("DELETE FROM pgqueuer WHERE entrypoint = $1", name)
