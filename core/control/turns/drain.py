"""Shutting down: running turns get some time to finish, and the rest are interrupted, to go on at the next start."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from core.base.jobs.lanes import Lanes
from core.base.store.database import OUTAGES
from core.control.turns import turn_endings
from core.control.turns.turn_services import TurnServices
from core.team.agents.agents import Agent
from core.team.turns import leases
from core.team.workspace.workspaces import changing


class Shutdown:
    def __init__(self) -> None:
        self.is_ending = asyncio.Event()
        """Set this to begin the draining."""
        self.is_over = asyncio.Event()
        """No turn of this process is open any more."""

    @asynccontextmanager
    async def ending(self, services: TurnServices, lanes: Lanes[int]) -> AsyncIterator[None]:
        waiting = asyncio.create_task(self._end(services, lanes))
        try:
            yield
        finally:
            waiting.cancel()
            await asyncio.wait([waiting])

    async def _end(self, services: TurnServices, lanes: Lanes[int]) -> None:
        await self.is_ending.wait()
        with suppress(TimeoutError):
            async with asyncio.timeout(services.machine.settings.drain_seconds):
                await services.slots.drain()
        await lanes.close()
        with suppress(OSError, *OUTAGES):  # then the next start does it, as after a kill
            await _interrupt_turns(services.presence.id)
        self.is_over.set()


async def _interrupt_turns(holder: int) -> None:
    for seen in await leases.every_running():
        if seen.holder == holder:
            async with changing((await Agent.get(seen.agent)).workspace):
                if (turn := await leases.running(seen.agent)) and turn.id == seen.id:
                    await turn_endings.cut_short(turn, "interrupted", "a restart")
