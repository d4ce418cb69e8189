"""An issue can go on from a conversation of the user's, whose uncommitted edits a merge may put aside."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
