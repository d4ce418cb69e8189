"""The first schema, and PgQueuer's tables."""

from pathlib import Path

from pgqueuer import AsyncpgDriver, Queries
from piccolo.apps.migrations.auto.migration_manager import MigrationManager

from core.base.store.database import transaction

ID = "m0001_first"


async def forwards() -> MigrationManager:
    async def create() -> None:
        async with transaction() as connection:
            await connection.execute(Path(__file__).with_suffix(".sql").read_text(encoding="utf-8"))
            await Queries(AsyncpgDriver(connection)).install()

    manager = MigrationManager(migration_id=ID, app_name="pocketcrew", description="The first schema")
    manager.add_raw(create)
    return manager
