import asyncio

import pytest
from pgqueuer import AsyncpgDriver, Queries

from core.base.store.database import connected, fetch, fetch_value, transaction
from core.base.store.schema_upgrade import migrate, migration_names
from core.base.system.refusal import Refusal
from core.team.workspace.people import Person
from tests.schema import declared_statements

CATALOGUE = """
    SELECT concat_ws(' ', table_name, column_name, data_type, is_nullable, column_default)
    FROM information_schema.columns WHERE table_schema = 'public' AND table_name <> 'migration'
    UNION SELECT indexdef FROM pg_indexes WHERE schemaname = 'public' AND tablename <> 'migration'
    UNION SELECT concat_ws(' ', conrelid::regclass, pg_get_constraintdef(oid)) FROM pg_constraint
    WHERE connamespace = 'public'::regnamespace AND conrelid::regclass::text <> 'migration'
    UNION SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal
    UNION SELECT regexp_replace(prosrc, '\\s+', ' ', 'g') FROM pg_proc WHERE pronamespace = 'public'::regnamespace"""


async def catalogue():
    return {row[0] for row in await fetch(CATALOGUE)}


async def test_the_migrations_give_the_schema_that_the_tables_declare(new_database):
    async with connected(await new_database("template0")), transaction() as connection:
        await connection.execute(";".join(declared_statements()))
        await Queries(AsyncpgDriver(connection)).install()
        declared = await catalogue()
    async with connected(await new_database("template0")):
        await migrate()
        assert await catalogue() == declared
    assert any("turn_one_at_a_time" in line for line in declared)


async def test_migrating_at_once_and_again_runs_each_migration_once_and_prints_nothing(new_database, capsys):
    async with connected(await new_database("template0")):
        await asyncio.gather(migrate(), migrate(), migrate())
        await migrate()
        assert [row["name"] for row in await fetch("SELECT name FROM migration ORDER BY id")] == migration_names()
    assert capsys.readouterr().out == ""


async def test_a_database_of_a_newer_version_is_refused(store):
    await fetch("INSERT INTO migration (name, app_name) VALUES ('m9999_later', 'pocketcrew')")
    with pytest.raises(Refusal, match="newer pocketcrew"):
        await migrate()


async def test_a_database_that_has_other_tables_of_our_names_is_refused_and_left_alone(new_database):
    async with connected(await new_database("template0")):
        await fetch("CREATE TABLE event (theirs int)")
        with pytest.raises(Refusal, match="empty one"):
            await migrate()
        assert await fetch_value("SELECT count(*) FROM pg_tables WHERE schemaname = 'public'") == 1


async def test_text_that_postgres_cannot_hold_is_stored_with_a_stand_in(store):
    person = await Person.add(name="a\0b\ud800c {} $1 '; --")
    assert (await Person.get(person.id)).name == "a\ufffdb\ufffdc {} $1 '; --"
