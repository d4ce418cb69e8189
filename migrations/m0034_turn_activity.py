"""A turn says what it is doing, for its issue's live card."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
