"""`up FOLDER` while `up` is running: the one that runs can take the folder on."""

import shlex
import sys
from pathlib import Path

import click

from bot.cli.common.screen import show
from bot.cli.process.up_parts import ALREADY_RUNNING, Wishes
from bot.cli.source import describe
from core.base.store.cluster import Cluster
from core.base.store.store_session import open_store
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.admin import source_acts
from core.team.workspace import people, sources, workspaces
from core.work.repositories import source_inspection


async def offer(settings: Settings, cluster: Cluster, folder: Path, wishes: Wishes) -> None:
    """It joins the named workspace, or the only one. Among several it gets its own, as it would from `up`."""
    async with open_store(settings, cluster):
        found, known = await source_inspection.inspect(settings.home, folder), await workspaces.every()
        present = [source for each in known for source in await sources.of(each.id)]
        if any(source.folder == found.folder for source in present):
            raise Refusal(ALREADY_RUNNING)
        adding = f"`{_command_to_add(found.folder, wishes, [each.name for each in known])}`"
        if not (sys.stdin.isatty() and sys.stdout.isatty()):
            raise Refusal(f"pocketcrew is already running on this state folder: {adding} gives it that folder too.")
        name = wishes.workspace or (known[0].name if len(known) == 1 else None)
        where = f"to the workspace {name}, as {adding} does" if name else "to it, as a workspace of its own"
        if not click.confirm(f"pocketcrew is already running. Add {found.folder.name} {where}?", default=True):
            raise Refusal("Nothing was added. With `--workspace NEW_NAME`, the folder gets a team of its own.")
        source = await source_acts.adopt_folder(
            await people.at_terminal(), settings.home, folder, name, setup=wishes.setup, check=wishes.check
        )
        show(f"Added, and the team can work on it now.\n{describe(source)}")


def _command_to_add(folder: Path, wishes: Wishes, known: list[str]) -> str:
    """One that works as it stands, and keeps what was given to `up`."""
    name = wishes.workspace or (workspaces.name_from(folder.name, known) if len(known) > 1 else None)
    words = ["pocketcrew", "source", "add", str(folder)]
    for flag, value in {"--workspace": name, "--setup": wishes.setup, "--check": wishes.check}.items():
        if value is not None:
            words += [flag, value]
    if name and name.casefold() not in map(str.casefold, known):
        return f"pocketcrew workspace create {shlex.quote(name)} && {shlex.join(words)}"
    return shlex.join(words)
