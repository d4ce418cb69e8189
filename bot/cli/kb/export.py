"""`kb export` and `kb import`."""

import dataclasses
from pathlib import Path

import click

from bot.cli.common.session import Session, with_session
from bot.cli.kb.pages import follow
from core.base.system.refusal import Refusal
from core.control.actions.knowledge import knowledge_export
from core.knowledge.export.outlet import Outlet


@click.command()
@click.argument("folder", required=False, type=click.Path(path_type=Path))
@click.option("--notebooklm", is_flag=True, help="Write a bundle to upload to NotebookLM instead, once.")
@click.option("--stop", is_flag=True, help="Stop keeping the vault up to date; its files stay.")
@with_session
async def export(session: Session, folder: Path | None, notebooklm: bool, stop: bool) -> None:
    """Write the wiki and the memory to FOLDER as an Obsidian vault, and keep that up to date."""
    workspace, home = await session.workspace(), session.settings.home
    if stop == bool(folder):
        raise Refusal("Give either the folder to export to, or --stop.")
    if folder is None:
        session.say(f"{await knowledge_export.stop_vault(session.person, workspace.id)} is no longer kept up to date.")
    elif notebooklm:
        outlet, left_out = await knowledge_export.write_bundle(session.person, workspace, home, folder)
        _tell(
            session,
            outlet,
            f"There was no room for the last {left_out:,} pages." if left_out else "",
            left_out=left_out,
        )
    else:
        _tell(
            session,
            await knowledge_export.keep_vault(session.person, workspace, home, folder),
            "It is kept up to date.",
        )


@click.command("import")
@click.argument("place", metavar="FOLDER", type=click.Path(path_type=Path))
@click.option("--replace", is_flag=True, help="Write over pages of the same title; their history stays.")
@with_session
async def import_notes(session: Session, place: Path, replace: bool) -> None:
    """Make pages of an Obsidian vault, a folder of Markdown or one such file."""
    done = await knowledge_export.import_notes(session.person, await session.workspace(), place, replace=replace)
    await follow(session)
    lines = [f"Pages written: {done.written:,}. Already there: {done.unchanged:,}."]
    lines += [f"Skipped {path}. {why}" for path, why in done.skipped.items()]
    lines += [f"{path} has damaged characters, shown as �: mend it and use --replace." for path in done.damaged]
    session.say("\n".join(lines), dataclasses.asdict(done))


def _tell(session: Session, outlet: Outlet, note: str, **more: int) -> None:
    lines = [f"Files written in {outlet.folder}: {outlet.written:,}. {note}".strip()]
    lines += [f"Left alone, since pocketcrew did not write it as it is: {path}" for path in outlet.left_alone]
    data = {"folder": str(outlet.folder), "written": outlet.written, "left_alone": outlet.left_alone}
    session.say("\n".join(lines), data | more)
