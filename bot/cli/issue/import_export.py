"""`issue import` and `issue export`."""

from pathlib import Path

import click

from bot.cli.common.session import Session, with_session
from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_import
from core.work.issues import issue_index
from core.work.issues.exchange.dates import Order
from core.work.issues.exchange.export_files import FORMATS


@click.command("import")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--day-first", "order", flag_value="day_first", help="Read 02/03/04 as 2 March 2004.")
@click.option("--month-first", "order", flag_value="month_first", help="Read it as 3 February 2004.")
@click.option("--year-first", "order", flag_value="year_first", help="Read it as 4 March 2002.")
@click.option("--encoding", default="", help="Such as windows-1250, if the file's is guessed wrongly.")
@with_session
async def import_issues(session: Session, file: Path, order: Order | None, encoding: str) -> None:
    """File every row of a CSV or JSON Lines file, or of a Jira or GitHub export: all of them, or none."""
    thread, batch = await session.thread(), await issue_import.read(file, session.person, order, encoding)
    imported = await issue_import.store(session.person, thread, batch)
    rows = [
        {"number": number, "title": each.values["title"], "status": each.values["status"]}
        for number, each in zip(imported.facts, batch.arrivals, strict=True)
    ]
    session.say(imported.sentence, rows)
    if session.as_json and batch.remarks:
        click.echo(" ".join(batch.remarks), err=True)
    await issue_index.catch_up(thread.workspace)


@click.command("export")
@click.argument("file", required=False, type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "--format",
    "form",
    metavar="FORMAT",
    type=click.Choice(FORMATS, case_sensitive=False),
    help="csv or jsonl, if the file's name does not say.",
)
@click.option("--force", is_flag=True, help="Replace the file if it is there.")
@with_session
async def export_issues(session: Session, file: Path | None, form: str | None, force: bool) -> None:
    """Write every issue with its record to FILE, or print them."""
    is_json = file.suffix.lower() in (".jsonl", ".ndjson", ".json") if file else session.as_json
    text = await issue_import.export(
        session.person, (await session.workspace()).id, form or ("jsonl" if is_json else "csv")
    )
    if file is None:
        click.echo(text.removeprefix("\ufeff").encode(), nl=False)
        return
    if file.exists() and not force:
        raise Refusal(f"{file} is there already: choose another name, or give --force.")
    file.write_bytes(text.encode())
    session.say(f"Wrote {file}.", {"file": str(file)})
