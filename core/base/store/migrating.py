"""Brings the database up to this version's schema."""

import contextlib
import importlib
import io
import os
import pkgutil

import asyncpg

import migrations
from core.base.store import database
from core.base.store.database import fetch, fetch_value, transaction
from core.base.system.refusal import Refusal

APP = "pocketcrew"
MIGRATION_LOCK = 0x70630001


def migration_names() -> list[str]:
    return sorted(module.name for module in pkgutil.iter_modules(migrations.__path__))


async def migrate() -> None:
    """Run what has not run, together with its record in one transaction, so that a kill leaves all or nothing."""
    try:
        if await _pending():
            await _run_pending()
    except (asyncpg.SyntaxOrAccessError, asyncpg.InvalidSchemaNameError) as error:
        raise Refusal(f"The database cannot be set up ({error}): give pocketcrew an empty one that it owns.") from None


async def _run_pending() -> None:
    os.environ["PICCOLO_CONF"] = database.__name__  # where its migrations look for `DB`
    from piccolo.apps.migrations.tables import Migration

    async with transaction():
        await fetch("SELECT pg_advisory_xact_lock($1)", MIGRATION_LOCK)
        await Migration.create_table(if_not_exists=True)
        for name in await _pending():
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
