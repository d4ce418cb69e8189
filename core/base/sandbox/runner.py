"""The one way that commands are run: an allow-listed environment, a sandbox, a proxy and limits."""

import asyncio
import contextlib
import os
import shlex
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any

from core.base.sandbox import cgroups
from core.base.sandbox.bubblewrap import GIVEN, Sandbox
from core.base.sandbox.command_limits import Guard, Limits
from core.base.sandbox.environment import (
    SYSTEM_BUNDLES,
    TrustFiles,
    command_environment,
    loopback_unproxied,
    proxy_environment,
)
from core.base.sandbox.hosts import AllowList, Obstacle
from core.base.sandbox.package_indexes import index_variables
from core.base.sandbox.process_tree import ProcessTree, new_process_tree, sweep
from core.base.sandbox.proxy import Proxy, allow_enough_open_files
from core.base.sandbox.sandbox_advice import explain_absence, explain_failure
from core.base.sandbox.seatbelt import Seatbelt
from core.base.sandbox.self_test import PASSED, escape_attempt
from core.base.sandbox.socket_bridge import Ports, SocketBridge
from core.base.sandbox.views import Views
from core.base.system import priority
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction
from core.base.system.text_length import Clipper, clip

OUTPUT_LIMIT = 30_000
TIMED_OUT, KILLED = 124, 137
_SANDBOXES = {"linux": ("bwrap", Sandbox), "darwin": ("sandbox-exec", Seatbelt)}


@dataclass(frozen=True)
class Command:
    script: str
    views: Views
    network: bool = False
    """The machine's whole network, for a command that an owner has written."""
    hosts: AllowList | None = None
    """Only these, through the proxy. With no sandbox nothing holds a command to them."""
    ports: Ports = field(default_factory=Ports)
    """Reaching or publishing one takes `hosts` too, which may be empty."""
    seconds: float = 600
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the allow-listed environment."""
    stdout_to: Path | None = None
    """Receives stdout as it is, and need not be in a view. The outcome's output is then stderr alone."""
    tmp: Path | None = None
    """Its /tmp in the sandbox, in place of a new one."""
    installs: bool = False
    """Whether it installs packages, so that the checkout's own code must not come first on Python's path."""
    part: str = ""
    """The folder of the checkout that holds the project, if that is not its root."""


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    timed_out: bool = False
    refused: Mapping[str, Obstacle] = field(default_factory=dict)
    """The hosts that it tried in vain."""
    wrote_to_a_service: bool = False
    """Whether it may have changed something in a database or the like, which the sandbox let it reach."""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out

    def describe(self, seconds: float, limit: int) -> str:
        """To follow the command's name. `seconds` was its time limit."""
        ending = f"was ended after its limit of {seconds:g} s" if self.timed_out else f"exited with code {self.code}"
        output = clip(self.output.strip(), limit)
        return f"{ending}:\n{output}" if output else f"{ending}, and printed nothing."


@dataclass(frozen=True)
class Running:
    process: asyncio.subprocess.Process
    proxy: Proxy
    guard: Guard
    bridge: SocketBridge


@dataclass
class Progress:
    """Of a command that has not ended yet."""

    output: Clipper = field(default_factory=lambda: Clipper(OUTPUT_LIMIT))
    running: Running | None = None


