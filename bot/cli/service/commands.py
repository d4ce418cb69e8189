"""The commands. This file stays light, since the service starts through it."""

import json
import os
import sys
from datetime import datetime
from pathlib import Path

import click

from bot.cli.service.job import PROGRAM, Job, Keeper
from core.base.system import logs, state_anchor
from core.base.system.refusal import Refusal
from core.base.system.settings import load_settings, state_folder


@click.group()
def service() -> None:
    """Run in the background from login on, under systemd or launchd."""


@service.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--worker", is_flag=True, help="Run `worker` in place of `up`, on a machine that has joined a team.")
def install(folder: Path | None, worker: bool) -> None:
    """Install and start the service, and prove that your engines and tools run inside it.

    It gets this shell's PATH and settings. Run this again to restart it with new ones. FOLDER is as for `up`.
    """
    from bot.cli.service import installer

    if folder and worker:
        raise Refusal("A worker takes no folder: its sources are the team's.")
    settings = load_settings()
    job = Job(settings.home, "worker" if worker else "up", settings.drain_seconds)
    try:
        installer.install(settings, _keeper(settings.home), job, folder)
    except OSError as error:
        raise Refusal(f"The service cannot be installed. {logs.explain(error)}") from None


@service.command()
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def status(as_json: bool) -> None:
    """Say whether it is running. The exit status is 1 if it is not."""
    import psutil

    keeper = _keeper(home := state_folder())
    pid = keeper.pid() if keeper.file.exists() else None
    since = datetime.fromtimestamp(psutil.Process(pid).create_time()).astimezone() if pid else None
    if as_json:
        facts = {"installed": keeper.file.exists(), "running": bool(pid), "pid": pid, "file": str(keeper.file)}
        click.echo(json.dumps(facts | {"since": since and since.isoformat(timespec="seconds")}, indent=2))
    elif since:
        click.echo(f"Running since {since:%Y-%m-%d %H:%M}, as process {pid}, from {keeper.file}.")
    if not keeper.file.exists():
        raise Refusal("The service is not installed: `pocketcrew service install` does that.")
    if not pid:
        raise Refusal(f"The service is installed, but not running. Its last words: {_last_line(home)}")


@service.command("logs")
@click.option("--lines", "-n", metavar="N", type=click.IntRange(0), default=50, help="How many of the last lines.")
@click.option("--follow", "-f", is_flag=True, help="Go on printing, until Ctrl-C.")
@click.option("--details", is_flag=True, help="Show pocketcrew.log, with its times and tracebacks.")
def show_logs(lines: int, follow: bool, details: bool) -> None:
    """Show what the service has printed."""
    path = state_folder() / ("pocketcrew.log" if details else logs.SERVICE_LOG)
    if not path.exists():
        raise Refusal(f"There is no {path} yet: `pocketcrew service install` starts the service.")
    os.execvp("tail", ["tail", "-n", str(lines), *(["-F"] if follow else []), str(path)])


@service.command()
def uninstall() -> None:
    """Stop the service and remove it. The state folder stays."""
    from bot.cli.service import installer

    keeper = _keeper(home := state_folder())
    if not keeper.file.exists():
        raise Refusal("The service is not installed.")
    installer.uninstall(home, keeper)
    click.echo(f"The service is removed. Your team's data stays in {home}.")


@service.command(hidden=True)
@click.argument("command", type=click.Choice(["up", "worker"]))
def run(command: str) -> None:
    """What the service manager starts: it takes on the saved environment, and becomes COMMAND."""
    from bot.cli.service import service_env, service_trial

    if not state_folder().is_dir():  # loading the settings would make an empty one
        raise state_anchor.gone(state_folder())
    logs.rotate(state_folder() / logs.SERVICE_LOG)
    os.environ.update(service_env.for_service(load_settings()))
    click.echo(f"Started at {datetime.now().astimezone():%Y-%m-%d %H:%M:%S}.")
    service_trial.answer(load_settings(), command)
    os.execv(PROGRAM, [str(PROGRAM), command])


def _keeper(home: Path) -> Keeper:
    from bot.cli.service.launchd import Launchd
    from bot.cli.service.systemd import Systemd

    return (Launchd if sys.platform == "darwin" else Systemd)(home)


def _last_line(home: Path) -> str:
    path = home / logs.SERVICE_LOG
    return (path.read_text(errors="replace") if path.exists() else "").strip().rpartition("\n")[2] or "none."
