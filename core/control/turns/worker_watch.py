"""The main machine's watch over its workers: it ends the turns of one that has gone, and moves its agents or asks."""

import asyncio
from contextlib import suppress

from core.base.store.database import fetch
from core.base.store.presence_connection import Presence, any_signal, is_present
from core.base.system.settings import Settings
from core.control.actions.agents import agent_placement
from core.team.agents import workers
from core.team.agents.agents import Agent
from core.team.agents.workers import Worker
from core.team.messages import asks, mail
from core.team.messages.cards import Card, Option
from core.team.turns import leases
from core.team.workspace import events, workspaces

LOOK_SECONDS = 5
MOST_NAMED = 6
OPTIONS = (Option("move", "Go on elsewhere", "Moved"), Option("wait", "Keep waiting", "Waiting for it"))
WAITING = """
    SELECT * FROM agent WHERE worker = $1 AND placed AND NOT retired AND id IN (
        SELECT recipient FROM mail WHERE wakes AND NOT handled
        UNION SELECT agent FROM watchdog WHERE is_own AND person IS NULL AND kind <> 'event'
    ) ORDER BY id"""
WAS_ASKED = """
    SELECT FROM ask WHERE workspace = $1 AND kind = 'machine' AND subject = $2 AND state <> 'withdrawn'
        AND created >= $3 LIMIT 1"""


async def keep_count(settings: Settings, presence: Presence) -> None:
    """Runs until it is cancelled. With no worker it does nothing at all."""
    clock = asyncio.get_running_loop().time  # our own time away, or asleep, is not counted as theirs
    last_seen: dict[int, float] = {}
    with presence.watch(workers.CHANGED) as changed:
        while True:
            for worker in (known := [each for each in await workers.every() if each.seen]):
                if await worker.is_present():
                    last_seen[worker.id] = clock()
                elif clock() - last_seen.setdefault(worker.id, clock()) > settings.worker_away_seconds:
                    await _miss(worker)
            if last_seen:
                await _end_lost_turns()
                await _withdraw_moot_cards()
            with suppress(TimeoutError):
                async with asyncio.timeout(min(LOOK_SECONDS, settings.worker_away_seconds) if known else None):
                    await any_signal(changed)


async def free_locks(settings: Settings, presence: Presence) -> None:
    """Of a worker that was cut off. It runs beside `keep_count`, which may be waiting for one of them."""
    with presence.watch(workers.CHANGED) as changed:
        while not await workers.every():
            await any_signal(changed)
    while True:
        await presence.end_silent_sessions(settings.network_seconds)
        await asyncio.sleep(settings.network_seconds / 4)


async def _end_lost_turns() -> None:
    """The agent's lane here does that, after which the worker can write nothing for the turn."""
    for turn in await leases.every_running():
        if not await is_present(turn.holder):
            await mail.nudge(turn.agent)


async def _miss(worker: Worker) -> None:
    waiting = await Agent.query(WAITING, worker.id)
    for workspace_id in {agent.workspace for agent in waiting}:
        first, *others = [agent for agent in waiting if agent.workspace == workspace_id]
        names = ", ".join(agent.name for agent in [first, *others][:MOST_NAMED]) + (
            " and more" if len(others) >= MOST_NAMED else ""
        )
        async with workspaces.changing(workspace_id):
            if worker.moves:
                await agent_placement.release(worker.id, workspace_id)
                await events.emit(first.thread, "notice", f"{worker.name} is away, so another machine takes {names}.")
            elif not await fetch(WAS_ASKED, workspace_id, str(worker.id), worker.seen):
                text = (
                    f"Work waits there for {names}, and goes on by itself when the machine is back. Elsewhere it "
                    "would go on from what was last stored, with a summary of the conversation."
                )
                card = Card(f"The machine {worker.name} is away", OPTIONS, text)
                await asks.raise_ask(workspace_id, first.thread, "machine", card, subject=str(worker.id))


async def _withdraw_moot_cards() -> None:
    for ask in await asks.Ask.query("SELECT * FROM ask WHERE state = 'open' AND kind = 'machine'"):
        worker = await Worker.get(int(ask.subject))
        if worker.removed or await worker.is_present():
            async with workspaces.changing(ask.workspace):
                still = [each for each in await asks.open_in(ask.workspace) if each.id == ask.id]
                await asks.withdraw(still, f"{worker.name} {'was removed' if worker.removed else 'is back'}.")
