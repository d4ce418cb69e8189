"""A Python subprocess for heavy libraries: it starts when it is asked, and ends when it is idle or we are gone.

Our side is `Worker`. The module that it names calls `serve`. Requests and answers are JSON, one to a line.
"""

import asyncio
import contextlib
import json
import logging
import os
import queue
import signal
import sys
import tempfile
import threading
import traceback
from collections.abc import Awaitable, Callable
from typing import IO, Any, Self

from core.base.system import priority
from core.base.system.child_exit import reap
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction
from core.base.system.telemetry import OPT_OUTS

log = logging.getLogger(__name__)

LONGEST_LINE = 2**28

Report = Callable[[Any], None]
"""Tells whoever asked how the work is going."""


class WorkerDied(Refusal):
    """It crashed, was killed, or was silent for too long. The next request starts another."""


class Worker:
    """Answers one request at a time. `title` begins a sentence: "The transcriber"."""

    def __init__(self, module: str, title: str, *, idle_seconds: float, niceness: int = priority.AWAITED) -> None:
        self._module, self._title, self._idle_seconds, self._niceness = module, title, idle_seconds, niceness
        self._process: asyncio.subprocess.Process | None = None
        self._errors: IO[bytes] | None = None
        self._turn = asyncio.Lock()
        self._idling: asyncio.Task[None] | None = None

    @property
    def pid(self) -> int | None:
        return self._process.pid if self._process and self._process.returncode is None else None

    async def ask(
        self,
        request: object,
        *,
        on_report: Callable[[Any], Awaitable[None]] | None = None,
        patience: float | None = None,
    ) -> Any:
        """`patience` is the seconds that it may go without a report or the answer."""
        require_no_transaction(self._title)
        async with self._turn:
            self._stop_idling()
            try:
                last = await self._exchange(request, on_report, patience)
            except BaseException:  # its answer would otherwise be taken for that of the next request
                await self._end()
                raise
            self._idling = asyncio.create_task(self._end_when_idle())
        if "refusal" in last:
            raise Refusal(last["refusal"])
        if "error" in last:
            raise RuntimeError(f"{self._module} failed:\n{last['error']}")
        return last["answer"]

    async def close(self) -> None:
        self._stop_idling()
        await self._end()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def _exchange(
        self, request: object, on_report: Callable[[Any], Awaitable[None]] | None, patience: float | None
    ) -> dict[str, Any]:
        process = self._process = self._process if self._process and self.pid else await self._start()
        assert process.stdin
        process.stdin.write(json.dumps(request).encode() + b"\n")
        while "report" in (line := await self._read(process, patience)):
            if on_report:
                await on_report(line["report"])
        return line

    async def _read(self, process: asyncio.subprocess.Process, patience: float | None) -> dict[str, Any]:
        assert process.stdout
        try:
            async with asyncio.timeout(patience):  # `wait_for` can lose a cancellation that comes with a line
                line = await process.stdout.readline()
        except TimeoutError:
            raise WorkerDied(f"{self._title} was stopped, having given no answer in {patience:.0f} s.") from None
        if not line.endswith(b"\n"):
            raise self._died(await process.wait())
        return dict(json.loads(line))

    def _died(self, status: int) -> WorkerDied:
        assert self._errors
        self._errors.seek(0)
        log.info(
            "%s ended with status %s: %s", self._module, status, self._errors.read()[-4000:].decode(errors="replace")
        )
        cause = "the machine may be short of memory" if status == -signal.SIGKILL else "pocketcrew.log may say why"
        return WorkerDied(f"{self._title} ended unexpectedly (status {status}); {cause}.")

    async def _start(self) -> asyncio.subprocess.Process:
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115  # closed with the process
        process = await asyncio.create_subprocess_exec(
            *priority.prefix(self._niceness),
            *(sys.executable, "-I", "-m", self._module),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=self._errors,
            env={name: value for name, value in os.environ.items() if not name.startswith("POCKETCREW_")} | OPT_OUTS,
            limit=LONGEST_LINE,
            start_new_session=True,
        )
        priority.give_way(process.pid, self._niceness)
        return process

    async def _end_when_idle(self) -> None:
        await asyncio.sleep(self._idle_seconds)
        await self._end()

    def _stop_idling(self) -> None:
        if self._idling:
            self._idling.cancel()

    async def _end(self) -> None:
        process, self._process = self._process, None
        if self._errors:
            self._errors.close()
        if process:
            with contextlib.suppress(ProcessLookupError):
                process.kill()
            await reap(process)


def serve(answer: Callable[[Any, Report], object]) -> None:
    """The subprocess's side. A `Refusal` reaches whoever asked as it is."""
    ours, writing = os.fdopen(os.dup(1), "w"), threading.Lock()
    os.dup2(2, 1)  # libraries print
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_read_until_orphaned, args=(requests,), daemon=True).start()

    def write(**line: object) -> None:
        with writing:
            print(json.dumps(line), file=ours, flush=True)

    while True:
        request = json.loads(requests.get())
        try:
            write(answer=answer(request, lambda news: write(report=news)))
        except Refusal as refusal:
            write(refusal=str(refusal))
        except Exception:
            write(error=traceback.format_exc())


def _read_until_orphaned(requests: queue.SimpleQueue[bytes]) -> None:
    """Only our parent holds the other end of stdin, so it closes when that dies, however it dies."""
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)
