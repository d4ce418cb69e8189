"""One real transcriber's process for many tests, since loading Whisper costs more than a note does."""

import asyncio
import threading
from contextlib import contextmanager

from core.base.speech.transcriber import MODULE, TITLE
from core.base.system.helper_process import Worker


class WarmWorker:
    """A process belongs to one event loop, and each test has its own, so this has one in a thread."""

    def __init__(self, worker, loop):
        self._worker, self._loop = worker, loop

    async def ask(self, request, *, on_report=None, patience=None):
        asking = asyncio.run_coroutine_threadsafe(self._worker.ask(request, patience=patience), self._loop)
        return await asyncio.wrap_future(asking)

    async def close(self):
        """It is kept for the next test."""


@contextmanager
def warm_worker():
    loop, worker = asyncio.new_event_loop(), Worker(MODULE, TITLE, idle_seconds=60)
    (thread := threading.Thread(target=loop.run_forever, daemon=True)).start()
    yield WarmWorker(worker, loop)
    asyncio.run_coroutine_threadsafe(worker.close(), loop).result()
    loop.call_soon_threadsafe(loop.stop)
    thread.join()
    loop.close()
