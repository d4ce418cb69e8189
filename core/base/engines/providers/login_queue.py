"""Starts the turns on one login one after another, until it is seen to work.

A refresh token can be used once, so programs that all find a login expired at the same moment sign each other out.
"""

import math
import time

from core.base.engines.common.protocol import Account

PROVEN_SECONDS = 120  # the programs refresh a token that has some minutes left
ALONE_SECONDS = 15  # the refresh comes first, so a slow answer need not be waited for


class Logins:
    def __init__(self) -> None:
        self._proven: dict[str, float] = {}
        self._trying: dict[str, tuple[int, float]] = {}

    def is_busy(self, account: Account) -> bool:
        """Whether another turn may be refreshing it now."""
        _, since = self._trying.get(account.name, (0, -math.inf))
        return time.monotonic() - since < ALONE_SECONDS

    def begin(self, account: Account, agent_id: int) -> None:
        if account.is_login and time.monotonic() - self._proven.get(account.name, -math.inf) > PROVEN_SECONDS:
            self._trying[account.name] = agent_id, time.monotonic()

    def prove(self, account: Account) -> None:
        self._proven[account.name] = time.monotonic()
        self._trying.pop(account.name, None)

    def end(self, agent_id: int) -> None:
        self._trying = {name: each for name, each in self._trying.items() if each[0] != agent_id}
