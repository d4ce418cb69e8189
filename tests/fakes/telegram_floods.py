"""Flood control, at the rates that Telegram documents. It gives no size for a chat's "short bursts": five is ours."""

import math
from collections import defaultdict, deque

from tests.fakes.telegram_rules import Refused


class FloodControl:
    def __init__(self, clock):
        self._clock = clock
        self._times = defaultdict(deque)

    def admit(self, chat):
        now = self._clock()
        limits = [("all", 30, 1), (chat.id, 5, 5)] + ([] if chat.type == "private" else [(chat.id, 20, 60)])
        if wait := max(self._wait(limit, now) for limit in limits):
            raise Refused(429, f"Too Many Requests: retry after {wait}", retry_after=wait)
        for limit in limits:
            self._times[limit].append(now)

    def _wait(self, limit, now):
        (_, count, seconds), times = limit, self._times[limit]
        while times and times[0] + seconds <= now:
            times.popleft()
        return math.ceil(times[0] + seconds - now) if len(times) >= count else 0
