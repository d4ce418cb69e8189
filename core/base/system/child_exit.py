"""Waiting for a child process that has been told to end."""

import asyncio


async def reap(process: asyncio.subprocess.Process) -> None:
    """A cancellation waits too: asyncio prints a traceback about a child that outlives the event loop."""
    if process.stdin:
        process.stdin.close()
    cancellation = None
    while process.returncode is None:
        try:
            await process.wait()
        except asyncio.CancelledError as cancelled:
            cancellation = cancelled
    if cancellation:
        raise cancellation
