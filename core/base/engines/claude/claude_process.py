"""The `claude` process, as the SDK wants it. The SDK's own transport would give it our whole environment."""

import asyncio
from collections.abc import AsyncIterator, Callable

from claude_agent_sdk import Transport

from core.base.engines.common.engine_process import Child, Exited, Frame, Launch
from core.base.sandbox.process_tree import ProcessTree


class ClaudeProcess(Transport):
    """The SDK gets the control frames. All others go straight to `deliver`, so none is overtaken by a later hook."""

    def __init__(self, process_tree: ProcessTree, launch: Launch, deliver: Callable[[Frame | Exited], None]) -> None:
        self.exited = asyncio.Event()
        self._process_tree = process_tree
        self._launch = launch
        self._deliver = deliver
        self._child: Child | None = None

    async def connect(self) -> None:
        self._child = await Child.start(self._process_tree, self._launch)

    def is_ready(self) -> bool:
        return self._child is not None and not self.exited.is_set()

    async def write(self, data: str) -> None:
        assert self._child
        await self._child.write(data)

    async def read_messages(self) -> AsyncIterator[Frame]:
        assert self._child
        try:
            async for frame in self._child.frames():
                if frame.get("type", "").startswith("control_"):
                    yield frame
                else:
                    self._deliver(frame)
        except Exited as exited:
            self._deliver(exited)
        finally:
            self.exited.set()

    async def end_input(self) -> None:
        if self._child:
            self._child.end_input()

    async def close(self) -> None:
        await self._process_tree.end()

    async def finish(self) -> None:
        if self._child:
            await self._child.finish()
