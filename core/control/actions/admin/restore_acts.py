"""Restoring a backup. Nothing changes until all of it has been checked, and what it replaces is kept."""

import json
import re
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

import asyncpg

from core.base.hub import uploads
from core.base.sandbox.machine import Machine
from core.base.store import backup_file, schema_catalogue, table_dumps
from core.base.store.backup_file import STATE, Manifest
from core.base.store.database import transaction
from core.base.store.presence_connection import Presence, be_present
from core.base.store.schema_upgrade import migrate, migration_names
from core.base.store.table_dumps import Misfit, Rewrite
from core.base.system.git import Repository
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings, save_settings, saved_settings, with_values
from core.control.actions.admin.backup_acts import BUNDLE, NEVER_CARRIED
from core.team.workspace.sources import Source
from core.work.checkouts import clone_backups, review_checkouts
from core.work.checkouts.clones import Clone
from core.work.issues.issues import Issue
from core.work.repositories import folders
from core.work.repositories.source_inspection import CLONED

WORK = ("files", "mirrors", "issues", CLONED, uploads.FOLDER)
READING_COPIES = "sources"
OWN_PATHS = rf"(?=files/\d+/[0-9a-f]{{8}}/|{CLONED}/[0-9a-f]{{12}}/|(issues|sources)/\d+\M|mirrors/\d+\.git)"
MADE_BY_ANY_COMMAND = ("migration", "person", "identity")
OTHERS_PRESENT = """
    SELECT EXISTS (
        SELECT FROM pg_locks WHERE locktype = 'advisory' AND pid <> pg_backend_pid()
          AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
    )"""


@dataclass(frozen=True)
class Restored:
    manifest: Manifest
    replaced: Path | None
    """Where what was there before is kept."""
    problems: list[str]


async def restore(machine: Machine, path: Path, *, force: bool = False, moved: Mapping[Path, Path] = {}) -> Restored:
    """Into the connected database, which need not be migrated. `moved` says where the user's folders lie now."""
    settings = machine.settings
    async with be_present() as presence:
        await _require_alone(presence)
        with tempfile.TemporaryDirectory(dir=settings.home, prefix=".pocketcrew-") as scratch:
            manifest = backup_file.unpack(path, unpacked := Path(scratch))
            if set(manifest.migrations) - set(migration_names()):
                raise backup_file.too_new(path)
            new_settings = _settings_to_add(settings, manifest, path)
            rewrites = _rewrites(manifest, settings.home, moved)
            aside = settings.home / table_dumps.FOLDER / f"replaced-{datetime.now().astimezone():%Y%m%d-%H%M%S-%f}"
            await _keep_what_is_there(presence.connection, settings.home, manifest, aside, force=force)
            await _replace(path, manifest, unpacked, settings.home, aside, rewrites)
            _add_accounts(unpacked / STATE, settings.home)
        if new_settings:
            save_settings(settings.home, new_settings)
        problems = await _check_out_sources(settings.home, manifest) + await _revive_checkouts(machine, manifest)
    return Restored(manifest, aside if aside.exists() else None, problems)


async def _require_alone(presence: Presence) -> None:
    if not await presence.become_up() or await presence.connection.fetchval(OTHERS_PRESENT):
        raise Refusal("pocketcrew is running on this database: stop it and its workers, then restore.")


async def _keep_what_is_there(connection: Any, home: Path, manifest: Manifest, aside: Path, *, force: bool) -> None:
    has_rows = await _has_rows(connection)
    if not force and (has_rows or (manifest.whole and any(any(home.glob(f"{name}/*")) for name in WORK))):
        raise Refusal(
            f"{'The database' if has_rows else home} has a team's data already, and nothing was changed. Restore into "
            "a new POCKETCREW_HOME and an empty database, or give --force, which sets that data aside."
        )
    if has_rows:
        await table_dumps.keep_database(home, aside / "database.zip")


async def _has_rows(connection: Any) -> bool:
    tables = await schema_catalogue.tables(connection) if await schema_catalogue.applied(connection) else {}
    telling = [table for table in tables if table not in MADE_BY_ANY_COMMAND and "pgqueuer" not in table]
    return any(
        [await connection.fetchval(f"SELECT EXISTS (SELECT FROM {schema_catalogue.quoted(t)})") for t in telling]
    )


