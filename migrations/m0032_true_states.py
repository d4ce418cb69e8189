"""Messages and notes know their agent by its row, an issue knows that it was undone, and a token that it is unused."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
