"""What a process that runs for weeks does for its machine. It needs no database."""

import asyncio
import ctypes

from core.base.store.cluster import Cluster
from core.base.system import logs, power
from core.base.system.settings import Settings

FIRST_SECONDS = 5  # nothing here is worth slowing the first answer for
ROTATE_SECONDS = 600


async def tend_machine(settings: Settings) -> None:
    """Keeps it awake, its logs short and its memory free, until cancelled."""
    await asyncio.sleep(FIRST_SECONDS)
    async with asyncio.TaskGroup() as tasks:
        if settings.keep_awake:
            tasks.create_task(power.keep_awake())
        while True:
            for path in (settings.home / logs.SERVICE_LOG, Cluster(settings.home).log):
                await asyncio.to_thread(logs.rotate, path)
            await asyncio.to_thread(_return_free_memory)
            await asyncio.sleep(ROTATE_SECONDS)


def _return_free_memory() -> None:
    """glibc keeps what loading and indexing have freed, some 8 MB after a start, until it is asked."""
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
