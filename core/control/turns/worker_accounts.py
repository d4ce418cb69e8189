"""A worker finds out which of the team's accounts work on its machine. Only agents on those are sent to it."""

import asyncio
import logging

from core.base.engines import account_check, accounts
from core.base.store.database import fetch
from core.base.store.presence_connection import signal
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.turns.main_loop import SWEEP_SECONDS
from core.team.agents import workers
from core.team.agents.workers import Worker
from core.team.limits import failure_retries
from core.team.workspace import workspaces

log = logging.getLogger(__name__)

TRY_ACCOUNTS_SECONDS = 300
IN_USE = """
    SELECT account FROM agent WHERE NOT retired UNION SELECT coalesce(nullif(account, ''), engine) FROM role
    UNION SELECT ''"""


async def keep_trying(settings: Settings, worker: Worker) -> None:
    failed: dict[str, float] = {}
    await _try_accounts(settings, worker, failed)
    while True:
        await _welcome_agents(worker)
        await asyncio.sleep(SWEEP_SECONDS)
        while not await _try_accounts(settings, worker, failed):
            await asyncio.sleep(SWEEP_SECONDS)


async def _try_accounts(settings: Settings, worker: Worker, failed: dict[str, float]) -> bool:
    """Note which of the team's accounts work here. One that has worked stays, so that a blip moves no agent."""
    moment = asyncio.get_running_loop().time()
    working = {name for name in worker.accounts if not name or accounts.find(settings, name)}
    for name in {row[0] for row in await fetch(IN_USE)} - working:
        if moment >= failed.get(name, 0):
            try:
                await account_check.check(
                    settings, accounts.named(settings, name) if name else accounts.default(settings)
                )
                working.add(name)
            except Refusal as refusal:
                if name not in failed:
                    log.warning("No agent on %s runs here. %s", f"the account {name}" if name else "the model", refusal)
                failed[name] = moment + TRY_ACCOUNTS_SECONDS
    if has_changed := working != set(worker.accounts):
        await worker.change(accounts=sorted(working))
    return has_changed


async def _welcome_agents(worker: Worker) -> None:
    """Some may be waiting for just such a machine."""
    for workspace in await workspaces.every():
        async with workspaces.changing(workspace.id):
            await failure_retries.thaw_all(workspace.id)
    await signal(workers.CHANGED, worker.id)
