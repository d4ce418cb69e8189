"""The subprocess that makes sense of a change's files."""

import os
import re
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from rapidfuzz.distance import Indel

from core.base.system.helper_process import Report, serve
from core.base.system.text import well_formed
from core.knowledge.outlines import languages
from core.work.proof.inspection import (
    added_packages,
    check_comparison,
    fault_sites,
    file_roles,
    rust_suites,
    secret_scan,
    snapshot_files,
    suite_comparison,
    unit_pairs,
)
from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.changed_files import ChangedFile, bytes_of
from core.work.proof.inspection.findings import Fault, Findings, Secret, Weakening
from core.work.proof.inspection.suite_reader import Suite

_UNREADABLE = (RecursionError, LookupError, ValueError)
"""What a tree that is very deep, or broken in an unforeseen place, can raise."""


@dataclass
class _Reading:
    """What the files have shown, one by one."""

    before: list[Suite] = field(default_factory=list)
    after: list[Suite] = field(default_factory=list)
    undo: dict[str, str | None] = field(default_factory=dict)
    faults: list[tuple[int, Fault]] = field(default_factory=list)
    secrets: list[Secret] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)


def read(request: dict[str, Any], report: Report) -> dict[str, Any]:
    """The findings, and the names of changed helpers and data that unchanged tests may use."""
    files = [ChangedFile(path, *texts) for path, texts in request["files"].items()]
    check = check_comparison.compare(request["check"], files, request["scripts"], request["old"], request["new"])
    reading = _Reading()
    for file in files:
        report(file.path)
        reading.secrets += secret_scan.added(files, file)
        try:
            if file.path not in check.scripts:
                _read_file(file, reading)
        except _UNREADABLE:
            reading.unread.append(file.path)

    report("")
    has_keys = {secret.path for secret in reading.secrets}
    faults = [(rank, fault) for rank, fault in reading.faults if fault.path not in has_keys]  # a fault quotes its line
    data = [file for file in _having("data", files) + _having("snapshot", files) if file.after is not None]
    data_names = {name for file in data for name in _names_of(file)}
    tests = suite_comparison.compare(reading.before, reading.after, _vocabulary(_having("source", files)), data_names)
    deleted = _deleted_in_other_languages(files)
    weakened = [*tests.weakened, *(Weakening(path, "the test file is deleted") for path in deleted)]
    weakened += [*snapshot_files.rewritten(_having("snapshot", files)), *check.weakened]
    unread_tests = [path for path in reading.unread if file_roles.of(path) == "test"]
    is_edited = any(edit.kind in ("new", "changed", "affected") for edit in tests.edits)
    # A new file in a language that is not read holds no old test.
    harmless = {file.path for file in files if file.before is None and languages.of(file.path) not in trees.LANGUAGES}
    findings = Findings(
        sources=tuple(reading.undo),
        changes_tests=bool(is_edited or data or unread_tests or tests.changed_helpers or _has_unfound_tests(reading)),
        undo=reading.undo,
        weakened=tuple(Weakening(each.path, well_formed(each.what)) for each in dict.fromkeys(weakened)),
        secrets=tuple(reading.secrets),
        packages=tuple(map(well_formed, added_packages.added(_having("settings", files)))),
        faults=tuple(fault_sites.chosen(faults)),
        unread=tuple(path for path in reading.unread if path not in harmless),
        edits=tuple(tests.edits),
        affected_files=(*unread_tests, *_has_unfound_tests(reading), *filter(None, map(_owner_of_snapshot, data))),
        deleted_files=(*tests.deleted_files, *deleted),
    )
    return {"findings": asdict(findings), "names": sorted(tests.changed_helpers | data_names)}


def _having(role: file_roles.Role, files: list[ChangedFile]) -> list[ChangedFile]:
    return [file for file in files if file_roles.of(file.path) == role]


