"""The previews that run. Each is one merge card's commit, and ends with the card, when idle, or with this process."""

import asyncio
import secrets
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command
from core.base.store.presence_connection import Presence
from core.base.system.logs import explain
from core.base.system.refusal import Refusal
from core.control.actions.delivery import preview_acts
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.permissions import host_asks, rights, rules
from core.team.workspace.people import Person
from core.work.checkouts import checkouts
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.repositories import folders

STARTING_SECONDS = 180
LONGEST_SECONDS = 4 * 3600
LONGEST_OUTPUT = 3000
PROBE_SECONDS = 0.2


@dataclass(eq=False)
class Preview:
    ask: Ask
    name: str = field(default_factory=lambda: f"p{secrets.token_hex(6)}")
    """Fit for a host name, and never used again."""
    port: int = 0
    """The one that its command believes it is served on."""
    socket: str = ""
    """Leads to that port; empty where the command has no network of its own."""
    used: float = field(default_factory=time.monotonic)
    is_ready: bool = False
    failure: str = ""
    settled: asyncio.Event = field(default_factory=asyncio.Event)
    ending: asyncio.Event = field(default_factory=asyncio.Event)


class Previews:
    def __init__(self, machine: Machine, presence: Presence) -> None:
        self._machine, self._presence = machine, presence
        self._running: dict[Preview, asyncio.Task[None]] = {}
        self._failed: dict[int, str] = {}
        self._starting = asyncio.Lock()

    async def start(self, person: Person, workspace_id: int, ask_id: int) -> Preview:
        """The one that runs, or a new one, for which the longest unused makes room."""
        issue, ask = await preview_acts.allowed(person, workspace_id, ask_id)
        async with self._starting:
            for each in list(self._running):
                if each.ask.id == ask_id and not each.ending.is_set():
                    each.used = time.monotonic()
                    return each
                if each.ending.is_set():
                    await self._stop(each)
            if failure := self._failed.pop(ask_id, ""):
                raise Refusal(failure)
            if len(self._running) >= self._machine.settings.previews_at_once:
                await self._stop(min(self._running, key=lambda each: each.used))
            preview = Preview(ask)
            self._running[preview] = task = asyncio.create_task(self._keep(preview, issue))
            task.add_done_callback(lambda _: self._running.pop(preview))
            return preview

    async def wait_for(self, preview: Preview, seconds: float) -> bool:
        """Whether it is ready by then. A failure is told once, so that the next press tries afresh."""
        with suppress(TimeoutError):
            await asyncio.wait_for(preview.settled.wait(), seconds)
        if preview.ending.is_set():
            raise Refusal(self._failed.pop(preview.ask.id, "") or preview.failure or "The preview was stopped.")
        return preview.is_ready

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, list(self._running)))

    async def _stop(self, preview: Preview) -> None:
        preview.ending.set()
        if task := self._running.get(preview):
            await asyncio.wait([task])

    async def _keep(self, preview: Preview, issue: Issue) -> None:
        serving = asyncio.create_task(self._serve(preview, issue))
        reasons = [serving, asyncio.create_task(preview.ending.wait()), asyncio.create_task(self._mind(preview))]
        try:
            await asyncio.wait(reasons, return_when=asyncio.FIRST_COMPLETED)
            if serving.done() and isinstance(error := serving.exception(), Exception):
                preview.failure = explain(error)
                if not preview.is_ready:
                    self._failed[preview.ask.id] = preview.failure
        finally:
            preview.ending.set()
            preview.settled.set()
            for task in reasons:
                task.cancel()
            await asyncio.wait(reasons)

    async def _mind(self, preview: Preview) -> None:
        """Until its card has closed, or nobody has asked for it in a while."""
        idle = self._machine.settings.preview_idle_seconds
        with self._presence.watch(asks.CLOSED) as closed:
            while (await Ask.get(preview.ask.id)).state == "open":
                if (left := preview.used + idle - time.monotonic()) <= 0 and preview.is_ready:
                    return
                with suppress(TimeoutError):
                    await asyncio.wait_for(closed.get(), left if left > 0 else idle)

    async def _serve(self, preview: Preview, issue: Issue) -> None:
        machine, clone = self._machine, await Clone.of(self._machine, issue)
        source, seconds = clone.source, machine.settings.check_seconds
        if not await rights.for_source_commands(machine, source, issue.thread):
            raise Refusal("There is no sandbox here, so an owner must first allow these commands, on their card.")
        folder = folders.checkout(machine.settings.home, issue, source, f"preview-{preview.ask.id}")
        async with checkouts.ready(machine, source, clone.sources, preview.ask.subject, folder) as (checkout, set_up):
            if not set_up.ok:
                ending = set_up.describe(seconds, LONGEST_OUTPUT)
                raise Refusal(f"The set-up command {ending}{host_asks.in_report(set_up.refused, 'It')}")
            preview.port = checkout.port
            await _run(machine, checkout.command(source.preview, await rules.for_source(source), publish=True), preview)


async def _run(machine: Machine, command: Command, preview: Preview) -> None:
    """It gets no port of this machine, so only a browser with a pass reaches it."""
    with tempfile.TemporaryDirectory() as private:
        socket = Path(private, "socket")
        command = replace(command, ports=replace(command.ports, socket=str(socket)), seconds=LONGEST_SECONDS)
        running = asyncio.create_task(machine.runner.run(command))
        try:
            async with asyncio.timeout(STARTING_SECONDS):
                while not (running.done() or await _answers(preview, socket, is_apart=machine.runner.has_own_network)):
                    await asyncio.wait([running], timeout=PROBE_SECONDS)
            if not running.done():
                preview.is_ready, preview.used = True, time.monotonic()
                preview.settled.set()
            raise Refusal(f"The preview command {(await running).describe(LONGEST_SECONDS, LONGEST_OUTPUT)}")
        except TimeoutError:
            raise Refusal(
                f"Nothing answered in {STARTING_SECONDS // 60} minutes. The preview command has to serve HTTP on $PORT."
            ) from None
        finally:
            running.cancel()
            await asyncio.wait([running])


async def _answers(preview: Preview, socket: Path, *, is_apart: bool) -> bool:
    preview.socket = str(socket) if is_apart else ""
    with suppress(OSError):
        opening = (
            asyncio.open_unix_connection(socket) if is_apart else asyncio.open_connection("localhost", preview.port)
        )
        reader, writer = await opening
        try:
            writer.write(f"GET / HTTP/1.1\r\nHost: localhost:{preview.port}\r\nConnection: close\r\n\r\n".encode())
            return await reader.read(5) == b"HTTP/"
        finally:
            writer.close()
    return False
