"""The subprocesses of search. Each starts when it is first asked, and ends when it is idle."""

import asyncio
import contextvars

from core.base.system import priority
from core.base.system.helper_process import Worker

SETTING = "POCKETCREW_EMBEDDING_MODEL"
WHO_EMBEDS = "That goes on while `pocketcrew up` or `pocketcrew kb index` runs."

_kept: dict[tuple[asyncio.AbstractEventLoop, str], tuple[Worker, asyncio.Task[None]]] = {}


def searcher() -> Worker:
    return _worker("The searcher", idle_seconds=120)


def counter() -> Worker:
    return _worker("The indexer", idle_seconds=1)


def embedder() -> Worker:
    return _worker("The embedder", idle_seconds=2)


def background_embedder() -> Worker:
    return _worker(
        "The background embedder", idle_seconds=2, module="core.base.search.background_process", niceness=priority.LAST
    )


def _worker(
    title: str, idle_seconds: float, module: str = "core.base.search.search_process", niceness: int = priority.AWAITED
) -> Worker:
    key = asyncio.get_running_loop(), title
    if key not in _kept:
        worker = Worker(module, title, idle_seconds=idle_seconds, niceness=niceness)
        keeper = asyncio.create_task(_close_with_the_loop(worker), context=contextvars.Context())
        keeper.add_done_callback(lambda _: _kept.pop(key))
        _kept[key] = worker, keeper
    return _kept[key][0]


async def _close_with_the_loop(worker: Worker) -> None:
    async with worker:
        await asyncio.Event().wait()
