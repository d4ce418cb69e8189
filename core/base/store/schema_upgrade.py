"""Brings the database up to this version's schema."""

import contextlib
import importlib
import io
import os
import pkgutil
from collections.abc import Collection
from pathlib import Path

import asyncpg

import migrations
from core.base.store import database
from core.base.store.database import fetch, fetch_value, transaction
from core.base.system.refusal import Refusal

APP = "pocketcrew"
MIGRATION_LOCK = 0x70630001


def migration_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(migrations.__path__))


async def migrate(home: Path | None = None, *, only: Collection[str] | None = None) -> None:
    """Run what has not run, together with its record in one transaction, so that a kill leaves all or nothing.

    With `home`, a database that is not new is first backed up there.
    """
    try:
        if await _pending():
            await _run_pending(home, only)
    except (asyncpg.SyntaxOrAccessError, asyncpg.InvalidSchemaNameError) as error:
        raise Refusal(f"The database cannot be set up ({error}): give pocketcrew an empty one that it owns.") from None


async def require_migrated() -> None:
    """For a worker, which leaves the schema to the main machine."""
    if await _pending():
        raise Refusal(
            "This pocketcrew is newer than the main machine's: update that one first, or use its version here."
        )


async def _run_pending(home: Path | None, only: Collection[str] | None) -> None:
    os.environ["PICCOLO_CONF"] = database.__name__  # where its migrations look for `DB`
    from piccolo.apps.migrations.tables import Migration

    from core.base.store import table_dumps

    async with transaction():
        await fetch("SELECT pg_advisory_xact_lock($1)", MIGRATION_LOCK)
        pending = await _pending()
        if home and pending and pending != migration_names():
            await table_dumps.keep_before(home, pending[0])
        await Migration.create_table(if_not_exists=True)
        for name in (name for name in pending if only is None or name in only):
            manager = await importlib.import_module(f"migrations.{name}").forwards()
            with contextlib.redirect_stdout(io.StringIO()):  # Piccolo prints progress, and --json is JSON alone
                await manager.run()
            await Migration(name=name, app_name=APP).save()


async def _pending() -> list[str]:
    known = migration_names()
    if not await fetch_value("SELECT to_regclass('migration') IS NOT NULL"):
        return known
    ran = {row["name"] for row in await fetch("SELECT name FROM migration WHERE app_name = $1", APP)}
    if ran.difference(known):
        raise Refusal("This database was written by a newer pocketcrew and was left untouched: update pocketcrew.")
    return [name for name in known if name not in ran]
