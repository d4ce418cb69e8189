"""The main machine can ask a worker for an errand too, and a worker says how many checks it runs at once."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
