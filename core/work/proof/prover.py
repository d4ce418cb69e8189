"""Proves one commit: reads it, runs its checks, compares with the base, takes the change out, and puts faults in."""

import time
from collections.abc import Iterable
from dataclasses import replace

from core.knowledge.outlines import languages
from core.work.proof import base_results, blame, checks, proof_text, trials
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan, Result
from core.work.proof.inspection import inspector, run_comparison
from core.work.proof.inspection.findings import Findings, Secret
from core.work.proof.proofs import Proof
from core.work.proof.results import CheckRun

WITH_RUNNERS = ("Python", "JavaScript", "TypeScript", "Go")


async def prove(context: CheckContext, commit: str, base: str, plan: Plan) -> tuple[Result, Proof]:
    """The result says whose failure it is, if there is one."""
    began = time.monotonic()
    of_base = await inspector.blobs_of(context.mirror, base)
    findings = await inspector.inspect(context.mirror, base, commit, plan.check, of_base)
    secrets = (*findings.secrets, *await _secrets_on_the_way(context, commit, base))
    proof = Proof(commit, base, plan.check, weakened=findings.weakened, secrets=tuple(dict.fromkeys(secrets)))
    proof = replace(proof, packages=findings.packages, unread=findings.unread)
    if secrets:  # nothing is run, since a failure's report could show the key
        return Result("A key", proof_text.about_secrets(proof)), proof
    result = await blame.judge(context, commit, base, plan)
    if result.failed:
        proof = replace(proof, failure=result.report)
    else:
        before = await _run_on_base(context, base, plan, result, of_base)
        proof = _with_results(proof, findings, before, result)
        if result.run.cases:
            without, faults = await trials.run(context, proof, findings, before, result)
            proof = replace(proof, without=without, faults=faults)
        elif plan.check and (junit := context.source.environment.junit):
            proof = replace(proof, warnings=(*proof.warnings, proof_text.no_junit_file(junit)))
    return result, replace(proof, seconds=round(time.monotonic() - began, 1))


async def _secrets_on_the_way(context: CheckContext, commit: str, base: str) -> list[Secret]:
    """Commits that are not squashed land too, also one whose key a later one removed."""
    found: list[Secret] = []
    for line in (await context.mirror.run("rev-list", "--parents", "--no-merges", f"{base}..{commit}")).splitlines():
        each, _, parent = line.partition(" ")
        if parent and (each, parent) != (commit, base):
            found += (await inspector.inspect(context.mirror, parent, each, "")).secrets
    return found


async def _run_on_base(
    context: CheckContext, base: str, plan: Plan, result: Result, base_paths: Iterable[str]
) -> CheckRun:
    """Also where the commit showed no test: the change may be what has silenced them."""
    if plan.check and (result.run.cases or context.source.environment.junit or _has_tests(base_paths)):
        return (await base_results.of(context, base, plan)).run
    return checks.NOT_RUN


def _has_tests(paths: Iterable[str]) -> bool:
    for path in paths:
        language = languages.of(path)
        if language == "Rust" or (language in WITH_RUNNERS and languages.is_test(path)):
            return True
    return False


def _with_results(proof: Proof, findings: Findings, before: CheckRun, result: Result) -> Proof:
    after = result.run
    proof = replace(
        proof,
        weakened=tuple(run_comparison.weakened(findings, before, after)),
        old_failures=result.old_failures,
        warnings=tuple(result.warnings),
        may_have_stopped=bool(result.old_failures) and not after.is_whole,
        also_passed=tuple(kind for kind, report in result.extras.items() if not report),
        not_counted=tuple(kind for kind, report in result.extras.items() if report),
        passed=len(after.passed) if after.cases else None,
    )
    if not (after.cases and after.is_whole and before.is_whole and (before.cases or before.outcome.ok)):
        return proof
    counts = run_comparison.counts(findings, before, after)
    return replace(proof, new=counts.new, removed=counts.removed)
