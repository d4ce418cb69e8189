"""Counts each of Codex's requests once, and before its tools run."""

import asyncio
import contextlib
import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

from core.base.engines.common.engine_process import Frame
from core.base.engines.common.protocol import Step, Usage, Window

RECORD_SECONDS = 2
_COUNTS = ("input", "output", "cached_input", "cache_write_input")
_WINDOWS = {300: "five-hour", 1440: "daily", 10080: "weekly"}


class Meter:
    """Codex announces a request's usage only as it makes the next, which is too late for the gate.

    Its transcript has the figures as soon as the response is whole. Both give the thread's total, which names them.
    """

    def __init__(self) -> None:
        self.resets: datetime | None = None
        """When the plan's allowances that are used up will all be free again."""
        self._windows: list[Window] = []
        self._due: list[Step] = []
        self.follow(Usage("", 0, 0), None)
        self.resume(None)
        self._is_told, self._untold = False, 0
        """Whether figures have come since the last call, and how many requests in a row have had none."""

    def follow(self, each: Usage, transcript: Path | None) -> None:
        """Turn to a thread, whose requests are like `each`."""
        self._each, self._transcript = each, transcript
        self._read = transcript.stat().st_size if transcript and transcript.exists() else 0
        self._uncounted: list[str] = []
        self._counted: list[str] = []

    def resume(self, usage: Frame | None) -> None:
        """Count from what a thread's earlier turns have used."""
        self._total = usage["total"]["totalTokens"] if usage else 0

    def announce(self, usage: Frame) -> None:
        last = usage["last"]
        counts = (last.get(f"{name}Tokens", 0) for name in ("input", "output", "cachedInput", "cacheWriteInput"))
        self._count(usage["total"]["totalTokens"], *counts)

    def read_limits(self, limits: Frame) -> None:
        if limits.get("limitId") in (None, "codex"):  # the others are those of single models
            given = (limits.get("primary"), limits.get("secondary"))
            self._windows = [_window(each) for each in given if each and each.get("resetsAt")]
            self.resets = max((window.resets for window in self._windows if window.used >= 1), default=None)

    async def catch_up(self, call_id: str) -> None:
        """Wait for the figures of the response that made this call. A version that writes none is let be."""
        with contextlib.suppress(TimeoutError, OSError, ValueError, KeyError):
            async with asyncio.timeout(RECORD_SECONDS):
                while self._transcript and not self._is_counted(self._transcript, call_id):
                    await asyncio.sleep(0.01)
        if call_id not in self._counted and self._uncounted:
            self._counted, self._uncounted = self._uncounted, []
            self._count_untold()
        self._is_told = False

    def calls_after(self, call_id: str) -> int | None:
        """In the response that made this call; None if the transcript does not show it."""
        return self._counted[::-1].index(call_id) if call_id in self._counted else None

    def begin_turn(self) -> None:
        self._is_told, self._untold = False, 0

    def end_turn(self) -> None:
        """Of one that has been answered."""
        if not self._is_told:
            self._count_untold()

    def take(self) -> list[Step]:
        due = ([Step(windows=self._windows)] if self._windows else []) + self._due
        self._due, self._windows = [], []
        return due

    def _is_counted(self, transcript: Path, call_id: str) -> bool:
        with transcript.open("rb") as file:
            file.seek(self._read)
            *lines, _ = file.read().split(b"\n")
        self._read += sum(len(line) + 1 for line in lines)
        for entry in map(json.loads, lines):
            payload = entry["payload"]
            if entry["type"] == "token_usage_record":
                used, total = payload["usage"], payload["thread_token_usage"]["total_tokens"]
                self._count(total, *(used.get(f"{name}_tokens", 0) for name in _COUNTS))
                self._counted, self._uncounted = self._uncounted, []
            elif "call_id" in payload and "arguments" in payload:
                self._uncounted.append(payload["call_id"])
        return call_id in self._counted

    def _count_untold(self) -> None:
        """Its server reports no usage, or this version tells of it only later."""
        self._untold += 1
        self._due.append(Step(usage=self._each))

    def _count(self, total: int, sent: int, received: int, cached: int, written: int) -> None:
        if total > self._total:
            self._total = total
            used = replace(self._each, input_tokens=sent, output_tokens=received, covers=min(self._untold, 1))
            self._is_told, self._untold = True, 0
            self._due.append(Step(usage=replace(used, cached_tokens=cached, cache_write_tokens=written)))


def _window(limit: Frame) -> Window:
    minutes = limit.get("windowDurationMins") or 0
    name = _WINDOWS.get(minutes) or (f"{minutes / 60:g}-hour" if minutes else "usage")
    return Window(name, limit["usedPercent"] / 100, datetime.fromtimestamp(limit["resetsAt"], UTC))
