"""A worker's part of the crew: the turns of the agents that are placed on it, and the checks that it is given."""

import asyncio
import logging
from functools import partial

from core.base.engines.catalogue import Engines
from core.base.jobs import errands, queue
from core.base.jobs.lanes import Lanes
from core.base.sandbox.machine import Machine
from core.base.store.database import fetch
from core.base.store.presence_connection import Presence
from core.base.store.rows import now
from core.base.store.schema_upgrade import require_migrated
from core.base.system.refusal import Refusal
from core.control.turns import worker_accounts
from core.control.turns.drain import Shutdown
from core.control.turns.main_loop import SWEEP_SECONDS, turn_lanes, warm_up
from core.team.agents import workers
from core.team.agents.workers import Worker
from core.team.messages import mail
from core.team.workspace.sources import Source
from core.work.checkouts import spare_trees, worker_clones
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.proof import check_slots, worker_checks
from core.work.repositories import folders

log = logging.getLogger(__name__)

DUE = """
    SELECT id FROM agent WHERE worker = $1 AND (
        id IN (SELECT recipient FROM mail WHERE wakes AND NOT handled)
        OR id IN (SELECT agent FROM turn WHERE ended IS NULL)
    )"""


async def report_in(machine: Machine, presence: Presence, worker: Worker) -> bool:
    """False if another process is that worker."""
    if worker.removed:
        raise Refusal(f"The worker {worker.name} was removed from its team: it needs a new invitation.")
    if not await presence.hold(worker.lock):
        return False
    settings = machine.settings
    checks = check_slots.shared(settings.checks_at_once).size
    await worker.change(home=str(settings.home), slots=settings.turns_at_once, checks=checks, seen=now())
    return True


async def run_worker(
    machine: Machine, engines: Engines, presence: Presence, worker: Worker, shutdown: Shutdown
) -> None:
    """Runs until it is cancelled."""
    await folders.remove(folders.checks_for_main(machine.settings.home))  # what a kill left
    handlers = {worker_checks.ERRAND: partial(worker_checks.run_for_main, machine)}
    async with (
        turn_lanes(machine, engines, presence, shutdown) as turns,
        Lanes(partial(errands.run_while_wanted, handlers)) as for_main,
        asyncio.TaskGroup() as tasks,
    ):
        nudges = {mail.turn_job(worker.id): turns.nudge, errands.job_of(worker.id): for_main.nudge}
        tasks.create_task(queue.serve(presence, nudges))
        tasks.create_task(_take_no_more(worker, shutdown))
        tasks.create_task(_leave_if_removed(presence, worker))
        tasks.create_task(worker_accounts.keep_trying(machine.settings, worker))
        tasks.create_task(warm_up(machine, engines))
        while True:
            for (agent_id,) in await fetch(DUE, worker.id):
                turns.nudge(agent_id)
            for errand_id in await errands.unanswered(worker.id):
                for_main.nudge(errand_id)
            await _clear_away(machine)
            await asyncio.sleep(SWEEP_SECONDS)
            await require_migrated()  # the main machine may have been updated
            await worker.change(seen=now())


async def _take_no_more(worker: Worker, shutdown: Shutdown) -> None:
    await shutdown.is_ending.wait()
    await worker.change(slots=0)


async def _leave_if_removed(presence: Presence, worker: Worker) -> None:
    with presence.watch(workers.CHANGED) as changed:
        while await changed.get() != worker.id or not (await Worker.get(worker.id)).removed:
            pass
    raise ConnectionError("This worker was removed.")


async def _clear_away(machine: Machine) -> None:
    for source in await Source.query("SELECT * FROM source"):
        await spare_trees.drop_unless_needed(machine.settings.home, source)
    here = [int(each.name) for each in machine.settings.home.glob("issues/*") if each.name.isdigit()]
    sql = "SELECT * FROM issue WHERE id = ANY($1) AND closed IS NOT NULL AND step = '' AND source IS NOT NULL"
    for issue in await Issue.query(sql, here) if here else ():
        try:
            await worker_clones.clear_away(await Clone.of(machine, issue))
        except (Refusal, OSError) as error:  # it is tried again
            log.info("The clone of #%s could not be cleared away: %s", issue.number, error)
