"""Pacing of gateway logins across restarts. Discord resets the token of a bot that makes 1,000 in a day."""

import logging
import math
from pathlib import Path

from core.base.system import atomic_files

log = logging.getLogger(__name__)

AT_ONCE = 60
SECONDS_EACH = 120
"""With `AT_ONCE`, at most 780 a day."""


class Logins:
    """The file holds one time: when the logins made so far will have been paid off."""

    def __init__(self, file: Path) -> None:
        self._file = file
        self._paid_off = 0.0

    def wait(self, now: float) -> float:
        """Seconds until the next login is allowed."""
        return max(0.0, self._debt(now) - (AT_ONCE - 1) * SECONDS_EACH)

    def record(self, now: float) -> None:
        self._paid_off = now + self._debt(now) + SECONDS_EACH
        try:
            self._file.parent.mkdir(parents=True, exist_ok=True)
            atomic_files.write(self._file, repr(self._paid_off))
        except OSError as error:
            log.info("Discord logins cannot be counted across restarts: %s", error)

    def _debt(self, now: float) -> float:
        try:
            stored = float(self._file.read_text())
        except (OSError, ValueError):
            stored = 0.0
        paid_off = max(self._paid_off, stored if math.isfinite(stored) else 0.0)
        # The ceiling is for a clock that was set back.
        return min(max(0.0, paid_off - now), AT_ONCE * SECONDS_EACH)
