"""What every table shares."""

from datetime import UTC, datetime
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from piccolo.columns import BigSerial, Column, ForeignKey, OnDelete, Timestamptz
from piccolo.table import Table

from core.base.store.database import CHANNEL, DB, fetch, fetch_value

T = TypeVar("T", bound=Table)


class Row(Table):
    id = BigSerial(primary_key=True)
    created = Timestamptz()

    rules: ClassVar[tuple[str, ...]] = ()
    """The table's indexes and constraints, as SQL: Piccolo cannot say a partial index."""
    _stored: ClassVar[tuple[str, ...]]

    @classmethod
    async def get(cls, row_id: int) -> Self:
        (row,) = await cls.query(f'SELECT * FROM "{cls._meta.tablename}" WHERE id = $1', row_id)
        return row

    @classmethod
    async def query(cls, sql: str, *arguments: object) -> list[Self]:
        """`sql` selects whole rows."""
        return [cls.of(record) for record in await fetch(sql, *arguments)]

    @classmethod
    def of(cls, record: Any) -> Self:
        """Piccolo's constructor would take longer over a row than Postgres does."""
        row = cls.__new__(cls)
        vars(row).update(record.items(), _exists_in_db=True, _was_created=None)
        return row

    @classmethod
    async def first(cls, sql: str, *arguments: object) -> Self | None:
        return next(iter(await cls.query(sql, *arguments)), None)

    @classmethod
    async def add(cls, topic: str = "", /, **values: Any) -> Self:
        """With a `topic`, its id is signalled on that."""
        values.setdefault("created", now())
        row = cls(**values)
        stored = {name: vars(row)[name] for name in cls._stored} | values
        row.id = await fetch_value(_insert(cls, topic, *stored), *map(_as_stored, stored.values()))
        row._exists_in_db = True
        return row

    async def change(self, **values: Any) -> None:
        """Write these columns, and no others."""
        for name, value in values.items():
            setattr(self, name, value)
        if values:
            await fetch(_update(type(self), *values), self.id, *map(_as_stored, values.values()))

    def __init_subclass__(cls, **options: Any) -> None:
        # Piccolo binds a column to the first table that has it, so each table needs its own of these.
        cls.id, cls.created = BigSerial(primary_key=True), Timestamptz()
        super().__init_subclass__(db=DB, **options)  # left to find the engine itself, Piccolo would load black
        cls._stored = tuple(column._meta.name for column in cls._meta.columns if not column._meta.primary_key)


@cache
def _insert(table: type[Row], topic: str, *names: str) -> str:
    """Piccolo would build it anew each time, which takes longer than Postgres does to run it."""
    places = ", ".join(f"${number}" for number in range(1, len(names) + 1))
    given = f"id, pg_notify('{CHANNEL}', '{topic} ' || id)" if topic else "id"
    columns = ", ".join(_columns(table, names))
    return f'INSERT INTO "{table._meta.tablename}" ({columns}) VALUES ({places}) RETURNING {given}'


@cache
def _update(table: type[Row], *names: str) -> str:
    changes = ", ".join(f"{column} = ${number}" for number, column in enumerate(_columns(table, names), 2))
    return f'UPDATE "{table._meta.tablename}" SET {changes} WHERE id = $1'


def _columns(table: type[Row], names: tuple[str, ...]) -> list[str]:
    return [f'"{table._meta.get_column_by_name(name)._meta.db_column_name}"' for name in names]


def _as_stored(value: object) -> object:
    return value.id if isinstance(value, Row) else value


class _Link(ForeignKey[T]):
    """Joins are SQL here. For its own, Piccolo copies the other table's columns at import, and slows each access."""

    __getattribute__ = object.__getattribute__

    def set_proxy_columns(self) -> None:
        pass


def link(table: type[T] | str, *, null: bool = False) -> ForeignKey[T]:
    return _Link(table, null=null, on_delete=OnDelete.restrict)


def optional(column: type[Column]) -> Any:
    return column(null=True, default=None)


def now() -> datetime:
    return datetime.now(UTC)
