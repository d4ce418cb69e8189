"""One transaction for an act that has slow parts, as a chat command has that asks GitHub before it files an issue.

When the act comes to a slow part, the transaction is rolled back and the part is run. The act then starts again,
and gets the part's result at once. So the act commits whole and once, and no lock is held in between.
"""

from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ParamSpec, TypeVar

from core.base.store.database import transaction
from core.base.system.slow_work import is_in_transaction

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class _Done:
    function: object
    value: Any = None
    error: Exception | None = None


@dataclass
class _Try:
    done: list[_Done]
    """The slow parts that have been run, in the order in which the act came to them."""
    reached: int = 0
    afterwards: list[Callable[[], Awaitable[object]]] = field(default_factory=list)


class _SlowPart(BaseException):
    """Not an `Exception`, which the act might catch."""

    def __init__(self, call: partial[Any]) -> None:
        self.call = call


_current: ContextVar[_Try | None] = ContextVar("slow_parts", default=None)


async def in_one_transaction(act: Callable[[], Awaitable[T]]) -> T:
    """Before a slow part, `act` must change nothing but the database. Inside another transaction, it joins that."""
    if is_in_transaction():
        return await act()
    done: list[_Done] = []
    while True:
        token = _current.set(this := _Try(done))
        try:
            async with transaction():
                result = await act()
        except _SlowPart as part:
            waiting = part.call
        else:
            break
        finally:
            _current.reset(token)
        done = [*done[: this.reached], await _run(waiting)]
    for call in this.afterwards:
        await call()
    return result


async def outside(function: Callable[P, Awaitable[T]], *arguments: P.args, **named: P.kwargs) -> T:
    """Call a slow function outside the transaction, if there is one. It sees nothing that the act has written."""
    this = _current.get()
    if this is None or not is_in_transaction():
        return await function(*arguments, **named)
    if this.reached == len(this.done) or this.done[this.reached].function != function:
        raise _SlowPart(partial(function, *arguments, **named))
    part = this.done[this.reached]
    this.reached += 1
    if part.error:
        raise part.error
    value: T = part.value
    return value


async def after_commit(call: Callable[[], Awaitable[object]]) -> None:
    """For a courtesy to the outside, which a kill may leave undone."""
    this = _current.get()
    if this is None or not is_in_transaction():
        await call()
    else:
        this.afterwards.append(call)


async def _run(call: partial[Any]) -> _Done:
    try:
        return _Done(call.func, await call())
    except Exception as error:
        return _Done(call.func, error=error)
