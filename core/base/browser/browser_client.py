"""A browser beside a group's commands. It reaches the ports that they serve and the allowed hosts, and sees no files.

Playwright and Chromium both run inside the sandbox, so what they answer is anybody's words.
"""

import asyncio
import importlib.util
import json
import os
import shlex
import sys
from contextlib import AsyncExitStack, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pydantic import Base64Bytes, TypeAdapter

from core.base.browser import chromium_program
from core.base.sandbox import hosts
from core.base.sandbox.command_group import CommandGroup
from core.base.sandbox.hosts import AllowList
from core.base.sandbox.machine import Machine
from core.base.sandbox.proxy import Proxy
from core.base.sandbox.runner import Command, Running
from core.base.sandbox.socket_bridge import Ports
from core.base.sandbox.views import Views
from core.base.system import optional_packages
from core.base.system.network import is_loopback
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_length import one_line

ANSWER_SECONDS = 120
LONGEST_ANSWER = 64 * 2**20
DRIVER = Path(__file__).resolve().with_name("driver_process.py")
LOOPBACK = ("localhost", "127.0.0.1", "[::1]")


@dataclass(frozen=True)
class ConsoleError:
    text: str
    file: str = ""
    """The address that could not be loaded, if that is the error."""

    def __str__(self) -> str:
        return f"{self.text} {self.file}".strip()


@dataclass(frozen=True)
class Seen:
    """The page after an action, and what has happened on it since the one before."""

    url: str = ""
    status: int = 0
    outline: str = ""
    picture: Base64Bytes = b""
    errors: tuple[ConsoleError, ...] = ()
    dialogs: tuple[str, ...] = ()
    failed: tuple[str, ...] = ()
    """The addresses that it could not load."""
    problem: str = ""
    """Why the action could not be done."""
    has_ended: bool = False

    def refused(self, allowed: AllowList) -> list[str]:
        """The hosts that the page needed, and that are not allowed."""
        outside = " ".join(url for url in self.failed if not is_loopback(url))
        return [host for host in hosts.in_addresses(outside) if allowed.access_to(host) == "none"]

    def own_errors(self, allowed: AllowList) -> list[str]:
        """Less those that only say that a host was refused."""
        refused = set(self.refused(allowed))
        return [str(each) for each in self.errors if not refused.intersection(hosts.in_addresses(each.file))]


class Browser:
    """It starts with its first action, and ends with the group."""

    def __init__(self, machine: Machine, commands: CommandGroup, ports: Ports) -> None:
        """`ports` are those of the checkout that the app runs in."""
        self._machine, self._commands, self._ports = machine, commands, replace(ports, published=())
        self._stack, self._one_at_a_time = AsyncExitStack(), asyncio.Lock()
        self._running: Running | None = None
        self._proxy = Proxy(AllowList())
        commands.at_close(self._end)

    async def do(self, action: str, allowed: AllowList, **arguments: Any) -> Seen:
        """An action is a public method of the `Driver` in driver_process.py."""
        async with self._one_at_a_time:
            running = self._running or await self._start()
            self._proxy.allow_list = self._with_own_ports(allowed)
            try:
                return await _exchange(running, {"action": action, **arguments})
            except BaseException:  # its answer would otherwise be taken for the next one's
                await self._end()
                raise

    def _with_own_ports(self, allowed: AllowList) -> AllowList:
        if self._machine.runner.has_own_network:
            return allowed
        ports = (*self._commands.ports(), *self._ports.reached)
        own = [f"{name}:{port}" for name in LOOPBACK for port in ports]
        return replace(allowed, allowed=(*allowed.allowed, *own))

    async def _start(self) -> Running:
        runner, program = self._machine.runner, chromium_program.find(self._machine.settings)
        await asyncio.to_thread(optional_packages.obtain_playwright)
        playwright = importlib.util.find_spec("playwright")
        assert playwright and playwright.origin
        packages, folder = Path(playwright.origin).resolve().parents[1], self._commands.folder(runner, "browser")
        views = Views(folder, folder, readable=(DRIVER, packages, chromium_program.files_of(program)))
        # With no sandbox the runner gives no proxy, and a page would reach every host and port.
        port = 0 if runner.sandboxed else await self._stack.enter_async_context(self._proxy.on_loopback())
        options = json.dumps(self._launch_options(program))
        script = f"exec {shlex.join([os.path.realpath(sys.executable), '-PsS', str(DRIVER), options])}"
        script += ' "$http_proxy"' if runner.sandboxed else f" http://127.0.0.1:{port}"
        command = Command(script, views, hosts=AllowList(), ports=self._ports, env={"PYTHONPATH": str(packages)})
        pipe, nowhere = asyncio.subprocess.PIPE, asyncio.subprocess.DEVNULL
        starting = self._commands.started(
            runner, command, stdin=pipe, stdout=pipe, stderr=nowhere, limit=LONGEST_ANSWER
        )
        self._running = await self._stack.enter_async_context(starting)
        if runner.sandboxed:
            self._proxy = self._running.proxy
        return self._running

    def _launch_options(self, program: Path) -> dict[str, Any]:
        runner = self._machine.runner
        return {
            "executable_path": str(program),
            # Its own sandbox cannot be nested in ours, and does not run as root.
            "chromium_sandbox": not (runner.sandboxed or self._machine.is_trusted or os.geteuid() == 0),
            # Seatbelt keeps its processes from finding each other.
            "args": ["--single-process"] if runner.sandboxed and not runner.has_own_network else [],
            "proxy": {"bypass": ",".join((*LOOPBACK, "*.localhost"))} if runner.has_own_network else {},
        }

    async def _end(self) -> None:
        self._running = None
        await self._stack.aclose()


async def _exchange(running: Running, request: dict[str, Any]) -> Seen:
    process = running.process
    assert process.stdin and process.stdout
    try:
        async with asyncio.timeout(ANSWER_SECONDS):
            with suppress(OSError):  # if it has ended, its last line says why
                process.stdin.write(json.dumps(request).encode() + b"\n")
                await process.stdin.drain()
            answer = json.loads(await process.stdout.readline())
        seen = _SEEN.validate_json(well_formed(json.dumps(answer, ensure_ascii=False)))
    except TimeoutError:
        raise Refusal(f"The page did not answer in {ANSWER_SECONDS} seconds, so the browser was closed.") from None
    except ValueError:
        raise Refusal(f"The browser ended: {await running.guard.verdict_now() or 'it crashed'}.") from None
    if seen.has_ended:
        raise Refusal(one_line(seen.problem, 600))
    return seen


_SEEN = TypeAdapter(Seen)
