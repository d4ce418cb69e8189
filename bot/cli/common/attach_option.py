"""The --attach option."""

from collections.abc import Sequence
from pathlib import Path

import click

from bot.cli.common.session import Session
from core.team.workspace import attachment_files

ATTACH = click.option(
    "--attach",
    multiple=True,
    metavar="FILE",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="A file to go with it; repeat for more.",
)


async def keep(session: Session, paths: Sequence[Path]) -> list[Path]:
    return attachment_files.keep_copies(session.settings.home, (await session.workspace()).id, paths)