def _read_file(file: ChangedFile, reading: _Reading) -> None:
    role, language = file_roles.of(file.path), languages.of(file.path)
    if role == "source":
        reading.undo[file.path] = None
    if role not in ("source", "test"):
        return
    if language not in trees.LANGUAGES:
        if role == "test" and file.after is not None and language not in ("HTML", "CSS", "SQL"):
            reading.unread.append(file.path)
        return
    if role == "test" or language == "Rust":
        old, new = (None if text is None else Suite(file.path, bytes_of(text)) for text in (file.before, file.after))
        reading.before += [old] if old else []
        reading.after += [new] if new else []
        if role == "test" and new and new.root.has_error:
            reading.unread.append(file.path)
        if role == "source" and old and new:
            _keep_inline_tests(file, old, new, reading)
    if role == "source" and file.after and not file.path.endswith((".d.ts", ".pyi")):
        reading.faults += fault_sites.candidates(file, trees.parse(file.path, bytes_of(file.after)))


def _keep_inline_tests(file: ChangedFile, old: Suite, new: Suite, reading: _Reading) -> None:
    if rust_suites.spans_of_tests(old.root) or rust_suites.spans_of_tests(new.root):
        undone = rust_suites.with_tests_of(new.root, old.root, bytes_of(file.before))
        reading.undo[file.path] = os.fsdecode(undone)
        rebuilt = rust_suites.with_tests_of(new.root, new.root, bytes_of(file.after))
        if undone.split() == rebuilt.split():
            del reading.undo[file.path]


def _has_unfound_tests(reading: _Reading) -> list[str]:
    """Test files that have gained words, though no test or helper of theirs has: their tests may be made by macros."""
    before = {suite.path: suite for suite in reading.before}
    found = []
    for suite in reading.after:
        if file_roles.of(suite.path) != "test" or (suite.tests and not suite.path.endswith(".rs")):
            continue
        old = before.get(suite.path)
        is_moved = not old and any(each.words == suite.words for each in reading.before)
        outside = _loose_literals(suite) - (_loose_literals(old) if old else Counter())
        if outside and not is_moved:
            found.append(suite.path)
    return found


def _loose_literals(suite: Suite) -> Counter[str]:
    inside = Counter(word for unit in suite.units for word in unit.words)
    return Counter(filter(trees.is_literal, suite.words)) - inside


def _vocabulary(sources: list[ChangedFile]) -> suite_comparison.Vocabulary:
    old = {name for file in sources for name in re.findall(r"\w+", file.before or "")}
    new = {name for file in sources for name in re.findall(r"\w+", file.after or "")}
    return suite_comparison.Vocabulary(frozenset(old - new), frozenset(new - old))


def _names_of(data: ChangedFile) -> list[str]:
    """What a test that reads it may call it."""
    stem = file_roles.name_of(data.path).partition(".")[0]
    folder = file_roles.name_of(file_roles.folder_of(data.path))
    is_new_or_loose = data.before is None or re.fullmatch(r"_*(tests?|specs?|snapshots)_*", folder)
    return [name for name in (stem, "" if is_new_or_loose else folder) if name.strip() and name.isprintable()]


def _owner_of_snapshot(file: ChangedFile) -> str:
    path = file.path.replace("__snapshots__/", "")
    return re.sub(r"\.ambr$", ".py", re.sub(r"\.snap(shot)?$", "", path)) if path != file.path else ""


def _deleted_in_other_languages(files: list[ChangedFile]) -> list[str]:
    tests = [file for file in _having("test", files) if languages.of(file.path) not in trees.LANGUAGES]
    added = [file.after.split() for file in tests if file.after and file.before is None]
    return [
        file.path
        for file in tests
        if file.before
        and file.after is None
        and re.search(r"(?i)test|spec", file_roles.name_of(file.path))
        and not any(Indel.normalized_similarity(file.before.split(), each) > unit_pairs.ALIKE for each in added)
    ]


if __name__ == "__main__":
    serve(read)
