"""An outside engine's process, which ends with ours, speaking a JSON object a line."""

import asyncio
import contextlib
import importlib.util
import json
import os
import re
import shutil
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from core.base.sandbox.environment import base_environment
from core.base.sandbox.process_tree import ProcessTree, new_process_tree
from core.base.system.text_length import Clipper

Frame = dict[str, Any]
LONGEST_LINE = 1 << 28
_ANY_PROGRAMS = re.compile(r"HOME|TMPDIR|XDG_(CONFIG|DATA|STATE|CACHE)_HOME|(?i:(https?|all)_proxy)")


@dataclass(frozen=True)
class Launch:
    argv: list[str]
    env: dict[str, str]
    cwd: Path


class Exited(Exception):
    """The process ended by itself. The message is the last that it complained of."""


class Child:
    def __init__(self, process: asyncio.subprocess.Process, process_tree: ProcessTree) -> None:
        self._process, self._process_tree = process, process_tree

    @classmethod
    async def start(cls, process_tree: ProcessTree, launch: Launch) -> "Child":
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), asyncio.subprocess.PIPE)
        return cls(
            await process_tree.spawn(launch.argv, launch.env, cwd=launch.cwd, limit=LONGEST_LINE, **pipes), process_tree
        )

    async def write(self, data: str) -> None:
        assert self._process.stdin
        # The reader reports a dead process, and knows why it died. uvloop's word for a closed pipe is RuntimeError.
        with contextlib.suppress(ConnectionError, RuntimeError):
            self._process.stdin.write(data.encode())
            await self._process.stdin.drain()

    async def frames(self) -> AsyncIterator[Frame]:
        """Until it raises `Exited`. Lines that are not JSON are passed over."""
        assert self._process.stdout and self._process.stderr
        complaints = asyncio.create_task(_read_all(self._process.stderr))
        minding = asyncio.create_task(self._end_its_children_after_it())
        try:
            async for line in self._process.stdout:
                if frame := _parse(line):
                    yield frame
            raise Exited(await complaints or f"exit status {await self._process.wait()}")
        except ValueError:
            raise Exited("it printed a line that is too long") from None
        finally:
            complaints.cancel()
            minding.cancel()

    def end_input(self) -> None:
        assert self._process.stdin
        self._process.stdin.close()

    async def finish(self) -> None:
        """Give the process a moment to write its transcript and go."""
        self.end_input()
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), 3)

    async def _end_its_children_after_it(self) -> None:
        """They would hold its pipes open, and until those close, asyncio tells nobody that it has died."""
        while self._process.returncode is None:
            await asyncio.sleep(0.5)
        await self._process_tree.end()


def locate(program: str | Path) -> Path | None:
    found = shutil.which(Path(program).expanduser())
    return Path(found).absolute() if found else None


def brought_by(package: str, program: str) -> Path | None:
    spec = importlib.util.find_spec(package)
    return locate(Path(spec.origin).parent / program) if spec and spec.origin else None


def program_environment(own: str) -> dict[str, str]:
    """What an engine may know of our environment: where its login is, the proxy, and the names that match `own`."""
    kept = {
        name: value for name, value in os.environ.items() if _ANY_PROGRAMS.fullmatch(name) or re.fullmatch(own, name)
    }
    # A relative entry would find programs in the agent's clone.
    path = os.pathsep.join(entry for entry in os.get_exec_path() if entry.startswith("/"))
    return base_environment() | kept | {"PATH": path}


def without_git(env: dict[str, str], scratch: Path, *, nor: Sequence[str] = ()) -> dict[str, str]:
    """Puts a program that only fails in front of git, and of those in `nor`.

    Engines run git in their folder unasked, and a builder can make a clone's config run anything.
    """
    (folder := scratch / "bin").mkdir()
    for name in ("git", *nor):
        (folder / name).write_text("#!/bin/sh\nexit 128\n")
        (folder / name).chmod(0o700)
    return env | {"PATH": f"{folder}{os.pathsep}{env['PATH']}", "GIT_DIR": os.devnull}


async def output_of(state: Path, argv: list[str], env: dict[str, str], *, complaints_too: bool = False) -> str:
    """What a quick command of an engine's prints; empty if it takes too long."""
    quiet, pipe = asyncio.subprocess.DEVNULL, asyncio.subprocess.PIPE
    errors = asyncio.subprocess.STDOUT if complaints_too else quiet
    with contextlib.suppress(TimeoutError):
        async with new_process_tree(state) as process_tree, asyncio.timeout(30):
            process = await process_tree.spawn(argv, env, cwd="/", stdin=quiet, stdout=pipe, stderr=errors)
            return (await process.communicate())[0].decode(errors="replace")
    return ""


def _parse(line: bytes) -> Frame:
    try:
        return dict(json.loads(line)) if line.startswith(b"{") else {}
    except ValueError:
        return {}


async def _read_all(stream: asyncio.StreamReader) -> str:
    text = Clipper(2000)
    while data := await stream.read(65536):
        text.add(data)
    return text.text().strip()
