"""Keeps sends within a platform's rates. It takes its clock as an argument, so it is tested without waiting."""

from collections import defaultdict, deque
from collections.abc import Callable, Sequence

from bot.chat.render.platform import Rate, parent_of


class Pacer:
    def __init__(self, clock: Callable[[], float]) -> None:
        self._clock = clock
        self._sends: defaultdict[Rate, deque[float]] = defaultdict(deque)
        self._held_until: dict[str, float] = {}

    def wait(self, chat: str, rates: Sequence[Rate], *, spare: int = 0) -> float:
        """The seconds until one more may be sent, leaving room for `spare` others."""
        moments = [self._held_until.get(parent_of(chat), 0)]
        for rate in rates:
            allowed, sends = max(rate.count - spare, 1), self._sends[rate]
            if len(sends) >= allowed:
                moments.append(sends[-allowed] + rate.seconds)
        return max(max(moments) - self._clock(), 0)

    def count(self, rates: Sequence[Rate]) -> None:
        for rate in rates:
            self._sends[rate].append(self._clock())
            if len(self._sends[rate]) > rate.count:
                self._sends[rate].popleft()

    def hold(self, chat: str, seconds: float) -> None:
        """The platform has asked for a wait. It covers all of a group's topics."""
        self._held_until[parent_of(chat)] = self._clock() + seconds
