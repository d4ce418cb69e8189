"""Merges that cannot land yet. Each is left alone until a file or a setting changes, so that waiting runs no git."""

import time
from contextlib import suppress
from dataclasses import dataclass

from core.base.system import backoff
from core.base.system.file_watch import FileWatch
from core.base.system.refusal import Refusal
from core.control.steps.merge_batch import Entry
from core.team.workspace.sources import Source
from core.work.delivery import target_branch

LOOK_SECONDS = 2
LONGEST_SECONDS = 60
"""Not every cause shows in a file that is watched, so a merge is tried again in any case."""


@dataclass
class _Wait:
    watch: FileWatch
    rows: object
    until: float
    count: int
    is_over: bool = False


class Waits:
    def __init__(self, remote_seconds: float) -> None:
        self._remote_seconds = remote_seconds
        self._waits: dict[int, _Wait] = {}

    async def hold(self, source: Source, tip: str, entries: list[Entry], watch: FileWatch | None) -> None:
        """`watch` is of the files that are known to be the cause. Any other cause is tried again sooner at first."""
        count = max(self._waits[each.merge.id].count if each.merge.id in self._waits else 0 for each in entries)
        seconds: float = LONGEST_SECONDS
        if watch is None:
            seconds = backoff.seconds(count, first=LOOK_SECONDS, longest=LONGEST_SECONDS)
            watch = FileWatch.of([])
            with suppress(Refusal, OSError):
                watch = await target_branch.watch(source, [])
        if any(each.merge.push for each in entries):  # each try may reach the remote
            seconds = self._remote_seconds
        until = time.monotonic() + seconds
        for each in entries:
            self._waits[each.merge.id] = _Wait(watch, _rows(source, tip, each), until, count + 1)

    def due(self, source: Source, tip: str, entries: list[Entry]) -> list[Entry]:
        """Those that wait for nothing, or are worth another try."""
        self._waits = {each.merge.id: self._waits[each.merge.id] for each in entries if each.merge.id in self._waits}
        now = time.monotonic()
        changed = {watch for watch in {wait.watch for wait in self._waits.values()} if watch.has_changed()}
        for each in entries:
            wait = self._waits.get(each.merge.id)
            if wait and (now >= wait.until or wait.watch in changed or wait.rows != _rows(source, tip, each)):
                wait.is_over = True
        return [each for each in entries if each.merge.id not in self._waits or self._waits[each.merge.id].is_over]


def _rows(source: Source, tip: str, entry: Entry) -> object:
    return source.to_dict(), tip, entry.issue.broken_base, entry.merge.may_stash
