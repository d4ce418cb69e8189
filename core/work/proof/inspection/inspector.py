"""Reads a change out of git's objects, and has a helper process make sense of it."""

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from core.base.system.git import Repository
from core.base.system.helper_process import Worker, WorkerDied
from core.knowledge.outlines import languages
from core.knowledge.source_files import skip_rules
from core.work.proof.inspection import file_roles
from core.work.proof.inspection.findings import Edit, Fault, Findings, Place, Secret, Weakening

LARGEST_FILE = 2_000_000
MOST_BYTES = 40_000_000
MOST_FILES = 2000
"""Of one change, counting both versions' bytes. Settings and tests are read first."""
PATIENCE_SECONDS = 60
"""For one file."""
MOST_CRASHES = 3
MOST_SCRIPTS = 200
MOST_NAMES = 200

_ORDER = ("settings", "test", "snapshot", "source", "data", "other")
_SCRIPT = re.compile(r"(^|/)(package\.json|(GNUm|M|m)akefile|[Jj]ustfile)$|^(tox\.ini|pyproject\.toml)$|\.sh$")


class Blob(NamedTuple):
    id: str
    size: int


async def inspect(git: Repository, base: str, commit: str, check: str, old: dict[str, Blob] | None = None) -> Findings:
    """`check` is the command that runs the tests: only scripts and settings that it reaches can weaken it.

    `old` is `blobs_of` the base, if that is at hand.
    """
    old = await blobs_of(git, base) if old is None else old
    changed = sorted(await git.names("diff", "-z", "--name-only", "--no-renames", base, commit, "--"))
    new = await _blobs_after(git, commit, old, changed)
    changed = [path for path in changed if old.get(path) != new.get(path)]
    wanted = _within_limits(changed, old, new)
    scripts = [path for path in old if _may_be_a_script(path, check) and old[path].size <= LARGEST_FILE]
    scripts = sorted(scripts, key=lambda path: path.count("/"))[:MOST_SCRIPTS]
    before, after = await _texts(git, old, [*wanted, *scripts]), await _texts(git, new, wanted)
    files = {path: [before.get(path), after.get(path)] for path in wanted}
    request = {"check": check, "scripts": {path: before[path] for path in scripts}, "old": [*old], "new": [*new]}
    answer = await _ask(request, files)

    unseen = [path for path in changed if path not in files]
    findings = _with_unseen(loaded(answer), unseen, old, new)
    users = await _users(git, commit, answer.get("names", []), {*changed})
    return replace(findings, affected_files=tuple(dict.fromkeys([*findings.affected_files, *users])))


async def _blobs_after(git: Repository, commit: str, old: dict[str, Blob], changed: list[str]) -> dict[str, Blob]:
    if not 0 < len(changed) <= MOST_NAMES:
        return await blobs_of(git, commit)
    new = dict(old)
    for path in changed:
        new.pop(path, None)
    return new | await blobs_of(git, commit, *changed)


async def blobs_of(git: Repository, commit: str, *paths: str) -> dict[str, Blob]:
    """A submodule is one that is past every limit."""
    found = {}
    for entry in await git.names("ls-tree", "-r", "-l", "-z", "--full-tree", commit, "--", *paths):
        about, _, path = entry.partition("\t")
        _, _, name, size = about.split()
        found[path] = Blob(name, int(size) if size.isdigit() else MOST_BYTES)
    return found


def _within_limits(changed: list[str], old: dict[str, Blob], new: dict[str, Blob]) -> list[str]:
    wanted, room = [], MOST_BYTES
    for path in sorted(changed, key=lambda path: _ORDER.index(file_roles.of(path))):
        sizes = [side[path].size for side in (old, new) if path in side]
        if max(sizes) <= LARGEST_FILE and sum(sizes) <= room:
            wanted.append(path)
            room -= sum(sizes)
    return wanted[:MOST_FILES]


