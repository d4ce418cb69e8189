"""`voice transcribe`."""

import asyncio
import dataclasses
import json
from pathlib import Path

import click

from bot.cli.common.screen import show
from core.base.speech.languages import code_for
from core.base.speech.transcriber import Hints, Transcriber, Transcript, download_in_words, heard_nothing
from core.base.store.cluster import Cluster
from core.base.store.store_session import open_store
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, load_settings
from core.control.commands.spoken import spoken_hints
from core.control.commands.spoken.spoken_parser import Names
from core.team.workspace import people, workspaces


@click.group()
def voice() -> None:
    """Transcribe recordings."""


@voice.command()
@click.argument(
    "files", metavar="FILE...", nargs=-1, required=True, type=click.Path(True, dir_okay=False, path_type=Path)
)
@click.option("--language", metavar="CODE", help="The language that is spoken, in place of working it out.")
@click.option("--workspace", "workspace_name", metavar="NAME", help="Whose words to expect, if there are several.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")
def transcribe(files: tuple[Path, ...], language: str | None, workspace_name: str | None, as_json: bool) -> None:
    """Turn recordings into text, on this machine."""
    settings, code = load_settings(), code_for(language) if language else ""
    hints = _hints(settings, workspace_name)
    transcripts = asyncio.run(_transcribe(settings, files, dataclasses.replace(hints, language=code or hints.language)))
    if as_json:
        rows = [
            {"text": t.text, "language": t.language, "seconds_taken": round(t.seconds_taken, 3)} for t in transcripts
        ]
        click.echo(json.dumps(rows, indent=2))
        return
    for path, transcript in zip(files, transcripts, strict=True):
        show((f"{path}: " if len(files) > 1 else "") + (transcript.text or heard_nothing()))


def _hints(settings: Settings, workspace_name: str | None) -> Hints:
    """No database is made just for this."""
    if not (workspace_name or settings.database_url or (settings.home / "postgres").exists()):
        return spoken_hints.hints_from(Names())

    async def from_store() -> Hints:
        async with open_store(settings, cluster):
            mine = await people.workspaces_of(person := await people.at_terminal())
            if not workspace_name and len(mine) != 1:
                return spoken_hints.hints_from(Names(workspaces=[each.name for each in mine]))
            return await spoken_hints.hints_for(person, workspaces.choose(mine, workspace_name), settings.home)

    cluster = Cluster(settings.home)
    try:
        return asyncio.run(from_store())
    finally:
        cluster.leave()


async def _transcribe(settings: Settings, files: tuple[Path, ...], hints: Hints) -> list[Transcript]:
    tenths_told: set[int] = set()

    async def show_progress(done: int, total: int) -> None:
        if total >= 10**7 and (tenth := done * 10 // total) not in tenths_told:
            tenths_told.add(tenth)
            click.echo(download_in_words(done, total), err=True)

    transcripts = []
    async with Transcriber(settings) as transcriber:
        for path in files:
            try:
                transcripts.append(await transcriber.transcribe(path, hints, show_progress))
            except (Refusal, RuntimeError) as error:
                raise Refusal(f"{path} could not be transcribed. {str(error).splitlines()[-1]}") from None
    return transcripts
