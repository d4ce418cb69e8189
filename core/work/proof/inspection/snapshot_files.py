"""Finds the snapshots that a change rewrites or deletes. One that is new, or has only moved, is none of them."""

import re
from collections import Counter

from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.work.proof.inspection.changed_files import ChangedFile
from core.work.proof.inspection.findings import Weakening

_ENTRIES = (
    re.compile(r"(?ms)^exports\[`(.*?)`\] = `(.*?)`;$"),  # Jest, Vitest and node:test
    re.compile(r"(?ms)^# name: (.*?)$(.*?)^# ---"),  # syrupy
)
_HEADER = re.compile(r"(?s)\A---\n.*?\n---\n")  # insta's, with the line that the assertion is on


def rewritten(files: list[ChangedFile]) -> list[Weakening]:
    sides = [(file.path, _snapshots(file.before), _snapshots(file.after)) for file in files]
    arrived = Counter(value for _, old, new in sides for name, value in new.items() if old.get(name) != value)
    found = []
    for path, old, new in sides:
        lost: dict[str, list[str]] = {}
        for name, value in old.items():
            if new.get(name) == value:
                continue
            arrived[value] -= 1
            if arrived[value] < 0:
                lost.setdefault("rewritten" if name in new else "deleted", []).append(name)
        found += [Weakening(path, _phrase(names, fate)) for fate, names in lost.items()]
    return found


def _snapshots(text: str | None) -> dict[str, str]:
    """By name. A file of no known kind is one snapshot, without a name."""
    if text is None:
        return {}
    text = text.replace("\r\n", "\n")
    entries = dict(entry for pattern in _ENTRIES for entry in pattern.findall(text))
    if entries or "Snapshot v1" in text[:100]:
        return entries
    return {"": _HEADER.sub("", text).rstrip("\n")}


def _phrase(names: list[str], fate: str) -> str:
    shown = [f"“{one_line(name, 60)}”" for name in names if name]
    if len(names) > 1:
        return f"{len(names)} snapshots are {fate}: {some_of(shown, 2)}"
    return " ".join(["the snapshot", *shown, "is", fate])