def _may_be_a_script(path: str, check: str) -> bool:
    has_no_ending = "." not in file_roles.name_of(path)
    return bool(_SCRIPT.search(path)) or (has_no_ending and (path in check or path.startswith(("script", "bin/"))))


async def _texts(git: Repository, blobs: dict[str, Blob], paths: Sequence[str]) -> dict[str, str]:
    there = {path: blobs[path] for path in paths if path in blobs}
    output = os.fsencode(await git.run("cat-file", "--batch", stdin="".join(f"{b.id}\n" for b in there.values())))
    texts, start = {}, 0
    for path, blob in there.items():
        start = output.index(b"\n", start) + 1
        texts[path] = os.fsdecode(output[start : start + blob.size])
        start += blob.size + 1
    return texts


async def _ask(request: dict[str, Any], files: dict[str, list[str | None]]) -> dict[str, Any]:
    """The process names each file before it reads it. One that brings it down is taken out of `files`."""
    at: list[str] = []

    async def note(path: str) -> None:
        at.append(path)

    async with Worker("core.work.proof.inspection.reader_process", "The reader of changes", idle_seconds=1) as reader:
        for _ in range(MOST_CRASHES):
            try:
                return dict(await reader.ask(request | {"files": files}, on_report=note, patience=PATIENCE_SECONDS))
            except WorkerDied:
                if at and files.pop(at[-1], None) is None:
                    break
    files.clear()
    return {}


def loaded(answer: dict[str, Any]) -> Findings:
    def place(fields: dict[str, Any] | None) -> Place | None:
        return Place(fields["path"], tuple(fields["titles"]), fields["is_inherited"]) if fields else None

    found: dict[str, Any] = answer.get("findings", {})
    found = {name: tuple(each) if isinstance(each, list) else each for name, each in found.items()}
    for name, kind in (("weakened", Weakening), ("secrets", Secret), ("faults", Fault)):
        found[name] = tuple(kind(**each) for each in found.get(name, ()))
    found["edits"] = tuple(
        Edit(each["kind"], place(each["before"]), place(each["after"]), each["is_weakened"])
        for each in found.get("edits", ())
    )
    return Findings(**found)


def _with_unseen(findings: Findings, unseen: list[str], old: dict[str, Blob], new: dict[str, Blob]) -> Findings:
    """Adds what the paths alone tell of the files that were not read."""
    roles = {path: file_roles.of(path) for path in unseen}
    sources = [path for path in unseen if roles[path] == "source"]
    of_tests = [path for path in unseen if roles[path] in ("test", "snapshot", "data")]
    kept = {new[path] for path in unseen if path in new}
    lost = [path for path in of_tests if path in old and old[path] not in kept]
    deleted = [path for path in lost if roles[path] == "test" and path not in new]
    weakened = [Weakening(path, "the test file is deleted") for path in deleted]
    weakened += [Weakening(path, "a snapshot is rewritten or deleted") for path in lost if roles[path] == "snapshot"]
    unread = [path for path in unseen if path in new and (languages.of(path) or skip_rules.is_wanted(path))]
    return replace(
        findings,
        sources=(*findings.sources, *sources),
        changes_tests=findings.changes_tests or any(path in new for path in of_tests),
        undo={**findings.undo, **dict.fromkeys(sources)},
        weakened=(*findings.weakened, *weakened),
        unread=(*findings.unread, *unread),
        affected_files=(*findings.affected_files, *(path for path in unread if roles[path] == "test")),
        deleted_files=(*findings.deleted_files, *deleted),
    )


async def _users(git: Repository, commit: str, names: list[str], changed: set[str]) -> list[str]:
    """The test files that mention any of these helpers or data files."""
    if not names:
        return []
    patterns = "".join(f"{name}\n" for name in names[:MOST_NAMES])
    found = await git.run("grep", "-lzIFw", "--full-name", "-f", "-", commit, "--", stdin=patterns, ok=(0, 1))
    paths = [entry.removeprefix(f"{commit}:") for entry in found.split("\0") if entry]
    return [path for path in paths if file_roles.of(path) == "test" and path not in changed]
