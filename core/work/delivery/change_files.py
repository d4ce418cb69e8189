"""A change file by file, in the order in which to read it."""

from dataclasses import dataclass
from pathlib import Path

from core.base.system import patch_files, patch_pieces
from core.base.system.patch_files import Hunk
from core.team.workspace.sources import Source
from core.work.delivery.changes import PATCH
from core.work.proof.inspection import file_roles
from core.work.repositories import mirrors

READING_ORDER = ("source", "settings", "test", "other", "data", "snapshot")


@dataclass(frozen=True)
class Entry:
    path: str
    former_path: str
    """The same, unless it was renamed."""
    added: int
    removed: int


@dataclass(frozen=True)
class Content:
    remarks: list[str]
    hunks: list[Hunk] | None
    """None if it is too long to draw."""


async def listed(home: Path, source: Source, commit: str) -> list[Entry]:
    """Empty if the mirror no longer has that commit."""
    mirror = mirrors.mirror_of(home, source)
    if not await mirror.resolve(f"{commit}^"):
        return []
    fields = iter(await mirror.names(*PATCH, "-z", "--numstat", f"{commit}^", commit, "--"))
    entries = []
    for field in fields:
        added, removed, path = field.split("\t", 2)
        former_path, path = (path, path) if path else (next(fields), next(fields))
        entries.append(Entry(path, former_path, int(added.strip("-") or 0), int(removed.strip("-") or 0)))
    return sorted(entries, key=_place_in_order)


async def content_of(home: Path, source: Source, commit: str, entry: Entry) -> Content:
    span = f"{commit}^", commit, "--", entry.former_path, entry.path
    found = (await patch_files.shown(patch_pieces.read(mirrors.mirror_of(home, source), *PATCH, *span))).files
    # A path also matches a folder that has taken its place, and a file that became a link comes in two parts.
    parts = [each for each in found if each.path == entry.path] or found[:1]
    remarks = [remark for each in parts for remark in each.remarks]
    if any(each.hunks is None for each in parts):
        return Content(remarks, None)
    return Content(remarks, [hunk for each in parts for hunk in each.hunks or []])


def _place_in_order(entry: Entry) -> tuple[bool, bool, int]:
    has_no_lines = not (entry.added or entry.removed)
    return file_roles.is_lock(entry.path), has_no_lines, READING_ORDER.index(file_roles.of(entry.path))
