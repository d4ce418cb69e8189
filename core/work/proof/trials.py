"""Tries a change's tests: do they fail without it, and do they notice faults that are put into it?

The two sides get a clean checkout each and the same few tests, so that the change is all that differs between them.
"""

import asyncio
import time
from collections.abc import Sequence

from core.work.proof import commit_without_change, fault_trial
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Result
from core.work.proof.inspection import run_comparison
from core.work.proof.inspection.findings import Findings
from core.work.proof.proofs import FaultTrial, Proof, WithoutTheChange
from core.work.proof.results import CaseResult, CheckRun
from core.work.proof.runners import check_runs

SECONDS_TO_START = 20
"""A test may hang without the change. It is given this beyond three times its usual time."""

Failures = dict[str, CaseResult]
"""By the id of a test, how it failed: its own result, or that of a file that could not be loaded."""


async def run(
    context: CheckContext, proof: Proof, findings: Findings, before: CheckRun, result: Result
) -> tuple[WithoutTheChange, FaultTrial]:
    if not findings.undo:
        return WithoutTheChange("only_tests" if findings.changes_tests else "no_test"), FaultTrial()
    touched = run_comparison.new_or_changed(findings, before, result.run)
    was_failing = {case.id for case in before.failed}
    mended = [case for case in result.run.passed if case.id in was_failing]
    candidates = list(dict.fromkeys(case for case in (*touched, *mended) if case.status == "passed"))
    without = asyncio.create_task(_fail_without(context, proof, findings, candidates, result))
    try:
        if not context.may_run_two:
            await without
        control, faults = await _run_with(context, proof, findings, candidates, result)
        failures = await without
    finally:
        without.cancel()
        await asyncio.wait([without])
    if failures:
        return _confirmed(candidates, failures, control), faults
    if failures is None or (not candidates and any(case.status == "failed" for case in touched)):
        return WithoutTheChange("unknown"), faults
    is_hollow = bool(touched and findings.sources and findings.changes_tests)
    return WithoutTheChange("passes" if is_hollow else "no_test", tried=len(touched)), faults


async def _fail_without(
    context: CheckContext, proof: Proof, findings: Findings, candidates: list[CaseResult], result: Result
) -> Failures | None:
    """Those that fail twice, so that chance proves nothing. None says that they could not be run.

    This side has a kept set-up only if the change has passed with one, or a flaw of the copy could pass for a proof.
    """
    if not candidates:
        return {}
    undone = await commit_without_change.make(context.mirror, proof.base, proof.commit, findings.undo)
    junit, seconds = context.source.environment.junit, SECONDS_TO_START + 3 * _time_of(candidates, result)
    async with context.ready(undone, afresh=not result.kept_set_up) as (checkout, set_up):
        if not set_up.ok:
            return None
        site = await context.site_in(checkout)
        first = await check_runs.run(site, proof.check, junit=junit, only=candidates, seconds=seconds)
        failures = _failures_among(candidates, first)
        if not failures:
            have_run = {case.id for case in first.passed} & {case.id for case in candidates}
            return {} if have_run and first.is_whole else None
        if first.outcome.timed_out or all(failure.lacks_a_name for failure in failures.values()):
            return failures
        failed = [case for case in candidates if case.id in failures]
        second = await check_runs.run(site, proof.check, junit=junit, only=failed, seconds=seconds)
        return _failures_among(failed, second) or None


async def _run_with(
    context: CheckContext, proof: Proof, findings: Findings, candidates: list[CaseResult], result: Result
) -> tuple[CheckRun | None, FaultTrial]:
    """The same tests with the change, and then with faults in it. Where it has none, all meet those if time allows."""
    if not (candidates or (findings.faults and fault_trial.has_time_for_all(result))):
        return None, FaultTrial()
    async with context.ready(proof.commit) as (checkout, set_up):
        if not set_up.ok:
            return None, FaultTrial()
        site, junit, began = await context.site_in(checkout), context.source.environment.junit, time.monotonic()
        control = await check_runs.run(site, proof.check, junit=junit, only=candidates)
        tests = fault_trial.Tests(site, proof.check, junit, candidates, control, time.monotonic() - began)
        return control, await fault_trial.run(tests, proof.commit, findings.faults, result)


def _time_of(cases: list[CaseResult], result: Result) -> float:
    """Their own, and what the check spent outside any test, such as on compiling."""
    outside = max(0, result.seconds - sum(case.seconds for case in result.run.cases))
    return outside + sum(case.seconds for case in cases)


def _failures_among(candidates: Sequence[CaseResult], run: CheckRun) -> Failures:
    by_id = {case.id: case for case in run.failed}
    unloaded = [case for case in run.failed if not case.titles]
    have_run = {case.id for case in run.cases}
    failures = {}
    for case in candidates:
        if case.id in by_id:
            failures[case.id] = by_id[case.id]
        elif case.id not in have_run and unloaded:
            failures[case.id] = next((each for each in unloaded if each.path == case.path), unloaded[0])
    return failures


def _confirmed(candidates: list[CaseResult], failures: Failures, control: CheckRun | None) -> WithoutTheChange:
    """A test that also fails with the change when it is run apart, as one that needs another first, proves nothing."""
    passed = {case.id for case in control.passed} if control else set()
    proving = [case for case in candidates if case.id in failures and case.id in passed]
    if not proving:
        return WithoutTheChange("unknown")
    strong = [case for case in proving if failures[case.id].titles and not failures[case.id].lacks_a_name]
    ordered = list(dict.fromkeys([*strong, *proving]))
    ids = tuple(case.id for case in ordered)
    return WithoutTheChange("fails" if strong else "lacks_a_name", ids, ordered[0].name, len(candidates))
