"""What an act gives back, so that it is worded once.

Chat, the terminal, the web view and agents' tools all show its `sentence`. Each may add a hint on what to type next,
and nothing else. tests/test_wording.py holds them to that.
"""

from dataclasses import dataclass
from typing import Generic, TypeVar

T = TypeVar("T")


@dataclass(frozen=True)
class ActResult(Generic[T]):
    facts: T
    """What was made or changed, for JSON and for hints."""
    sentence: str
    """What has happened, in a line or a few. It names no command, since those differ by surface."""
