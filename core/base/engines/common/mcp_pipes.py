"""MCP over the pipes of a process that we have started ourselves. The library's own way would start it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any

import anyio
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter


@asynccontextmanager
async def transport(process: asyncio.subprocess.Process) -> AsyncIterator[tuple[Any, Any]]:
    """One JSON message a line. Other lines are passed over."""
    heard_writer, heard = anyio.create_memory_object_stream[SessionMessage | Exception]()
    to_say, to_say_reader = anyio.create_memory_object_stream[SessionMessage]()

    async def hear() -> None:
        assert process.stdout
        with heard_writer:
            async for line in process.stdout:
                with suppress(ValueError):
                    await heard_writer.send(SessionMessage(jsonrpc_message_adapter.validate_json(line)))

    async def say() -> None:
        assert process.stdin
        with to_say_reader:
            async for each in to_say_reader:
                process.stdin.write(each.message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n")
                await process.stdin.drain()

    tasks = [asyncio.create_task(hear()), asyncio.create_task(say())]
    try:
        with heard, to_say:
            yield heard, to_say
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
