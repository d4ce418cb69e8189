"""Commands that belong together, such as those of one turn. They share /tmp, and some may run in the background.

Each still has a sandbox, a proxy and limits of its own. A TCP port that one in the background listens on is bridged
into the others.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.process_tree import ProcessTree
from core.base.sandbox.proxy_connections import Dial
from core.base.sandbox.runner import Command, Outcome, Progress, Runner, Running
from core.base.system.refusal import Refusal

MOST_IN_BACKGROUND = 4
LONGEST_SECONDS = 7 * 24 * 3600
LOOK_SECONDS = 0.1
_LISTEN = "0A"


@dataclass(eq=False)
class Background:
    number: int
    script: str
    progress: Progress
    ended: asyncio.Task[Outcome]
    _refused: set[str] = field(default_factory=set)
    _is_read_out: bool = False
    _inner_pid: int = 0

    def ports(self) -> list[int]:
        """Those that its own programs listen on."""
        import psutil

        running = self.progress.running
        if running is None or self.ended.done():
            return []
        with suppress(psutil.Error, OSError, IndexError):
            if running.bridge.doors:
                self._inner_pid = self._inner_pid or psutil.Process(running.process.pid).children()[0].pid
                ours = running.bridge.doors.inodes
                return sorted({port for inode, port in _listeners(self._inner_pid).items() if inode not in ours})
            leader = psutil.Process(running.process.pid)
            found = (each for one in (leader, *leader.children(recursive=True)) for each in one.net_connections("tcp"))
            return sorted({each.laddr.port for each in found if each.status == psutil.CONN_LISTEN})
        return []

    async def settle(self, seconds: float) -> None:
        """Until it listens or has ended, for that long at most."""
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (self.ended.done() or self.ports()):
                    await asyncio.wait([self.ended], timeout=LOOK_SECONDS)
                await asyncio.wait([self.ended], timeout=LOOK_SECONDS)  # for the line in which it says so

    async def new_output(self, patience: float) -> str:
        """Waits that many seconds for some."""
        deadline = asyncio.get_running_loop().time() + patience
        while not self.ended.done():
            output = self.progress.output.take()
            if output or asyncio.get_running_loop().time() >= deadline:
                return output
            await asyncio.wait([self.ended], timeout=LOOK_SECONDS)
        if self._is_read_out:
            return ""
        self._is_read_out = True
        return self.progress.output.take() if self.ended.cancelled() else self.ended.result().output

    def newly_refused(self) -> dict[str, Obstacle]:
        refused = self.progress.running.proxy.refused if self.progress.running else {}
        new = {host: obstacle for host, obstacle in refused.items() if host not in self._refused}
        self._refused.update(new)
        return new

    async def stop(self) -> None:
        self.ended.cancel()
        await asyncio.wait([self.ended])


class CommandGroup:
    def __init__(self) -> None:
        self.background: dict[int, Background] = {}
        self.tmp: Path | None = None
        """What its commands have as /tmp in the sandbox, once one has run."""
        self._folder_keeper: ProcessTree | None = None
        self._closers: list[Callable[[], Awaitable[None]]] = []

    async def run(self, runner: Runner, command: Command) -> Outcome:
        ports = replace(command.ports, of_others=self._served) if self.running else command.ports
        return await runner.run(replace(command, ports=ports, tmp=self._tmp(runner)))

    def start(self, runner: Runner, command: Command) -> Background:
        """It has no time limit. What it starts with `&` keeps it running."""
        if len(self.running) >= MOST_IN_BACKGROUND:
            numbers = ", ".join(str(each.number) for each in self.running)
            raise Refusal(f"{MOST_IN_BACKGROUND} commands may run in the background at once. Stop one of {numbers}.")
        number, progress = max(self.background, default=0) + 1, Progress()
        lasting = replace(
            command,
            script=f"trap wait EXIT; {command.script}",
            ports=replace(command.ports, of_others=partial(self._served, but_by=number)),
            tmp=self._tmp(runner),
            seconds=LONGEST_SECONDS,
        )
        ended = asyncio.create_task(runner.run(lasting, progress))
        self.background[number] = Background(number, command.script, progress, ended)
        return self.background[number]

    def started(self, runner: Runner, command: Command, **streams: Any) -> AbstractAsyncContextManager[Running]:
        """As the runner's, for a program that reaches the ports of the background commands."""
        return runner.started(replace(command, ports=replace(command.ports, of_others=self._served)), **streams)

    def at_close(self, closer: Callable[[], Awaitable[None]]) -> None:
        self._closers.append(closer)

    def ports(self) -> list[int]:
        """Those that the background commands listen on, the latest command's first."""
        return [port for each in reversed(self.running) for port in each.ports()]

    def folder(self, runner: Runner, name: str) -> Path:
        """It lasts as long as the group. A process tree's folder is removed after a kill too."""
        self._folder_keeper = self._folder_keeper or ProcessTree(runner.state, contained=True)
        (folder := self._folder_keeper.scratch() / name).mkdir(exist_ok=True)
        return folder

    @property
    def running(self) -> list[Background]:
        return [each for each in self.background.values() if not each.ended.done()]

    async def close(self) -> None:
        """Shielded, so that a second cancellation leaves nothing running."""
        await asyncio.shield(self._close())

    async def _close(self) -> None:
        await asyncio.gather(*(each.stop() for each in self.running), *(closer() for closer in self._closers))
        if self._folder_keeper:
            await self._folder_keeper.end()

    def _tmp(self, runner: Runner) -> Path:
        self.tmp = self.folder(runner, "tmp")
        return self.tmp

    def _served(self, but_by: int = 0) -> dict[int, Dial]:
        served: dict[int, Dial] = {}
        for each in self.running:
            doors = each.progress.running.bridge.doors if each.progress.running else None
            if doors and each.number != but_by:
                served |= {port: partial(doors.dial, port) for port in each.ports()}
        return served


def _listeners(pid: int) -> dict[int, int]:
    """The port of each socket that listens in that process's network, by its inode."""
    found = {}
    for table in ("tcp", "tcp6"):
        with suppress(FileNotFoundError):
            for row in map(str.split, Path(f"/proc/{pid}/net/{table}").read_text().splitlines()):
                if row[3] == _LISTEN:
                    found[int(row[9])] = int(row[1].rpartition(":")[2], 16)
    return found
