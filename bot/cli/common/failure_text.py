"""One sentence for whatever ends a command and is no `Refusal`."""

import errno
import traceback
from contextlib import suppress

import asyncpg

from core.base.store.database import OUTAGES
from core.base.store.locks import open_private
from core.base.system.logs import redact
from core.base.system.refusal import Refusal
from core.base.system.settings import load_settings
from core.base.system.text_length import one_line

LONGEST_PATH = 120
OUTAGES_OF_A_RUNNING_POSTGRES = (asyncpg.InsufficientResourcesError, asyncpg.TransactionRollbackError)


def in_words(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return in_words(error.exceptions[0])
    if isinstance(error, Refusal):
        return str(error)
    if isinstance(error, OSError) and error.filename and error.strerror:
        advice = ": use a shorter name" if error.errno == errno.ENAMETOOLONG else ""
        return f"{error.strerror} ({one_line(str(error.filename), LONGEST_PATH)}){advice}."
    if _lost_postgres(error):
        return "That could not be finished, since Postgres went away: try again."
    if isinstance(error, (OSError, *OUTAGES)):
        return f"That could not be finished ({error}): try again."
    return f"Something went wrong ({type(error).__name__}).{_keep_details(error)}"


def _lost_postgres(error: BaseException | None) -> bool:
    """Tidying up after a lost connection may fail in ways of its own."""
    if error is None or isinstance(error, OUTAGES_OF_A_RUNNING_POSTGRES):
        return False
    return isinstance(error, OUTAGES) or _lost_postgres(error.__context__)


def _keep_details(error: BaseException) -> str:
    with suppress(Refusal, OSError):
        settings = load_settings()
        with open_private(path := settings.home / "pocketcrew.log") as log:
            log.write(redact("".join(traceback.format_exception(error)), settings.secrets()).encode(errors="replace"))
        return f" {path} has the details."
    return ""
