"""Wires a worker together."""

from functools import partial

from bot.cli.common.screen import show
from bot.cli.process import restart_loop
from bot.cli.process.own_engines import own_engines
from core.base.sandbox.machine import Machine, start_machine
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import Presence
from core.base.system import sleep_clock, worker_home
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings
from core.control.triggers.watchdog_loop import keep_watch
from core.control.turns import worker_loop
from core.control.turns.drain import Shutdown
from core.team.agents.workers import Worker
from core.team.permissions import rights

NOT_JOINED = "This machine is no worker yet: run `pocketcrew worker invite` on the main machine."


def work() -> None:
    settings = load_settings()
    if not (worker_home.worker_of(settings.home) and settings.database_url):
        raise Refusal(NOT_JOINED)
    start_logging(settings)
    sleep_clock.run(_work(settings))


async def _work(settings: Settings) -> None:
    life = partial(_live, await start_machine(settings))
    await restart_loop.stay(settings, Cluster(settings.home), life, is_patient=True)


async def _live(machine: Machine, presence: Presence, shutdown: Shutdown, is_first: bool) -> None:
    worker = await Worker.get(machine.worker or 0)
    if not await worker_loop.report_in(machine, presence, worker):
        raise restart_loop.Occupied(f"The worker {worker.name} is already running, here or on another machine.")
    if is_first:
        show(rights.describe(machine))
    show(f"Ready, as the worker {worker.name}. Ctrl-C stops it." if is_first else "Back with the team.")
    async with own_engines(machine) as engines:
        parts = [worker_loop.run_worker(machine, engines, presence, worker, shutdown), keep_watch(machine, presence)]
        await restart_loop.side_by_side(presence, parts, shutdown.is_over.wait())
