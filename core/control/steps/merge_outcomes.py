"""What an attempt can make of a queued change. `merge_queue.py` acts on it."""

from dataclasses import dataclass

from core.base.system.file_watch import FileWatch
from core.control.steps.merge_batch import Entry
from core.work.delivery.changes import Conflict
from core.work.proof.checks import Result


@dataclass(frozen=True)
class Landed:
    commit: str


@dataclass(frozen=True)
class Waiting:
    reason: str
    """Empty when an ask already says why."""
    watch: FileWatch | None = None
    """Of the user's files, if those are the cause."""
    is_error: bool = False


@dataclass(frozen=True)
class FailedChecks:
    report: str


@dataclass(frozen=True)
class NeedsCard:
    """The rebased commit passed only on the second try, or but for old failures, and no card has told of that."""

    result: Result


@dataclass(frozen=True)
class Outdated:
    """It goes back for the card that the policy now calls for."""

    reason: str


Outcome = Landed | Waiting | Conflict | FailedChecks | NeedsCard | Outdated
Outcomes = list[tuple[Entry, Outcome]]


def for_each(entries: list[Entry], outcome: Outcome) -> Outcomes:
    return [(entry, outcome) for entry in entries]
