"""Tables into a backup and out of it, as COPY's text, which every version of Postgres reads alike."""

from collections.abc import AsyncIterator, Collection, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import asyncpg

from core.base.store import backup_file, schema_catalogue
from core.base.store.backup_file import TABLES, Dumped, Manifest, Writer
from core.base.store.database import DB
from core.base.store.schema_catalogue import quoted

FOLDER = "backups"
KEPT_FROM_MIGRATIONS = 3
PORTABLY = """
    SET LOCAL DateStyle = ISO; SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3;
    SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = 0"""


class Misfit(Exception):
    """A backup's tables are not those of the schema that it names."""


@dataclass(frozen=True)
class Rewrite:
    """A regular expression to replace in text columns: all of them, or those of these names."""

    pattern: str
    replacement: str
    columns: Collection[str] = ()


@asynccontextmanager
async def snapshot() -> AsyncIterator[Any]:
    """A connection that sees the database as it is now, for as long as it lasts, and holds up no writer."""
    connection = await asyncpg.connect(**DB.config)
    try:
        await connection.execute(f"BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; {PORTABLY}; SELECT 1")
        yield connection
    finally:
        connection.terminate()


async def dump(connection: Any, to: Writer, instead: Mapping[tuple[str, str], str] = {}) -> None:
    """`instead` has, by table and column, the SQL of what is written in its place."""
    to.manifest.migrations = await schema_catalogue.applied(connection)
    for table, columns in (await schema_catalogue.tables(connection)).items():
        values = ", ".join(instead.get((table, column), quoted(column)) for column in columns)
        with to.member(f"{TABLES}/{table}") as member:
            status = await connection.copy_from_query(f"SELECT {values} FROM {quoted(table)}", output=member)
        to.manifest.tables[table] = Dumped(list(columns), int(status.split()[-1]))
    to.manifest.sequences = await schema_catalogue.sequences(connection)


async def keep_database(home: Path, path: Path) -> None:
    """The database alone. It has its secrets, since it stays in the state folder."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    async with snapshot() as connection:
        with backup_file.writing(path, home, secrets=True) as writer:
            await dump(connection, writer)


async def keep_before(home: Path, migration: str) -> None:
    await keep_database(home, home / FOLDER / f"before-{migration}.zip")
    kept = sorted((home / FOLDER).glob("before-*.zip"), key=lambda path: path.stat().st_mtime)
    for path in kept[:-KEPT_FROM_MIGRATIONS]:
        path.unlink()


async def load(connection: Any, manifest: Manifest, unpacked: Path, rewrites: Collection[Rewrite]) -> None:
    """Into the schema of its own migrations, in the caller's transaction. It takes an owner, and no superuser."""
    tables = await schema_catalogue.tables(connection)
    given = {table: set(dumped.columns) for table, dumped in manifest.tables.items()}
    if given != {table: set(columns) for table, columns in tables.items()}:
        raise Misfit("its tables are not those of its version")
    await connection.execute(f"{PORTABLY}; TRUNCATE {', '.join(map(quoted, tables))} RESTART IDENTITY")
    async with _unguarded(connection, tables):
        for table, dumped in manifest.tables.items():
            if not (source := unpacked / TABLES / table).is_file():
                raise Misfit(f"the table {table} is missing")
            if await connection.copy_to_table(table, source=source, columns=dumped.columns) != f"COPY {dumped.rows}":
                raise Misfit(f"rows of {table} are missing")
            for rewrite in rewrites if dumped.rows else ():
                await _rewrite(connection, table, tables[table], rewrite)
    for name, value in manifest.sequences.items():
        if schema_catalogue.is_counter_of(name, tables):
            await connection.execute("SELECT setval(to_regclass($1), $2)", quoted(name), value)


@asynccontextmanager
async def _unguarded(connection: Any, tables: schema_catalogue.Tables) -> AsyncIterator[None]:
    """Rows come in any order and fire no trigger. Putting the foreign keys back checks them all."""
    keys = await schema_catalogue.foreign_keys(connection, tables)
    before = [f"ALTER TABLE {table} DROP CONSTRAINT {name}" for table, name, _ in keys]
    after = [f"ALTER TABLE {table} ADD CONSTRAINT {name} {definition}" for table, name, definition in keys]
    await connection.execute(";".join(before + [f"ALTER TABLE {quoted(t)} DISABLE TRIGGER USER" for t in tables]))
    yield
    await connection.execute(";".join(after + [f"ALTER TABLE {quoted(t)} ENABLE TRIGGER USER" for t in tables]))


async def _rewrite(connection: Any, table: str, columns: Mapping[str, str], rewrite: Rewrite) -> None:
    for column, kind in columns.items():
        if kind == "text" and (not rewrite.columns or column in rewrite.columns):
            name = quoted(column)
            sql = f"UPDATE {quoted(table)} SET {name} = regexp_replace({name}, $1, $2, 'g') WHERE {name} ~ $1"
            await connection.execute(sql, rewrite.pattern, rewrite.replacement.replace("\\", "\\\\"))
