"""A pull request may come from a fork, and the review of somebody else's may be posted."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
