"""Ends the keys that must no longer work, and counts a raise for each unit of a budget."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
