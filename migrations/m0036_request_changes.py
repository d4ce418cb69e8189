"""A pull request remembers others' commits, and a review outlasts its request's closing and a host's refusal."""

from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store import sql_migration


async def forwards() -> MigrationManager:
    return sql_migration.beside(__file__)
