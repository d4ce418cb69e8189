"""A batch: queued changes, each rebased on the one before, so that one check of the last commit is of them all.

What is known of them is kept in memory alone. After a restart they are checked again.
"""

from dataclasses import dataclass, field

from core.work.delivery.merges import Merge
from core.work.issues.issues import Issue
from core.work.proof.checks import Plan

MOST_TOGETHER = 50


@dataclass(frozen=True)
class Entry:
    """A queued change, as its rows were last read."""

    merge: Merge
    issue: Issue


@dataclass
class Link:
    """One change of a batch. A verdict is about its commit, and so about all the changes up to it."""

    entry: Entry
    onto: str
    candidate: str
    paths: list[str]
    has_passed: bool = False
    is_suspect: bool = False
    failed_plan: Plan | None = None
    """The checks that have failed on this very commit."""

    def suspect(self, failed_plan: Plan | None = None) -> None:
        self.has_passed, self.is_suspect, self.failed_plan = False, True, failed_plan


Batch = list[Link]


@dataclass
class Links:
    """Those that have been made for one source, so that no change is rebased or checked twice on one commit."""

    known: dict[tuple[int, str], Link] = field(default_factory=dict)
    red_tip: str = ""
    """A tip that fails by itself. Changes are tried on it one by one, since halving would find no culprit."""

    def add(self, link: Link) -> None:
        self.known[link.entry.merge.id, link.onto] = link

    def batch_on(self, tip: str, entries: list[Entry]) -> Batch:
        """As far as it has been made. It ends before a change that has left the queue, since what follows holds it."""
        batch: Batch = []
        onto, left = tip, list(entries)
        while entry := next((each for each in left if (each.merge.id, onto) in self.known), None):
            link = self.known[entry.merge.id, onto]
            link.entry, onto = entry, link.candidate
            left.remove(entry)
            batch.append(link)
        return batch

    def may_grow(self, batch: Batch, tip: str) -> bool:
        """One that has a verdict takes no newcomer, so that a busy queue still comes to an end."""
        most = 1 if tip == self.red_tip else MOST_TOGETHER
        return len(batch) < most and not any(link.has_passed or link.is_suspect for link in batch)

    def note_red(self, tip: str) -> None:
        self.known.clear()
        self.red_tip = tip


def passed_part(batch: Batch) -> Batch:
    """What may land, up to the last commit on which the checks have passed."""
    end = max((index + 1 for index, link in enumerate(batch) if link.has_passed), default=0)
    return batch[:end]


def part_to_check(batch: Batch) -> Batch:
    """All of it, or the first half of what has failed. When that half has landed, the rest is known to fail."""
    for index, link in enumerate(batch):
        if link.is_suspect:
            return batch[: max(1, (index + 1) // 2)]
    return batch


def entries_of(batch: Batch) -> list[Entry]:
    return [link.entry for link in batch]


def paths_of(batch: Batch) -> list[str]:
    return list(dict.fromkeys(path for link in batch for path in link.paths))
