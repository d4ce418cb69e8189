"""Installs the service, and watches its first start."""

import asyncio
import time
from pathlib import Path

from bot.cli.common.screen import show
from bot.cli.doctor import MARKS
from bot.cli.service import service_env, service_trial
from bot.cli.service.job import Job, Keeper
from core.base.store.cluster import Cluster
from core.base.store.presence_connection import is_up
from core.base.store.store_session import open_store
from core.base.system import power
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.admin import source_acts
from core.team.workspace import people, workspaces

TRIAL_SECONDS = 300
READY_SECONDS = 30
"""With no network yet it keeps trying, and says so."""


def install(settings: Settings, keeper: Keeper, job: Job, folder: Path | None) -> None:
    keeper.require()
    if job.command == "up":
        _arrange(settings, folder, is_ours=keeper.pid() is not None)
    stop(keeper)
    show("Trying your engines and tools inside the service...")
    config = settings.home / "config.toml"
    as_it_was = config.read_bytes() if config.exists() else b""
    try:
        moved = service_env.keep(settings)
        service_trial.request(settings)
        findings, output = _start(keeper, job)
    except Refusal as refusal:
        uninstall(settings.home, keeper)
        if config.exists():  # what the environment put there may be the very cause
            config.write_bytes(as_it_was)
        raise Refusal(f"The service did not start, so it is not installed. {refusal}") from None
    finally:
        service_trial.clear(settings.home)
    show("\n".join(f"{MARKS[each['state']]} {each['part']}: {each['detail']}" for each in findings))
    show(f"\n{output.replace(' Ctrl-C stops it.', '').strip()}\n")
    if moved:
        show(f"Saved from your environment in {config}: {', '.join(moved)}.")
    _tell_how_it_runs(settings, keeper)
    if broken := [each["part"] for each in findings if each["state"] == "problem"]:
        raise Refusal(f"Not working inside the service: {', '.join(broken)}. Mend that, and install it again.")


def uninstall(home: Path, keeper: Keeper) -> None:
    stop(keeper)
    keeper.remove()
    service_env.forget(home)


def stop(keeper: Keeper) -> None:
    if keeper.pid():
        show("Stopping the service, once its running turns have finished or are parked...")
    keeper.stop()


def _arrange(settings: Settings, folder: Path | None, *, is_ours: bool) -> None:
    """With no workspace, `up` would adopt whatever folder the service starts in."""

    async def in_store() -> None:
        async with open_store(settings, cluster):
            if not is_ours and await is_up():
                raise Refusal("`pocketcrew up` is running on this state folder: stop it, and install again.")
            if folder:
                person = await people.at_terminal()
                await source_acts.adopt_folder(person, settings.home, folder, None, setup=None, check=None)
            elif not await workspaces.every():
                raise Refusal(
                    "There is no workspace yet: name your repository, as `pocketcrew service install FOLDER`."
                )

    cluster = Cluster(settings.home)
    try:
        asyncio.run(in_store())
    finally:
        cluster.leave()


def _start(keeper: Keeper, job: Job) -> tuple[list[service_trial.Finding], str]:
    """What the trial found, and what the service printed."""
    job.log.touch(mode=0o600)
    with job.log.open(encoding="utf-8", errors="replace") as log:
        log.seek(0, 2)
        keeper.start(job)
        output, findings, has_run, deadline = "", None, False, time.monotonic() + TRIAL_SECONDS
        while "Ready" not in output and time.monotonic() < deadline:
            time.sleep(0.2)
            is_running = keeper.pid() is not None
            output += log.read()
            if not is_running and (has_run or output):
                raise Refusal(output.strip().rpartition("\n")[2] or f"It printed nothing to {job.log}.")
            has_run |= is_running
            if findings is None and (findings := service_trial.findings(job.home)) is not None:
                deadline = time.monotonic() + READY_SECONDS
    if (findings := findings or service_trial.findings(job.home)) is None:
        raise Refusal(f"It did not answer in {TRIAL_SECONDS} seconds: see {job.log}.")
    return findings, output


def _tell_how_it_runs(settings: Settings, keeper: Keeper) -> None:
    turns = service_env.turns_at_once(settings)
    why = "as you have set" if "turns_at_once" in settings.model_fields_set else "to fit this machine's memory"
    show(f"The service is running, and starts at login. It runs {turns} turn{'s' if turns > 1 else ''} at once, {why}.")
    try:
        keeper.outlive_logout()
        show("It goes on when you log out, and starts with the machine.")
    except Refusal as refusal:
        show(f"! {refusal}")
    if warning := power.lid_warning():
        show(f"! {warning}")
    show("`pocketcrew service logs` shows what it prints. Install it again after a change of settings or PATH.")
