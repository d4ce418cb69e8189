"""Puts what reading a change has found together with what really ran on its base and on its commit."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache

from core.work.proof.inspection import weakening_lines
from core.work.proof.inspection.findings import ANY_TEXT, Edit, Findings, Place, Weakening
from core.work.proof.inspection.weakening_lines import Loss
from core.work.proof.results import CaseResult, CheckRun

_RAN = ("passed", "failed")
_FATES = {"skipped": "is skipped", "expected_failure": "is expected to fail"}


@dataclass(frozen=True)
class Counts:
    new: int = 0
    removed: int = 0


def new_or_changed(findings: Findings, before: CheckRun, after: CheckRun) -> list[CaseResult]:
    """The cases of `after` that may fail without the change, the likeliest first."""
    runs = _Runs(findings, before, after)
    ranks = {case.id: rank for case in after.cases if (rank := runs.rank(case)) is not None}
    return sorted((case for case in after.cases if case.id in ranks), key=lambda case: ranks[case.id])


def weakened(findings: Findings, before: CheckRun, after: CheckRun) -> list[Weakening]:
    found = list(findings.weakened)
    if before.passed and not after.cases and after.outcome.ok:
        return found or [Weakening(before.passed[0].path, "the check passes without running any test")]
    return found + weakening_lines.lines(_Runs(findings, before, after).losses())


def counts(findings: Findings, before: CheckRun, after: CheckRun) -> Counts:
    """Where a run cannot tell, they are those of the tests as they are written."""
    runs = _Runs(findings, before, after)
    kinds = Counter(edit.kind for edit in findings.edits)
    if not before.cases or not after.cases:
        return Counts(sum(runs.is_of_a_new_test(case) for case in after.cases) or kinds["new"], kinds["deleted"])
    new = sum(max(len(group.come) - len(group.gone), 0) for group in runs.groups if runs.was_heard(group))
    removed = sum(max(len(group.gone) - len(group.come), 0) for group in runs.groups if not group.is_merged)
    return Counts(new, removed if after.is_whole else kinds["deleted"])


@dataclass
class _Group:
    """The cases of one test whose ids are in only one of the runs."""

    edit: Edit | None
    gone: list[CaseResult]
    come: list[CaseResult]

    @property
    def is_merged(self) -> bool:
        return bool(self.edit and self.edit.kind == "merged")


class _Edits:
    """Finds the edit that a case belongs to, on one side of the change."""

    def __init__(self, places: Iterable[tuple[Place | None, Edit]]) -> None:
        self._by_path: dict[str, list[tuple[Place, Edit]]] = {"": []}
        known = [(place, edit) for place, edit in places if place]
        for place, edit in sorted(known, key=lambda each: -len("".join(each[0].titles).replace(ANY_TEXT, ""))):
            self._by_path.setdefault(place.path, []).append((place, edit))
            self._by_path[""].append((place, edit))
        self._inherited = {place.titles[-1]: edit for place, edit in known if place.is_inherited}

    def of(self, case: CaseResult) -> Edit | None:
        candidates = self._by_path.get(case.path, [])
        exact = (edit for place, edit in candidates if place.titles == case.titles)
        alike = (edit for place, edit in candidates if _is_titled(case, place))
        inherited = self._inherited.get(case.name) if case.path.endswith(".py") and case.titles[1:] else None
        return next(exact, None) or inherited or next(alike, None)


def _is_titled(case: CaseResult, place: Place) -> bool:
    """A case may have more titles than are written around its test: those of subtests, modules or callers."""
    may_be_nested = not place.path.endswith((".py", ".go"))
    size = len(place.titles)
    starts = range(len(case.titles) - size + 1 if may_be_nested else int(len(case.titles) >= size))
    titles = [title.partition("/")[0] for title in case.titles] if place.path.endswith(".go") else case.titles
    return any(
        all(_pattern(written).fullmatch(title) for written, title in zip(place.titles, titles[at:], strict=False))
        for at in starts
    )


@lru_cache(maxsize=4096)
def _pattern(title: str) -> re.Pattern[str]:
    pieces = re.split(f"{ANY_TEXT}+", title.strip(), maxsplit=3)
    pieces[3:] = [piece.rpartition(ANY_TEXT)[2] for piece in pieces[3:]]  # more gaps could take very long to match
    return re.compile(r"\s*" + ".*".join(map(re.escape, pieces)) + r"\s*", re.DOTALL)


class _Runs:
    def __init__(self, findings: Findings, before: CheckRun, after: CheckRun) -> None:
        self.findings, self.before, self.after = findings, before, after
        self.was = {case.id: case for case in before.cases}
        self.now = {case.id: case for case in after.cases}
        self.old_edits = _Edits((edit.before, edit) for edit in findings.edits)
        self.new_edits = _Edits((edit.after, edit) for edit in findings.edits)
        self.edited_files = {edit.after.path for edit in findings.edits if edit.after}
        self.unloaded = {case.path for case in (*before.cases, *after.cases) if not case.titles}
        self.groups = self._groups()
        self.group_of = {case.id: group for group in self.groups for case in group.come}

    def _groups(self) -> list[_Group]:
        groups: dict[object, _Group] = {}
        for cases, others, edits in ((self.was, self.now, self.old_edits), (self.now, self.was, self.new_edits)):
            for case in cases.values():
                if case.titles and case.id not in others:
                    edit = edits.of(case)
                    edit = edit if edit and (edit.before or edit.kind == "new") else None  # not that of a whole class
                    group = groups.setdefault(edit or (case.path, case.titles), _Group(edit, [], []))
                    (group.gone if cases is self.was else group.come).append(case)
        found = list(groups.values())
        _join_moved([group for group in found if not group.edit])
        return found

    def is_of_a_new_test(self, case: CaseResult) -> bool:
        edit = self.new_edits.of(case)
        return bool(edit and edit.kind == "new")

    def was_heard(self, group: _Group) -> bool:
        """Whether its cases would have been in the base's run, had they been there."""
        if group.edit and group.edit.kind == "new":
            return True
        has_run = self.before.is_whole and bool(self.was)
        return bool(group.gone) or (has_run and not any(case.path in self.unloaded for case in group.come))

    def rank(self, case: CaseResult) -> int | None:
        edit, group = self.new_edits.of(case), self.group_of.get(case.id)
        kind = edit.kind if edit else ""
        if kind == "new":
            return 0
        if group and len(group.come) > len(group.gone) and self.was_heard(group):
            return 1
        if kind == "changed":
            return 1 if group else 2
        if kind == "affected" or (not case.titles and case.path in self.edited_files):
            return 3
        return 4 if case.path in self.findings.affected_files and kind != "moved" else None

    def losses(self) -> Iterator[Loss]:
        for case in self.before.cases:
            fate = _FATES.get(self.now[case.id].status) if case.id in self.now else None
            if fate and case.status in _RAN and not self._is_told(case):
                yield Loss(case.path, case.name, fate)
        for group in self.groups:
            gone = [case for case in group.gone if case.status in _RAN]
            come = [case for case in group.come if case.status in _RAN]
            if len(gone) <= len(come) or group.is_merged or self._is_told(gone[0]):
                continue
            case = gone[0]
            path = group.edit.after.path if group.edit and group.edit.after else case.path
            if stopped := [each for each in group.come if each.status in _FATES]:
                yield Loss(path, case.name, _FATES[stopped[0].status])
            elif self._would_be_heard(path):
                is_left = come or any((each.path, each.titles) == (path, case.titles) for each in self.after.cases)
                if is_left and not (group.edit and group.edit.kind == "changed" and self._has_new_cases(path)):
                    yield Loss(path, case.name, "has lost cases", f": {len(gone) - len(come)}")
                elif not is_left:
                    yield Loss(path, case.name, "is no longer run")

    def _has_new_cases(self, path: str) -> bool:
        """Reading found no row lost, so those that a changed test no longer has went to such a test."""
        return any(case.path == path and self.is_of_a_new_test(case) for case in self.after.cases)

    def _would_be_heard(self, path: str) -> bool:
        """A check of several steps that fails may not have come to the runner of this file."""
        runners = {case.runner for case in self.before.cases if case.path == path}
        has_come = self.after.outcome.ok or any(case.runner in runners for case in self.after.cases)
        is_loaded = not any(case.path == path and not case.titles for case in self.after.failed)
        return bool(self.now) and self.after.is_whole and has_come and is_loaded

    def _is_told(self, case: CaseResult) -> bool:
        edit = self.old_edits.of(case)
        return bool(edit and edit.is_weakened) or case.path in self.findings.deleted_files


def _join_moved(groups: list[_Group]) -> None:
    """Of tests that reading did not find: one that is gone is one that came, if its name or its file is the same."""
    for key in (lambda case: case.titles, lambda case: (case.path, case.name), lambda case: case.path):
        arrivals: dict[object, list[_Group]] = {}
        for group in groups:
            if group.come and not group.gone:
                arrivals.setdefault(key(group.come[0]), []).append(group)
        for group in groups:
            if group.gone and not group.come and (found := arrivals.get(key(group.gone[0]))):
                arrival = found.pop(0)
                group.come, arrival.come = arrival.come, []
