"""Puts small faults into a change's lines, one at a time, and sees whether the tests notice. It has a time box."""

import shlex
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from core.work.proof.checks import Result
from core.work.proof.inspection.findings import Fault
from core.work.proof.proofs import FaultTrial, MissedFault
from core.work.proof.results import CaseResult, CheckRun
from core.work.proof.runners import check_runs
from core.work.proof.sites import Site

MOST_FAULTS = 5
SHARE_OF_THE_CHECK = 0.2
SHORTEST_BOX, LONGEST_BOX = 6, 60
NO_LANGUAGE = "\n)(\n"


@dataclass(frozen=True)
class Tests:
    """The change's own tests, or all where it has none, in a checkout where they have just run with no fault."""

    site: Site
    check: str
    junit: str
    own: Sequence[CaseResult]
    control: CheckRun
    seconds: float


def box_for(result: Result) -> float:
    return min(max(SHORTEST_BOX, SHARE_OF_THE_CHECK * result.seconds), LONGEST_BOX)


async def run(tests: Tests, commit: str, faults: Sequence[Fault], result: Result) -> FaultTrial:
    """Each fault meets the change's own tests first, since those are quick and the likeliest to notice."""
    if not tests.control.passed or {case.id for case in tests.control.failed} - set(result.old_failures):
        return FaultTrial()
    deadline, tried, missed = time.monotonic() + box_for(result), 0, []
    wider, met_every_test = _wider(tests.own, result)
    for fault in faults[:MOST_FAULTS]:
        if tried and time.monotonic() + tests.seconds > deadline:
            break
        if not await _put_in(tests.site, commit, fault):
            break
        is_noticed = await _is_noticed(tests, tests.own, tests.seconds, result)
        if not is_noticed and wider is not None:
            usual = tests.seconds + sum(case.seconds for case in wider) if wider else result.seconds
            is_noticed = await _is_noticed(tests, wider, usual, result)
        tried += 1
        if not is_noticed:
            missed.append(fault)
        if not await _put_in(tests.site, commit, replace(fault, start=0, end=0, replacement="")):
            break
    if missed and len(missed) == tried and not await _is_loaded(tests, commit, missed[0], result):
        return FaultTrial()
    return FaultTrial(tried, tuple(MissedFault(each.path, each.line, each.what) for each in missed), met_every_test)


def has_time_for_all(result: Result) -> bool:
    return result.seconds < box_for(result) / 2


def _wider(own: Sequence[CaseResult], result: Result) -> tuple[list[CaseResult] | None, bool]:
    """What a fault meets next (none stands for all, and None for no more), and whether it has then met every test."""
    if not own or len(own) == len(result.run.passed):
        return None, True
    if has_time_for_all(result):
        return [], True
    files = {case.path for case in own}
    beside = [case for case in result.run.passed if case.path in files]
    is_quick = sum(case.seconds for case in beside) < box_for(result) / 4
    return (beside if is_quick and len(beside) > len(own) else None), False


async def _is_noticed(tests: Tests, only: Sequence[CaseResult], usual_seconds: float, result: Result) -> bool:
    """A fault that makes the tests hang, or crash, has been noticed too."""
    run = await check_runs.run(tests.site, tests.check, junit=tests.junit, only=only, seconds=5 + 4 * usual_seconds)
    has_new_failure = any(case.id not in result.old_failures for case in run.failed)
    return has_new_failure or run.outcome.timed_out or not (run.cases or run.outcome.ok)


async def _is_loaded(tests: Tests, commit: str, fault: Fault, result: Result) -> bool:
    """Tests of a copy that the set-up has built or installed notice no fault, and that says nothing about them."""
    await _put_in(tests.site, commit, replace(fault, start=0, end=0, replacement=NO_LANGUAGE))
    return await _is_noticed(tests, tests.own, tests.seconds, result)


async def _put_in(site: Site, commit: str, fault: Fault) -> bool:
    """By the runner, since the tests may have left a link in the file's place."""
    original = f"git cat-file blob {shlex.quote(f'{commit}:{fault.path}')}"
    start = f"{original} | head -c {fault.start}" if fault.start else ":"
    rest = f"{original} | tail -c +{fault.end + 1}"
    script = f"{{ {start}; printf %s {shlex.quote(fault.replacement)}; {rest}; }} > {shlex.quote('./' + fault.path)}"
    return (await site.run(script)).ok
