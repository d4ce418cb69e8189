"""The one way that commands are run: an allow-listed environment, a sandbox, a time limit and a leash."""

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
from typing import IO

from core.base.system import priority
from core.base.system.clipping import Clipper
from core.base.system.environment import command_environment, gateway_environment
from core.base.system.gateway import Gateway
from core.base.system.hatch import Hatch, Ports
from core.base.system.hosts import AllowList
from core.base.system.leash import leashed, sweep
from core.base.system.package_indexes import index_variables
from core.base.system.refusal import Refusal
from core.base.system.sandbox import Sandbox
from core.base.system.sandbox_advice import explain_absence, explain_failure
from core.base.system.seatbelt import Seatbelt
from core.base.system.self_test import PASSED, escape_attempt
from core.base.system.slow_work import require_no_transaction
from core.base.system.views import Views

OUTPUT_LIMIT = 30_000
TIMED_OUT = 124
_SANDBOXES = {"linux": ("bwrap", Sandbox), "darwin": ("sandbox-exec", Seatbelt)}


@dataclass(frozen=True)
class Command:
    script: str
    views: Views
    network: bool = False
    """The machine's whole network."""
    hosts: AllowList | None = None
    """Only these, through the gateway. With no sandbox nothing holds a command to them."""
    ports: Ports = field(default_factory=Ports)
    """Reaching or publishing one takes `hosts` too, which may be empty."""
    seconds: float = 600
    env: Mapping[str, str] = field(default_factory=dict)
    """Added to the allow-listed environment."""
    stdout_to: Path | None = None
    """Receives stdout as it is, and need not be in a view. The outcome's output is then stderr alone."""


@dataclass(frozen=True)
class Outcome:
    code: int
    output: str
    timed_out: bool = False
    refused: tuple[str, ...] = ()
    """The hosts that it tried to reach, and that are not on its allow-list."""

    @property
    def ok(self) -> bool:
        return self.code == 0 and not self.timed_out


class Runner:
    def __init__(self, state: Path, sandbox: Sandbox | None = None, problem: str = "") -> None:
        self._state = state
        self._sandbox = sandbox
        self.sandboxed = sandbox is not None
        self.has_own_network = bool(sandbox and sandbox.contains)
        self.problem = problem
        self._confined: Runner | None = self if sandbox or problem else None

    @classmethod
    async def start(cls, state: Path, *, use_sandbox: bool = True) -> "Runner":
        """End what a killed process left running, and use the sandbox if it proves itself."""
        state = state.resolve()
        state.mkdir(mode=0o700, parents=True, exist_ok=True)
        await asyncio.to_thread(sweep, state)
        return await cls._proven(state) if use_sandbox else cls(state)

    async def confined(self) -> "Runner":
        """One that uses the sandbox if there is one, also when this one was told not to."""
        self._confined = self._confined or await self._proven(self._state)
        return self._confined

    @classmethod
    async def _proven(cls, state: Path) -> "Runner":
        name, kind = _SANDBOXES.get(sys.platform, ("", Sandbox))
        if (program := shutil.which(name)) is None:
            return cls(state, problem=explain_absence())
        runner = cls(state, kind(str(Path(program).absolute()), state))
        with escape_attempt(state) as (script, views):
            outcome = await runner.run(Command(script, views, seconds=30))
        if outcome.ok and outcome.output.strip().endswith(PASSED):
            return runner
        return cls(state, problem=explain_failure(program, outcome.output))

    async def run(self, command: Command) -> Outcome:
        """Run `command`. Whatever it started ends with it, also when this is cancelled."""
        require_no_transaction("The runner")
        if not (self._sandbox and command.hosts):
            return await self._run(command, Hatch(ports=command.ports))
        async with self._sandbox.hatch(gateway := Gateway(command.hosts), command.ports) as hatch:
            return replace(await self._run(command, hatch), refused=tuple(gateway.refused))

    def command_line(self, command: Command) -> list[str]:
        """For a program that a library starts, and talks to over stdio. It reads the disk, so call it in a thread."""
        argv, env = self._prepare(command, Hatch())
        settings = (f"{name}={value}" for name, value in env.items())
        return ["/usr/bin/env", *settings, *argv[:-2], f"cd {shlex.quote(str(command.views.cwd))} && {command.script}"]

    async def _run(self, command: Command, hatch: Hatch) -> Outcome:
        argv, env = await asyncio.to_thread(self._prepare, command, hatch)
        argv = priority.prefix(priority.AWAITED) + argv
        output, contained = Clipper(OUTPUT_LIMIT), bool(self._sandbox and self._sandbox.contains)
        with _as_file(command.script) as stdin, _opened(command.stdout_to) as stdout:
            async with _pipe_into(output) as pipe, leashed(self._state, contained=contained) as leash:
                streams = {"stdin": stdin, "stdout": stdout or pipe, "stderr": pipe, "pass_fds": hatch.descriptors}
                process = await leash.spawn(argv, env, cwd="/" if contained else command.views.cwd, **streams)
                priority.give_way(process.pid, priority.AWAITED)
                code = await _exit_code(process, command.seconds)
        return Outcome(TIMED_OUT if code is None else code, output.text(), timed_out=code is None)

    def _prepare(self, command: Command, hatch: Hatch) -> tuple[list[str], dict[str, str]]:
        views = command.views
        _furnish(views.home)
        if not views.cwd.is_dir():
            raise Refusal(f"The folder {views.cwd} is gone, so no command can run in it.")
        prefix = self._sandbox.prefix(views, network=command.network, hatch=hatch) if self._sandbox else []
        env = command_environment(views, network=command.network)
        if command.hosts:
            env |= gateway_environment(hatch.port) if hatch.port else index_variables()
        return prefix + _shell(hatch.prelude), env | dict(command.env)


def _shell(prelude: str) -> list[str]:
    """The script comes by stdin, since an argument may hold 128 kB at most."""
    shell, cat = (shutil.which(name, path=os.defpath) or shutil.which(name) for name in ("bash", "cat"))
    load = f'__script=$({shlex.quote(cat or "cat")}) && exec </dev/null && eval "$__script"'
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