class Runner:
    def __init__(
        self, state: Path, sandbox: Sandbox | None = None, problem: str = "", limits: Limits | None = None
    ) -> None:
        self.state, self._sandbox, self._limits = state, sandbox, limits or Limits()
        self.sandboxed = sandbox is not None
        self.has_own_network = bool(sandbox and sandbox.contains)
        self.problem = problem
        self._confined: Runner | None = self if sandbox or problem else None
        self._cgroups = cgroups.find_parents()
        self._guards: set[Guard] = set()

    @classmethod
    async def start(cls, state: Path, *, use_sandbox: bool = True, limits: Limits | None = None) -> "Runner":
        """End what a killed process left running, and use the sandbox if it proves itself."""
        state = state.resolve()
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        allow_enough_open_files()
        runner = cls(state, limits=limits)
        await asyncio.to_thread(sweep, state)
        if runner._cgroups:
            await asyncio.to_thread(runner._cgroups.sweep)
        return await runner.confined() if use_sandbox else runner

    async def confined(self) -> "Runner":
        """One that uses the sandbox if there is one, also when this one was told not to."""
        self._confined = self._confined or await self._proven()
        return self._confined

    async def _proven(self) -> "Runner":
        state, (name, kind) = self.state, _SANDBOXES.get(sys.platform, ("", Sandbox))
        if (program := shutil.which(name)) is None:
            return Runner(state, problem=explain_absence(), limits=self._limits)
        sandbox = kind(str(Path(program).absolute()), state)
        outcome = await try_to_escape(state, sandbox)
        if outcome.ok and outcome.output.strip().endswith(PASSED):
            return Runner(state, sandbox, limits=self._limits)
        return Runner(state, problem=explain_failure(program, outcome.output), limits=self._limits)

    async def run(self, command: Command, progress: Progress | None = None) -> Outcome:
        """Run `command`. Whatever it started ends with it, also when this is cancelled."""
        progress = progress or Progress()
        output = progress.output
        with _opened(command.stdout_to) as stdout:
            async with (
                _pipe_into(output) as pipe,
                self.started(command, stdin=asyncio.subprocess.DEVNULL, stdout=stdout or pipe, stderr=pipe) as running,
            ):
                progress.running = running
                code = await _exit_code(running.process, command.seconds)
        refused, has_written = running.proxy.refused, running.proxy.wrote_to_a_service
        if verdict := running.guard.verdict:
            text = f"{output.text().rstrip()}\n\n[From pocketcrew] The command was ended: {verdict}."
            return Outcome(KILLED, text.lstrip(), refused=refused)
        return Outcome(TIMED_OUT if code is None else code, output.text(), code is None, refused, has_written)

    @contextlib.asynccontextmanager
    async def started(self, command: Command, **streams: Any) -> AsyncIterator[Running]:
        """For a program that is talked to while it runs. It has no time limit, and ends with the block."""
        require_no_transaction("The runner")
        proxy = Proxy(command.hosts or AllowList())
        async with contextlib.AsyncExitStack() as stack:
            process_tree = await stack.enter_async_context(new_process_tree(self.state, contained=self.has_own_network))
            scratch, bridge = process_tree.scratch(), SocketBridge(ports=command.ports)
            (scratch / GIVEN).mkdir()
            if self._sandbox and command.hosts:
                bridge = await stack.enter_async_context(self._sandbox.bridge(proxy, command.ports, scratch / GIVEN))
            argv, env = await asyncio.to_thread(self._prepare, command, scratch, bridge)
            written = [*command.views.writable, command.views.home, scratch, *filter(None, [command.tmp])]
            guard = Guard(self._limits, self._cgroups, written)
            self._guards.add(guard)
            stack.push_async_callback(lambda: asyncio.shield(self._conclude(process_tree, guard)))
            script = stack.enter_context(_as_file(command.script)).fileno()
            shell = _shell(guard.prelude() + bridge.prelude, script)
            argv = [*guard.prefix(), *priority.prefix(priority.AWAITED), *argv, *shell]
            cwd = "/" if self.has_own_network else command.views.cwd
            process = await process_tree.spawn(argv, env, cwd=cwd, pass_fds=(script, *bridge.descriptors), **streams)
            priority.give_way(process.pid, priority.AWAITED)
            stack.callback(asyncio.create_task(self._hold(process_tree, guard, process.pid)).cancel)
            yield Running(process, proxy, guard, bridge)

    async def _hold(self, process_tree: ProcessTree, guard: Guard, pid: int) -> None:
        await guard.watch(pid, lambda: len(self._guards))
        await process_tree.kill()

    async def _conclude(self, process_tree: ProcessTree, guard: Guard) -> None:
        try:
            code = await process_tree.kill()
            await asyncio.to_thread(guard.conclude, code, len(self._guards))
        finally:
            self._guards.discard(guard)

    def _prepare(self, command: Command, scratch: Path, bridge: SocketBridge) -> tuple[list[str], dict[str, str]]:
        """What goes before the shell on its command line, and its environment."""
        views, given = command.views, scratch / GIVEN
        _furnish(views.home)
        if not views.cwd.is_dir():
            raise Refusal(f"The folder {views.cwd} is gone, so no command can run in it.")
        env = command_environment(views, installs=command.installs or command.network, part=command.part)
        if self._sandbox and command.hosts:
            trust = None
            if command.hosts.downloads or command.hosts.public_downloads:
                from core.base.sandbox.certificates import write_trust

                written = TrustFiles(given)
                write_trust(written, meets_others=bool(command.hosts.allowed or command.ports.reached))
                trust = TrustFiles(self._sandbox.given_as_seen(scratch))
                bridge = replace(
                    bridge, stand_ins={**bridge.stand_ins, **dict.fromkeys(SYSTEM_BUNDLES, written.bundle)}
                )
            env |= proxy_environment(bridge.port, trust, views.home) | dict(bridge.env)
        elif command.hosts or command.network:
            env |= index_variables()
            if any(name.lower().endswith("_proxy") for name in env):
                env |= loopback_unproxied()
        prefix = []
        if self._sandbox:
            prefix = self._sandbox.prefix(views, scratch, network=command.network, bridge=bridge, tmp=command.tmp)
        return prefix, env | dict(command.env)


