"""JSON-RPC with an outside engine's process."""

import json
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from acp.connection import Connection

from core.base.engines.common.engine_process import Child, Exited, Frame, Launch
from core.base.engines.common.protocol import Park
from core.base.sandbox.process_tree import ProcessTree

Hear = Callable[[str, Frame], None]
Serve = Callable[[str, Frame], Awaitable[Frame]]


class Peer:
    """Notifications go straight to `hear`, so each is known before any answer that was sent after it."""

    def __init__(self, child: Child, hear: Hear, serve: Serve) -> None:
        self._child, self._hear = child, hear
        self._frames = child.frames()
        self._exited = Exited("it closed its output")
        self.connection = Connection(lambda method, params, _: serve(method, params or {}), self)

    async def ask(self, method: str, **params: Any) -> Frame:
        """Raises `RequestError` if it says no, and `Exited` if it has gone."""
        try:
            return await self.connection.send_request(method, params) or {}
        except ConnectionError:
            raise self._exited from None

    async def tell(self, method: str, **params: Any) -> None:
        await self.send({"jsonrpc": "2.0", "method": method, "params": params})

    async def send(self, message: Frame) -> None:
        await self._child.write(json.dumps(message) + "\n")

    async def receive(self) -> Frame | None:
        try:
            while "id" not in (frame := await anext(self._frames)):
                self._hear(frame.get("method", ""), frame.get("params") or {})
        except Exited as exited:
            self._exited = exited
            self._hear(EXITED, {"reason": str(exited)})
            return None
        return frame

    async def close(self) -> None:
        self._child.end_input()


EXITED = "exited"
"""Heard last, as if the process had said it."""


@asynccontextmanager
async def started(process_tree: ProcessTree, launch: Launch, hear: Hear, serve: Serve) -> AsyncIterator[Peer]:
    child = await Child.start(process_tree, launch)
    peer = Peer(child, hear, serve)
    async with peer.connection:
        try:
            yield peer
        except Park:
            await child.finish()  # as after an answer, so that it stores the conversation for the next turn
            raise
        await child.finish()
