"""What of ours a database holds, as Postgres's own catalogue tells it. An outside one may hold other things too."""

import re
from functools import cache
from pathlib import Path
from typing import Any

import migrations

HERE = "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"
COLUMNS = f"""
    SELECT relname, attname, format_type(atttypid, NULL) FROM pg_class JOIN pg_attribute ON attrelid = pg_class.oid
    WHERE relnamespace = {HERE} AND relkind = 'r' AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY relname, attnum"""
SEQUENCES = """
    SELECT sequencename, last_value FROM pg_sequences
    WHERE schemaname = current_schema() AND last_value IS NOT NULL ORDER BY 1"""
OBJECTS = f"""
    SELECT CASE relkind WHEN 'r' THEN 'TABLE' WHEN 'v' THEN 'VIEW' ELSE 'SEQUENCE' END, relname, oid::regclass::text
        FROM pg_class WHERE relnamespace = {HERE} AND relkind IN ('r', 'v', 'S')
    UNION ALL SELECT 'FUNCTION', proname, oid::regprocedure::text FROM pg_proc WHERE pronamespace = {HERE}
        AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_proc.oid AND deptype = 'e')
    UNION ALL SELECT 'TYPE', typname, oid::regtype::text FROM pg_type WHERE typnamespace = {HERE} AND typtype = 'e'
    ORDER BY 1 DESC"""  # a table before its sequences
FOREIGN_KEYS = """
    SELECT conrelid::regclass::text, quote_ident(conname), pg_get_constraintdef(oid) FROM pg_constraint
    WHERE contype = 'f' AND conrelid = ANY($1::text[]::regclass[]) ORDER BY oid"""
_NAMED = re.compile(r'(?:TABLE|VIEW|SEQUENCE|FUNCTION|TYPE|RENAME TO)\s+"?(\w+)')

Tables = dict[str, dict[str, str]]
"""The type of each column of each table."""


async def applied(connection: Any) -> list[str]:
    """The migrations that have run."""
    if not await connection.fetchval("SELECT to_regclass('migration') IS NOT NULL"):
        return []
    rows = await connection.fetch("SELECT name FROM migration WHERE app_name = 'pocketcrew' ORDER BY name")
    return [row[0] for row in rows]


async def tables(connection: Any) -> Tables:
    found: Tables = {}
    is_newer = await _is_newer(connection)
    for table, column, kind in await connection.fetch(COLUMNS):
        if is_newer or _is_ours(table):
            found.setdefault(table, {})[column] = kind
    return found


async def sequences(connection: Any) -> dict[str, int]:
    return dict(await connection.fetch(SEQUENCES))


async def foreign_keys(connection: Any, among: Tables) -> list[tuple[str, str, str]]:
    """The table, name and definition of each."""
    return [tuple(row) for row in await connection.fetch(FOREIGN_KEYS, [quoted(table) for table in among])]


async def drop_ours(connection: Any) -> None:
    if await applied(connection):
        is_newer = await _is_newer(connection)
        for kind, name, full_name in await connection.fetch(OBJECTS):
            if is_newer or _is_ours(name):
                await connection.execute(f"DROP {kind} IF EXISTS {full_name} CASCADE")


def is_counter_of(sequence: str, among: Tables) -> bool:
    serials = (f"{table}_{column}_seq" for table, columns in among.items() for column in columns)
    return _is_ours(sequence) or sequence in serials


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


async def _is_newer(connection: Any) -> bool:
    """Then its names are not all known, and everything in it counts as ours."""
    return not set(await applied(connection)) <= {path.stem for path in _migration_files("*.py")}


def _is_ours(name: str) -> bool:
    return name == "migration" or "pgqueuer" in name or name in _named_in_migrations()


@cache
def _named_in_migrations() -> set[str]:
    return {name for path in _migration_files("*.sql") for name in _NAMED.findall(path.read_text(encoding="utf-8"))}


def _migration_files(pattern: str) -> list[Path]:
    return list(Path(migrations.__file__).parent.glob(pattern))
