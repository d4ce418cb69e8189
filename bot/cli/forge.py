"""`forge`."""

import asyncio
import json
import sys
from contextlib import aclosing
from functools import partial
from pathlib import Path

import click

from bot.cli.common.screen import show
from bot.cli.common.session import Session, plain, with_session
from core.base.edits import applier, blocks, folder
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings
from core.control.reports import forge_reports as report
from core.work.forge import local_model, model_download
from core.work.forge.model_download import Installed
from core.work.forge.server import LocalServer


@click.group()
def forge() -> None:
    """The Forge: a local model writes the edits."""


@forge.command()
@click.argument("root", metavar="FOLDER", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="Only say what would change.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def apply(root: Path, dry_run: bool, as_json: bool) -> None:
    """Apply the SEARCH/REPLACE blocks on stdin: all of them, or none."""
    text = sys.stdin.buffer.read(blocks.LONGEST_TEXT * 4 + 1).decode(errors="surrogateescape")
    try:
        changes = applier.apply(text, partial(folder.read, root))
    except Refusal as refusal:
        reason, _, nearest = str(refusal).partition("\n")
        if nearest and not as_json:  # as they are, to be copied; stderr has them too, on its one line
            show(nearest)
        raise Refusal(f"{reason} {nearest.replace(chr(10), ' ⏎ ')}") from None
    if not dry_run:
        folder.write(root, changes)
    rows = [{"path": each.path, "change": "created" if each.before is None else "edited"} for each in changes]
    lines = [f"{row['path']}: {'would be ' if dry_run else ''}{row['change']}" for row in rows]
    show(json.dumps(rows, indent=2) if as_json else "\n".join(lines) or "The files are already so.")


@forge.command()
@click.option(
    "--size", type=click.Choice(list(model_download.MEMORY_NEEDED), False), help="By default, what fits this machine."
)
@click.option(
    "--model", metavar="MODEL", help="In place of Qwen2.5-Coder: a GGUF file, or a hub name with a Q4_K_M one."
)
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def setup(size: str | None, model: str | None, as_json: bool) -> None:
    """Download the local model and llama.cpp's server, and see that they start."""
    if size and model:
        raise Refusal("--size is for Qwen2.5-Coder, so give it or --model.")
    settings, name, told = load_settings(), model or model_download.hub_name(size), set()
    tell = partial(click.echo, err=True)

    def show_progress(done: int, total: int) -> None:
        if (twentieth := done * 20 // total) not in told:
            told.add(twentieth)
            tell(f"Downloading {name}: {done // 10**6:,} of {total // 10**6:,} MB")

    weights = model_download.fetch_weights(name, show_progress)
    if not model_download.program_on_hand(settings.home):
        tell("Downloading llama.cpp's server from conda-forge...")
    local = Installed(model_download.fetch_program(settings.home), weights)
    asyncio.run(_start_once(settings, local))
    model_download.record(settings.home, local)
    done = f"{local.name} is ready. Builders can use it from their next turn, and it runs only while they do."
    done += " POCKETCREW_FORGE_URL is set, though, and goes before it." if settings.forge_url else ""
    show(json.dumps(plain(local) | {"model": local.name}, indent=2) if as_json else done)


@forge.command()
@click.option("--days", type=int, default=report.DAYS, show_default=True, help="How many days back to count.")
@with_session
async def stats(session: Session, days: int) -> None:
    """How often the local model sufficed, and an estimate of what that saved."""
    found, name = await report.figures((await session.workspace()).id, days), local_model.name_in(session.settings)
    parts = [report.summary(found, days) or report.NO_RUNS.format(days), report.by_kind(found)]
    parts.append(report.model_in_words(name))
    session.say("\n\n".join(filter(None, parts)), plain(found) | {"model": name or None})


async def _start_once(settings: Settings, local: Installed) -> None:
    async with aclosing(LocalServer()) as server, server.serving(settings, local):
        pass