async def try_to_escape(state: Path, sandbox: Sandbox) -> Outcome:
    """The self-test. It has the usual limits: too tight a setting must not pass for a broken sandbox."""
    with escape_attempt(state) as (script, views):
        return await Runner(state, sandbox).run(Command(script, views, seconds=30))


def _shell(prelude: str, script: int) -> list[str]:
    """The script comes in an open file, since an argument may hold 128 kB at most."""
    shell, cat = (shutil.which(name, path=os.defpath) or shutil.which(name) for name in ("bash", "cat"))
    load = f'__script=$({shlex.quote(cat or "cat")} /dev/fd/{script}) && eval "$__script"'
    return [shell or "/bin/sh", "-c", prelude + load, "bash" if shell else "sh"]


def _furnish(home: Path) -> None:
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    # asdf and mise look in HOME for the default versions. Mode "x" follows no link that a command left there.
    with contextlib.suppress(OSError):
        versions = (Path.home() / ".tool-versions").read_bytes()
        with (home / ".tool-versions").open("xb") as copy:
            copy.write(versions)


async def _exit_code(process: asyncio.subprocess.Process, seconds: float) -> int | None:
    try:
        async with asyncio.timeout(seconds):
            code = await process.wait()
    except TimeoutError:
        return None
    return code if code >= 0 else 128 - code


def _as_file(script: str) -> IO[bytes]:
    file = tempfile.TemporaryFile()  # noqa: SIM115
    file.write(script.encode(errors="replace"))
    file.seek(0)
    return file


def _opened(path: Path | None) -> contextlib.AbstractContextManager[IO[bytes] | None]:
    if path is None:
        return contextlib.nullcontext()
    # We write with our own rights, so a link that an earlier command left there must not be followed.
    path.unlink(missing_ok=True)
    return path.open("xb")


class _Collector(asyncio.Protocol):
    def __init__(self, output: Clipper) -> None:
        self.output = output
        self.drained = asyncio.Event()

    def data_received(self, data: bytes) -> None:
        self.output.add(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set()


@contextlib.asynccontextmanager
async def _pipe_into(output: Clipper) -> AsyncIterator[IO[bytes]]:
    """A pipe of our own: with asyncio's, waiting for a command would also wait for its background children."""
    ends = os.pipe()
    with os.fdopen(ends[0], "rb", 0) as reading, os.fdopen(ends[1], "wb", 0) as writing:
        transport, collector = await asyncio.get_running_loop().connect_read_pipe(lambda: _Collector(output), reading)
        with contextlib.closing(transport):
            yield writing
            writing.close()
            with contextlib.suppress(TimeoutError):
                async with asyncio.timeout(2):
                    await collector.drained.wait()
