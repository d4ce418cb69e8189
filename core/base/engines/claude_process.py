"""The `claude` process, on a leash. The SDK's own transport would give it our whole environment."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from claude_agent_sdk import Transport

from core.base.engines.claude_launch import Launch
from core.base.system.clipping import Clipper
from core.base.system.leash import Leash

Frame = dict[str, Any]
_LONGEST_LINE = 1 << 28


class Exited(Exception):
    """The process ended by itself. The message is the last that it complained of."""


class ClaudeProcess(Transport):
    """The SDK gets the control frames. All others go straight to `deliver`, so none is overtaken by a later hook."""

    def __init__(self, leash: Leash, launch: Launch, deliver: Callable[[Frame | Exited], None]) -> None:
        self.exited = asyncio.Event()
        self._leash = leash
        self._launch = launch
        self._deliver = deliver
        self._process: asyncio.subprocess.Process | None = None

    async def connect(self) -> None:
        launch, pipe = self._launch, asyncio.subprocess.PIPE
        self._process = await self._leash.spawn(
            launch.argv, launch.env, cwd=launch.cwd, stdin=pipe, stdout=pipe, stderr=pipe, limit=_LONGEST_LINE
        )

    def is_ready(self) -> bool:
        return self._process is not None and self._process.returncode is None

    async def write(self, data: str) -> None:
        assert self._process and self._process.stdin
        # The reader reports a dead process, and knows why it died.
        with contextlib.suppress(ConnectionError):
            self._process.stdin.write(data.encode())
            await self._process.stdin.drain()

    async def read_messages(self) -> AsyncIterator[Frame]:
        assert self._process and self._process.stdout and self._process.stderr
        complaints = asyncio.create_task(_read_all(self._process.stderr))
        try:
            async for line in self._process.stdout:
                frame = _parse(line)
                if frame.get("type", "").startswith("control_"):
                    yield frame
                elif frame:
                    self._deliver(frame)
            self._deliver(Exited(await complaints or f"exit status {await self._process.wait()}"))
        except ValueError:
            self._deliver(Exited("it printed a line that is too long"))
        finally:
            complaints.cancel()
            self.exited.set()

    async def end_input(self) -> None:
        if self._process and self._process.stdin:
            self._process.stdin.close()

    async def close(self) -> None:
        await self._leash.end()

    async def finish(self) -> None:
        """Give the process a moment to write its transcript and go."""
        await self.end_input()
        if self._process:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._process.wait(), 3)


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
