"""The process's connection to Postgres, and its transactions."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any

import asyncpg
from piccolo.engine.postgres import PostgresEngine
from piccolo.querystring import QueryString

from core.base.system import slow_work, state_anchor
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed

POOL_SIZE = 2  # transactions are short, and each connection costs 9 MB
CONNECT_SECONDS = 10
CHANNEL = "pocketcrew"
"""Of our signals."""
OUTAGES = (
    ConnectionError,
    asyncpg.InterfaceError,
    asyncpg.InternalClientError,  # what a connection raises when the server's last words came between two queries
    asyncpg.PostgresConnectionError,
    asyncpg.OperatorInterventionError,
    asyncpg.InsufficientResourcesError,
    asyncpg.TransactionRollbackError,
)


class StoreUnavailable(Refusal):
    pass


@dataclass(frozen=True)
class _Transaction:
    connection: Any


class _Engine(PostgresEngine):
    async def check_version(self) -> None:
        """Piccolo would connect here, at import, before the address is known."""

    async def run_querystring(self, querystring: QueryString, in_pool: bool = True) -> list[asyncpg.Record]:
        query, arguments = querystring.compile_string()
        return await fetch(query, *arguments)


DB = _Engine(config={})


@asynccontextmanager
async def connected(address: dict[str, Any], session: str = "") -> AsyncIterator[None]:
    """Open the pool. `address` holds the arguments of `asyncpg.connect`, and `session` is run on each connection."""

    async def begin(connection: Any) -> None:
        if session:
            await connection.execute(session)

    DB.config = address
    try:
        pool = await asyncpg.create_pool(
            **address,
            min_size=1,
            max_size=POOL_SIZE,
            timeout=CONNECT_SECONDS,
            max_inactive_connection_lifetime=0,
            max_cached_statement_lifetime=0,  # or a message after five quiet minutes would prepare each anew
            init=begin,
            reset=_keep,
        )
    except (OSError, asyncpg.InterfaceError, asyncpg.PostgresError, ValueError) as error:
        fix = "check POCKETCREW_DATABASE_URL" if "dsn" in address else "run `pocketcrew doctor`"
        raise StoreUnavailable(f"Postgres cannot be reached ({str(error) or 'no answer'}): {fix}.") from None
    DB.pool = pool
    try:
        yield
    finally:
        DB.pool = None
        pool.terminate()


@asynccontextmanager
async def transaction() -> AsyncIterator[Any]:
    """One transaction, which an inner one joins. Unlike Piccolo's, it frees its connection when a commit fails."""
    if current := _current():
        yield current.connection
        return
    if not state_anchor.is_in_place():  # a step that misses its files must not record that as the fault
        raise ConnectionError("The state folder has gone.")
    async with _pool().acquire() as connection, connection.transaction():
        token = DB.current_transaction.set(_Transaction(connection))  # type: ignore[arg-type]
        try:
            with slow_work.banned():
                yield connection
        finally:
            DB.current_transaction.reset(token)


async def fetch(query: str, *arguments: object) -> list[asyncpg.Record]:
    """Named SQL, for what the ORM cannot say. It runs in the current transaction, if there is one."""
    current = _current()
    rows: list[asyncpg.Record] = await (current.connection if current else _pool()).fetch(
        query, *map(_storable, arguments)
    )
    return rows


async def fetch_value(query: str, *arguments: object) -> Any:
    rows = await fetch(query, *arguments)
    return rows[0][0] if rows else None


def _current() -> Any:
    """A task that has outlived the transaction in which it was started must not use that connection."""
    return DB.current_transaction.get() if slow_work.is_in_transaction() else None


def _pool() -> "asyncpg.Pool[asyncpg.Record]":
    if DB.pool is None:
        raise ConnectionError("The database is not connected.")
    return DB.pool


def _storable(value: object) -> object:
    return well_formed(value) if isinstance(value, str) else value


async def _keep(connection: object) -> None:
    """Pooled connections hold no session state, so the round trip that would reset it is saved."""
