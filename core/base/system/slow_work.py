"""Keeps slow work out of transactions, where it would hold a connection, and often a workspace's lock."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass


class InsideTransaction(RuntimeError):
    """A fault in the caller. It is no `Refusal`, so nothing takes it for a service that is away."""


@dataclass
class _Ban:
    lasts: bool = True
    """A task that is started in a transaction inherits this object, and may outlive the transaction."""


_ban: ContextVar[_Ban | None] = ContextVar("slow_work_ban", default=None)


@contextmanager
def banned() -> Iterator[None]:
    token = _ban.set(ban := _Ban())
    try:
        yield
    finally:
        ban.lasts = False
        _ban.reset(token)


def is_in_transaction() -> bool:
    ban = _ban.get()
    return ban is not None and ban.lasts


def require_no_transaction(what: str) -> None:
    if is_in_transaction():
        raise InsideTransaction(f"{what} was called inside a transaction: call it before, or through `outside`.")