async def _replace(
    path: Path, manifest: Manifest, unpacked: Path, home: Path, aside: Path, rewrites: list[Rewrite]
) -> None:
    try:
        with ExitStack() as swaps:
            async with transaction() as connection:
                await schema_catalogue.drop_ours(connection)
                await migrate(only=manifest.migrations)
                await table_dumps.load(connection, manifest, unpacked, rewrites)
                await migrate()
                for name in (*WORK, READING_COPIES) if manifest.whole else ():
                    swaps.enter_context(_moved(home / name, aside / name))
                    swaps.enter_context(_moved(unpacked / STATE / name, home / name))
    except (Misfit, asyncpg.DataError, asyncpg.IntegrityConstraintViolationError) as error:
        raise backup_file.damaged(path, str(error).partition("\n")[0][:200]) from None
    except asyncpg.PostgresError as error:
        raise Refusal(f"Postgres did not take the backup ({error}). Nothing was changed.") from None


@contextmanager
def _moved(folder: Path, to: Path) -> Iterator[None]:
    """It goes back if what follows fails."""
    if is_there := folder.is_dir():
        to.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.rename(to)
    try:
        yield
    except BaseException:
        if is_there:
            to.rename(folder)
        raise


def _rewrites(manifest: Manifest, home: Path, moved: Mapping[Path, Path]) -> list[Rewrite]:
    """Paths into the state folder stand in rows, in JSON, and in what agents have been told."""
    found = [Rewrite(f"^{re.escape(str(old))}(?=/|$)", str(new), ("path", "folder")) for old, new in moved.items()]
    if manifest.home == str(home):
        return found
    if json.dumps(str(home), ensure_ascii=False) != f'"{home}"':
        raise Refusal(f"{home} has a quote or a backslash in its name: restore into another POCKETCREW_HOME.")
    spellings = "|".join(map(re.escape, {manifest.home, json.dumps(manifest.home)[1:-1]}))
    return [Rewrite(rf"(?:(?<![\w./-])|(?<=\\n))(?:{spellings})/{OWN_PATHS}", f"{home}/"), *found]


def _settings_to_add(settings: Settings, manifest: Manifest, path: Path) -> dict[str, str]:
    """What is set here already stays."""
    missing = Settings.model_fields.keys() - saved_settings(settings.home).keys() - set(NEVER_CARRIED)
    wanted = {name: value for name, value in manifest.settings.items() if name in missing}
    try:
        with_values(settings, wanted)
    except Refusal as refusal:
        raise backup_file.damaged(path, f"a setting is not valid: {refusal}".rstrip(".")) from None
    return wanted


def _add_accounts(state: Path, home: Path) -> None:
    for folder in state.glob("accounts/*"):
        if not (to := home / "accounts" / folder.name).exists():
            for path in (folder, *folder.rglob("*")):
                path.chmod(0o700 if path.is_dir() else 0o600)
            to.parent.mkdir(mode=0o700, exist_ok=True)
            folder.rename(to)


async def _check_out_sources(home: Path, manifest: Manifest) -> list[str]:
    problems = []
    for source in await Source.query("SELECT * FROM source WHERE NOT removed ORDER BY id"):
        if not source.folder.is_dir():
            problems.append(
                f"{source.name} is not at {source.path}: put it there, or restore again with --force --moved OLD NEW."
            )
        elif source.cloned and manifest.whole and source.folder.resolve().is_relative_to(home / CLONED):
            try:
                await Repository(source.folder, users_own=True).run("reset", "--quiet", "--hard")
            except Refusal as refusal:
                problems.append(f"The files of {source.name} could not be checked out: {refusal}")
    return problems


async def _revive_checkouts(machine: Machine, manifest: Manifest) -> list[str]:
    problems = []
    sql = "SELECT * FROM issue WHERE id::text = ANY($1) AND source IS NOT NULL ORDER BY id"
    for issue in await Issue.query(sql, list(map(str, manifest.checkouts))):
        try:
            await _revive(await Clone.of(machine, issue), manifest.checkouts[issue.id])
        except Refusal as refusal:
            problems.append(f"#{issue.number}: {refusal}")
    return problems


async def _revive(clone: Clone, whose: list[str]) -> None:
    machine, issue, source, home = clone.machine, clone.issue, clone.source, clone.machine.settings.home
    if "reviewer" in whose and issue.commit:
        await review_checkouts.renew(clone)
    if "builder" not in whose:
        return
    await clone_backups.revive(clone, folders.workspace_of(home, issue) / BUNDLE)
    if source.setup and not issue.is_closed:
        may_run = machine.runs_sources_unasked
        if not (may_run and (await clone.set_up()).ok):
            why = "failed" if may_run else "was not run, since there is no sandbox"
            raise Refusal(f"its work is back, but the set-up command {why}. Its builder can run it.")
