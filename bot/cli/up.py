"""`up`. This file stays light, so that Postgres is starting while the rest is imported."""

import sys
import threading
from contextlib import suppress
from pathlib import Path

import click

from core.base.store.cluster import Cluster
from core.base.system import sleep_clock
from core.base.system.imports import lasting_imports
from core.base.system.logs import start_logging
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--check", metavar="CMD", help="The command that must pass before a merge; detected if not given.")
@click.option("--setup", metavar="CMD", help="The command that installs what the check needs; likewise.")
@click.option("--workspace", metavar="NAME", help="The workspace that FOLDER joins; a new folder gets its own.")
@click.option("--pair", is_flag=True, help="Print a pairing link although a phone is paired already.")
def up(folder: Path | None, check: str | None, setup: str | None, workspace: str | None, pair: bool) -> None:
    """Run the team on the repository in FOLDER, until Ctrl-C.

    The first run makes the workspace, its source and the starter team. At a terminal, and with no model set,
    it asks for one. Later runs need no FOLDER.
    """
    settings = load_settings()
    start_logging(settings)
    if _is_new_user(settings):
        from bot.cli.setup import first_questions

        first_questions(settings)
        settings = load_settings()
        start_logging(settings)
    cluster = Cluster(settings.home)
    head_start = threading.Thread(target=_try_to_join, args=[None if settings.database_url else cluster])
    head_start.start()
    try:
        with lasting_imports():
            from bot.cli.process import restart_loop, second_folder
            from bot.cli.process.up_parts import Wishes, serve

        head_start.join()
        wishes = Wishes(folder, check, setup, workspace, pair)
        try:
            sleep_clock.run(serve(settings, cluster, wishes))
        except restart_loop.Occupied:
            if folder is None:
                raise
            sleep_clock.run(second_folder.offer(settings, cluster, folder, wishes))
    finally:
        head_start.join()
        cluster.leave()


def _is_new_user(settings: Settings) -> bool:
    is_blank = settings.engine == "builtin" and not settings.model and not (settings.home / "config.toml").exists()
    return is_blank and sys.stdin.isatty() and sys.stdout.isatty()


def _try_to_join(cluster: Cluster | None) -> None:
    with suppress(Refusal):  # opening the store joins again, and reports it
        if cluster:
            cluster.join()
