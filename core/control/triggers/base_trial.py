"""Tries a source's detected commands on its target branch, so that a problem is known before a request waits on it."""

import math

from core.base.sandbox.machine import Machine
from core.base.system.refusal import Refusal
from core.base.system.text_length import counted
from core.base.system.text_lists import some_of
from core.team.permissions import host_asks, rights
from core.team.workspace import events, sources, threads
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace, changing
from core.work.delivery import base_cards, base_trials, base_waits
from core.work.delivery.base_trials import BaseTrial
from core.work.proof import blame
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan, Result
from core.work.repositories import folders, mirrors


async def try_base(machine: Machine, source_id: int) -> None:
    """With no sandbox nothing is run, since an owner is asked about the commands only when work needs them."""
    trial, home, source = await base_trials.owed(source_id), machine.settings.home, await Source.get(source_id)
    if trial is None or (await Workspace.get(source.workspace)).paused or not rights.may_run_commands(machine, source):
        return
    folder = folders.trial(home, source, "base")
    # With no change to blame, every failure counts. A change's own checks go first.
    context = CheckContext(machine, await sources.headed_by(source), folder, mends_base=True, place=math.inf)
    try:
        tip = await mirrors.sync(home, source)
        plan = Plan(source.check, extras=source.environment.extra_checks, on_base=True)
        await _tell(trial, source, tip, await blame.judge(context, tip, tip, plan))
    except Refusal as refusal:
        async with changing(source.workspace):
            if await base_trials.finish(trial):
                news = f"The commands of {source.name} could not be tried. {refusal}"
                await events.emit(await threads.home(source.workspace), "notice", news)
    finally:
        await folders.remove(folder)


async def _tell(trial: BaseTrial, source: Source, tip: str, result: Result) -> None:
    async with changing(source.workspace):
        if not await base_trials.finish(trial):
            return
        thread = await threads.home(source.workspace)
        if not result.failed:
            await base_waits.withdraw_as_passing(source)
            if trial.is_awaited:
                await events.emit(thread, "notice", f"The commands of {source.name} pass now, on {source.destination}.")
        elif result.set_up_failed and result.wanted_hosts:
            await host_asks.ask_for_set_up(source, thread, result.wanted_hosts, f"of {source.destination}")
        elif result.failed_cases and result.run.passed and all(case.titles for case in result.failed_cases):
            names = some_of([case.name[:100] for case in result.failed_cases], 3)
            news = (
                f"{source.destination} of {source.name} has {counted(len(result.failed_cases), 'failing test')} here, "
                f"before any change: {names}. No change is blamed for that, and merge cards will say so."
            )
            await events.emit(thread, "notice", news)
        elif not await base_waits.is_being_mended(source):
            await base_cards.show(source, thread, tip, result)
