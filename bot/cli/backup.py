"""`backup` and `restore`."""

import json
from datetime import datetime
from pathlib import Path

import click

from bot.cli.common.screen import show
from bot.cli.common.session import run_with_cluster
from core.base.sandbox.machine import start_machine
from core.base.store.backup_file import Manifest
from core.base.store.cluster import Cluster
from core.base.store.database import connected
from core.base.store.store_session import address_of, open_store
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.base.system.text_length import counted
from core.control.actions.admin import backup_acts, restore_acts

_path = click.Path(path_type=Path)
_as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON alone.")


@click.command()
@click.argument("file", type=_path)
@click.option("--secrets", is_flag=True, help="Include keys, tokens and logins. The file is not encrypted.")
@click.option("--force", is_flag=True, help="Replace FILE if it exists.")
@_as_json
def backup(file: Path, secrets: bool, force: bool, as_json: bool) -> None:
    """Write everything to FILE, while the team works on. That is the database, attachments and unmerged work.

    If FILE is a folder, a dated file is made in it.
    """
    file = _target(file.expanduser().absolute(), force=force)

    async def run(settings: Settings, cluster: Cluster) -> None:
        async with open_store(settings, cluster):
            made = await backup_acts.back_up(await start_machine(settings), file, secrets=secrets)
        size = file.stat().st_size
        lines = [f"Backed up {_contents(made.manifest)} to {file} ({max(size / 10**6, 0.1):,.1f} MB)."]
        if secrets:
            lines.append("It holds your keys and logins, unencrypted: keep it private.")
        elif made.manifest.left_out:
            lines.append(f"Secrets are left out, and --secrets includes them: {', '.join(made.manifest.left_out)}.")
        _report(lines, made.problems, _facts(file, made.manifest) | {"bytes": size}, as_json=as_json)

    run_with_cluster(run)


@click.command()
@click.argument("file", type=_path)
@click.option("--force", is_flag=True, help="Replace the data that is here, which is set aside in the state folder.")
@click.option("--moved", type=(_path, _path), multiple=True, metavar="OLD NEW", help="Your folder OLD is now NEW.")
@_as_json
def restore(file: Path, force: bool, moved: tuple[tuple[Path, Path], ...], as_json: bool) -> None:
    """Bring a backup back, into this state folder and its database."""
    file = file.expanduser().absolute()
    if not file.is_file():
        raise Refusal(f"There is no file at {file}: give one that `pocketcrew backup` made.")
    places = {old.expanduser().absolute(): new.expanduser().resolve() for old, new in moved}

    async def run(settings: Settings, cluster: Cluster) -> None:
        async with connected(await address_of(settings, cluster)):
            done = await restore_acts.restore(await start_machine(settings), file, force=force, moved=places)
        manifest, replaced = done.manifest, done.replaced and str(done.replaced)
        lines = [f"Restored {_contents(manifest)}, as of {manifest.made:%Y-%m-%d %H:%M}. `pocketcrew up` goes on."]
        lines += [f"What was here is kept in {replaced}."] if replaced else []
        lines += [f"It has no secrets. Set again: {', '.join(manifest.left_out)}."] if manifest.left_out else []
        _report(lines, done.problems, _facts(file, manifest) | {"replaced": replaced}, as_json=as_json)

    run_with_cluster(run)


def _target(file: Path, *, force: bool) -> Path:
    if file.is_dir():
        file /= f"pocketcrew-{datetime.now().astimezone():%Y%m%d-%H%M%S}.zip"
    if not file.parent.is_dir():
        raise Refusal(f"There is no folder {file.parent} to write the backup in.")
    if file.exists() and not file.is_file():
        raise Refusal(f"{file} is not a regular file: give the name of a new one.")
    if file.exists() and file.stat().st_size and not force:
        raise Refusal(f"{file} exists already: give another name, or --force to replace it.")
    return file.resolve()


def _contents(manifest: Manifest) -> str:
    counts = {name: manifest.tables[name].rows for name in ("workspace", "issue")}
    return " and ".join(counted(count, name) for name, count in counts.items())


def _facts(file: Path, manifest: Manifest) -> dict[str, object]:
    rows = {table: dumped.rows for table, dumped in manifest.tables.items()}
    made = manifest.made.isoformat()
    return {"file": str(file), "made": made, "secrets": manifest.secrets, "left_out": manifest.left_out, "tables": rows}


def _report(lines: list[str], problems: list[str], facts: dict[str, object], *, as_json: bool) -> None:
    if as_json:
        click.echo(json.dumps(facts | {"problems": problems}, indent=2))
    else:
        show("\n".join(lines + problems))
