"""The log, with secrets kept out of it."""

import logging
import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import suppress
from logging.handlers import RotatingFileHandler
from pathlib import Path

from core.base.system import failure_advice
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings

SHORTEST_SECRET = 8  # local servers take keys such as "x" or "ollama", which are words too
LONGEST = 5_000_000
SERVICE_LOG = "service.log"

_learned: set[str] = set()


def keep_out(secret: str) -> None:
    """Of the log, from now on: one that is not among the settings."""
    _learned.add(secret)


def redact(text: str, secrets: Iterable[str]) -> str:
    for secret in secrets:
        if len(secret) >= SHORTEST_SECRET:
            text = text.replace(secret, "[secret]")
    return text


class _Redacting(logging.Formatter):
    def __init__(self, secrets: list[str], *, detailed: bool) -> None:
        super().__init__("%(asctime)s %(levelname)s %(name)s: %(message)s")
        self._secrets, self._detailed = secrets, detailed

    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record) if self._detailed else record.getMessage(), [*self._secrets, *_learned])


def start_logging(settings: Settings) -> None:
    """Our own warnings go to the terminal as sentences; everything, with tracebacks, goes to the log file."""
    path = settings.home / "pocketcrew.log"
    path.touch(mode=0o600)
    file = RotatingFileHandler(path, maxBytes=LONGEST, backupCount=2, encoding="utf-8", errors="replace")
    file.setFormatter(_Redacting(settings.secrets(), detailed=True))
    logging.basicConfig(handlers=[file], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    logging.raiseExceptions = False  # on a full disk, each line that is lost would print a traceback
    _tell_terminal(settings.secrets())


def keep_terminal_plain() -> None:
    """For a command that keeps no log. With no handler, Python would print libraries' warnings and tracebacks."""
    logging.basicConfig(handlers=[logging.NullHandler()])
    _tell_terminal([])


def _tell_terminal(secrets: list[str]) -> None:
    terminal = logging.StreamHandler(sys.stderr)
    terminal.setFormatter(_Redacting(secrets, detailed=False))
    terminal.setLevel(logging.WARNING)
    for package in ("bot", "core", "webview"):
        logging.getLogger(package).setLevel(logging.INFO)
        logging.getLogger(package).handlers = [terminal]


def rotate(path: Path) -> None:
    """For a log that another program holds open for appending, and so has to stay the same file."""
    with suppress(OSError):
        if path.stat().st_size > LONGEST:
            with suppress(OSError):  # with no room for the copy, it is emptied all the more
                shutil.copy(path, path.with_suffix(".old.log"))
            os.truncate(path, 0)


def explain(error: Exception) -> str:
    """A sentence for people. An error that was not written for them goes to the log."""
    if isinstance(error, Refusal):
        return str(error)
    logging.getLogger(__name__).info("Something unexpected went wrong.", exc_info=error)
    cause = (
        f"{error.strerror}: {error.filename}" if isinstance(error, OSError) and error.filename else type(error).__name__
    )
    advice = failure_advice.for_words(f"{cause} {error.strerror if isinstance(error, OSError) else ''}")
    return f"Something went wrong ({cause}); pocketcrew.log in the state folder has the details. {advice}"
