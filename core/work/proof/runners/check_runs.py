"""Runs a check command, and finds out what each of its tests did."""

import asyncio
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from core.base.sandbox.runner import KILLED, Outcome
from core.work.proof.results import CaseResult, CheckRun
from core.work.proof.runners import case_reports, junit_reports, stale_caches
from core.work.proof.runners.run_folders import RunFolder
from core.work.proof.sites import Site

_REPEAT = re.compile(r" \(#\d+\)$")
_NOT_LOADED = re.compile(
    r"Cannot find (module|package)|SyntaxError|\bTS\d{4}\b|is not (defined|a function|a constructor)"
)


async def run(
    site: Site, check: str, *, junit: str = "", only: Sequence[CaseResult] = (), seconds: float | None = None
) -> CheckRun:
    """`junit` is a path or a glob in the checkout, for runners that are not known here.

    With `only`, just those cases run, or as few more as their runner allows; of the others, only failures are
    returned. A case with no titles stands for its file. Files may be edited freely between two runs in one site.
    """
    wanted = [replace(case, id=_REPEAT.sub("", case.id)) for case in only]
    await asyncio.to_thread(stale_caches.expire, site)
    old_junit = await asyncio.to_thread(junit_reports.find, site.folder, junit)
    folder = await asyncio.to_thread(RunFolder.make, site, wanted)
    try:
        outcome = await site.run(folder.script(check), seconds=seconds)
        result = await asyncio.to_thread(_collect, site, folder, check, outcome)
    finally:
        await asyncio.to_thread(folder.remove)
        await asyncio.to_thread(stale_caches.note_run, site)
    from_junit = await asyncio.to_thread(junit_reports.read, site.folder, junit, old_junit, result.cases)
    cases = _numbered([*result.cases, *from_junit.cases])
    if only:
        cases = _asked_for(cases, only)
    return CheckRun(outcome, tuple(cases), result.is_whole and from_junit.is_whole)


def _collect(site: Site, folder: RunFolder, check: str, outcome: Outcome) -> CheckRun:
    report = case_reports.read(folder.reports, site.folder, timed_out=outcome.timed_out)
    output = case_reports.readable_error(outcome.output, site.folder)
    cases = [_explained(case, output) for case in report.cases]
    was_cut_short = outcome.timed_out or outcome.code == KILLED or _broke_a_chain(check, outcome, folder.last_command())
    return CheckRun(outcome, tuple(cases), report.is_whole and not was_cut_short)


def _explained(case: CaseResult, output: str) -> CaseResult:
    """Where a runner has crashed, or could not load a file, its output may be all that tells why."""
    if case.status != "failed" or case.error:
        return case
    return replace(case, error=output, lacks_a_name=not case.titles and bool(_NOT_LOADED.search(output)))


def _broke_a_chain(check: str, outcome: Outcome, last_command: str) -> bool:
    """In `a && b`, a failure of `a` keeps the tests of `b` from running."""
    if outcome.ok or "&&" not in check:
        return False
    last = "".join(last_command.split())
    return not last or last not in "".join(check.rpartition("&&")[2].split())


def _numbered(cases: Iterable[CaseResult]) -> Iterator[CaseResult]:
    """Some runners allow two tests of one name, and a command may run a test twice."""
    counts: Counter[str] = Counter()
    for case in cases:
        name = case.id
        while counts[name]:
            counts[case.id] += 1
            name = f"{case.id} (#{counts[case.id]})"
        counts[name] = 1
        yield replace(case, id=name)


def _asked_for(cases: Iterable[CaseResult], only: Sequence[CaseResult]) -> Iterator[CaseResult]:
    ids = {case.id for case in only}
    files = {case.path for case in only if not case.titles and case.path}
    return (case for case in cases if case.id in ids or case.path in files or case.status == "failed")
