"""Keeps the whole team moving: turns, steps and merges, picked up from wherever the tables say they were."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing, asynccontextmanager, suppress
from functools import partial

from core.base.engines import accounts
from core.base.engines.catalogue import Engines
from core.base.jobs import errands, queue
from core.base.jobs.lanes import Lanes
from core.base.sandbox.machine import Machine
from core.base.store.presence_connection import Presence
from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_reminders
from core.control.steps.merge_queue import MergeQueues
from core.control.steps.picture_job import take_pictures
from core.control.steps.pipeline import advance
from core.control.steps.pull_review_job import follow_review
from core.control.triggers.base_trial import try_base
from core.control.triggers.code_host_poll import keep_polling
from core.control.triggers.knowledge_upkeep import knowledge_jobs
from core.control.turns import turn_context, worker_errands, worker_watch
from core.control.turns.drain import Shutdown
from core.control.turns.slots import Slots
from core.control.turns.turn import take_turn
from core.control.turns.turn_services import TurnServices
from core.team.limits import failure_retries
from core.team.messages import follow_ups, mail
from core.team.turns import leases
from core.team.workspace import sources, workspaces
from core.work.delivery import base_trials, pull_reviews
from core.work.delivery.merges import MERGE_JOB
from core.work.issues import issue_moves, issues
from core.work.issues.page_pictures import PICTURES_JOB

SWEEP_SECONDS = 30


@asynccontextmanager
async def turn_lanes(
    machine: Machine, engines: Engines, presence: Presence, shutdown: Shutdown | None = None
) -> AsyncIterator[Lanes[int]]:
    services = TurnServices(
        machine, engines, presence, Slots(machine.settings.turns_at_once, lambda agent: lanes.nudge(agent))
    )
    lanes: Lanes[int] = Lanes(partial(take_turn, services))
    async with aclosing(services.local_server), lanes, (shutdown or Shutdown()).ending(services, lanes):
        yield lanes


async def run_crew(machine: Machine, engines: Engines, presence: Presence, shutdown: Shutdown | None = None) -> None:
    """Runs until it is cancelled. Only the one `up` of a database calls this."""
    async with (
        turn_lanes(machine, engines, presence, shutdown) as turns,
        Lanes(partial(advance, machine)) as steps,
        Lanes(MergeQueues(machine).drain) as merges,
        Lanes(partial(errands.run, worker_errands.handlers(machine))) as for_workers,
        Lanes(partial(try_base, machine)) as trials,
        Lanes(partial(take_pictures, machine)) as pictures,
        Lanes(partial(follow_review, machine)) as reviews,
        knowledge_jobs(machine.settings.home) as nudges,
        asyncio.TaskGroup() as tasks,
    ):
        await errands.withdraw_from(None)  # the steps that waited for them begin again
        nudges |= {mail.TURN_JOB: turns.nudge, issue_moves.STEP_JOB: steps.nudge, MERGE_JOB: merges.nudge}
        nudges |= {
            follow_ups.FOLLOW_UP_JOB: steps.nudge,
            base_trials.TRIAL_JOB: trials.nudge,
            PICTURES_JOB: pictures.nudge,
            pull_reviews.REVIEW_JOB: reviews.nudge,
        }
        tasks.create_task(queue.serve(presence, nudges | {errands.ERRAND_JOB: for_workers.nudge}))
        tasks.create_task(warm_up(machine, engines))
        tasks.create_task(keep_polling(machine.settings))
        tasks.create_task(worker_watch.keep_count(machine.settings, presence))
        tasks.create_task(worker_watch.free_locks(machine.settings, presence))
        for workspace in await workspaces.every():
            async with workspaces.changing(workspace.id):
                await failure_retries.thaw_all(workspace.id)
                await base_trials.take_up(workspace.id)
        for issue in await issues.under_way():
            steps.nudge(issue.id)
            if issue.pages:
                pictures.nudge(issue.id)
        for review in await pull_reviews.followed():
            reviews.nudge(review.id)
        while True:
            # Another process, such as `say`, may have died in a turn or have left mail behind.
            abandoned = [turn.agent for turn in await leases.every_running() if turn.holder != presence.id]
            for agent_id in abandoned + await mail.recipients_to_wake():
                turns.nudge(agent_id)
            for errand_id in await errands.unanswered():
                for_workers.nudge(errand_id)
            await asyncio.sleep(SWEEP_SECONDS)
            await queue.forget_finished()
            for workspace_id in await issues.workspaces_at_work():
                async with workspaces.changing(workspace_id):
                    await issue_reminders.mind_issues(workspace_id)


async def warm_up(machine: Machine, engines: Engines) -> None:
    """So that the first message finds everything loaded."""
    await asyncio.gather(_load_engine(machine, engines), _read_sources(machine))


async def _load_engine(machine: Machine, engines: Engines) -> None:
    with suppress(Refusal):
        await engines.get(accounts.default(machine.settings).engine)


async def _read_sources(machine: Machine) -> None:
    for workspace in await workspaces.every():
        await turn_context.refresh_sources(machine.settings.home, await sources.of(workspace.id))
