"""An issue has before-and-after pictures of its pages, and a preview command that nobody gave is detected."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
