"""Engines for a command that runs one without `up`."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from core.base.engines.catalogue import Engines
from core.base.engines.common.mcp_router import McpRouter
from core.base.sandbox.machine import Machine
from webview import server


@asynccontextmanager
async def own_engines(machine: Machine) -> AsyncIterator[Engines]:
    """An outside engine reaches the team's tools over HTTP, so it gets a server on a free port."""
    with server.listen("127.0.0.1", 0) as listener:
        mcp_router = McpRouter.at(listener)
        serving = asyncio.create_task(server.serve(listener, mcp_router))
        try:
            yield Engines(machine, mcp_router)
        finally:
            serving.cancel()
            await asyncio.wait([serving])
