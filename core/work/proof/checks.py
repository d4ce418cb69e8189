"""One try at a source's checks, on a clean checkout of one commit."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Outcome
from core.base.system.text_length import one_line
from core.team.permissions import host_asks, rules
from core.team.workspace.sources import Source
from core.work.checkouts import checkout_hosts, commit_hooks
from core.work.checkouts.checkouts import Checkout
from core.work.proof import failure_report, rewritten_files
from core.work.proof.check_context import CheckContext
from core.work.proof.results import CaseResult, CheckRun
from core.work.proof.runners import check_runs

LONGEST_REPORT = 12_000
SECOND_TRY = "⚠️ The checks passed only on the second try."
NOT_RUN = CheckRun(Outcome(0, ""))


@dataclass(frozen=True)
class Plan:
    """What is run after set-up."""

    check: str = ""
    hooks: tuple[Path, ...] = ()
    extras: Mapping[str, str] = field(default_factory=dict)
    """The commands for "lint", "types" and "build". One counts only if the base passes it."""
    on_base: bool = False
    only: tuple[CaseResult, ...] = ()
    """The tests to which the check is narrowed."""
    afresh: bool = False
    """Whether the set-up is run although a kept one would fit."""

    def narrowed_to(self, cases: tuple[CaseResult, ...]) -> "Plan":
        return Plan(self.check, on_base=self.on_base, only=cases, afresh=self.afresh)


@dataclass(frozen=True)
class Result:
    failed: str = ""
    """Which command failed; empty if all passed."""
    report: str = ""
    code: int = 0
    run: CheckRun = NOT_RUN
    seconds: float = 0
    """How long the check took."""
    failed_cases: tuple[CaseResult, ...] = ()
    """The tests to blame, where those can be told."""
    fails_alone: bool = False
    """Whether they also fail when no other test is run."""
    old_failures: tuple[str, ...] = ()
    """The tests that fail on the base too, and so are not held against the change."""
    extras: Mapping[str, str] = field(default_factory=dict)
    """For each extra check that has run, the report of its failure, or nothing."""
    needed_second_try: bool = False
    is_shared: bool = False
    """Whether the untouched base fails at the same command, with the same code. The report is then of the base."""
    rewritten: tuple[str, ...] = ()
    """The tracked files that its commands changed. What passed on those is not what would land."""
    rewrites_report: str = ""
    only_rewrites: bool = False
    """Whether that is all that is wrong."""
    regenerated: tuple[str, ...] = ()
    """The tracked files that its set-up changed, and that are not of the change."""
    set_up_failed: bool = False
    wanted_hosts: Mapping[str, Obstacle] = field(default_factory=dict)
    """Those that its set-up was refused, and that nobody has denied."""
    refusals: str = ""
    """What it was refused on the network, for a report."""
    kept_set_up: str = ""
    """The name of the one that its checkout had, if any."""

    @property
    def may_lack_set_up(self) -> bool:
        """Whether it has failed as it would if something were missing from a kept set-up."""
        looks_so = not self.failed_cases or any(case.lacks_a_name for case in self.failed_cases)
        return bool(self.failed and self.kept_set_up) and looks_so

    @property
    def needs_hosts(self) -> bool:
        """Many installs pass without a host that they try, so it is asked about only when nothing else is to blame."""
        return bool(self.wanted_hosts) and (self.set_up_failed or self.is_shared)

    @property
    def needs_a_person(self) -> bool:
        return self.is_shared or self.needs_hosts

    @property
    def warnings(self) -> list[str]:
        """For the card of a change that has passed."""
        lines = [SECOND_TRY] if self.needed_second_try else []
        if self.rewritten:
            lines.append(f"⚠️ The checks rewrite {one_line(', '.join(self.rewritten), 200)}, also without this change.")
        return lines

    def blaming(self, cases: tuple[CaseResult, ...]) -> "Result":
        """With a report of just these tests."""
        report = f"{self.failed} has failing tests.\n\n{failure_report.describe(cases, LONGEST_REPORT)}"
        rewrites = f"\n\n{self.rewrites_report}" if self.rewritten else ""
        return replace(self, failed_cases=cases, report=report + rewrites + self.refusals)


async def attempt(context: CheckContext, commit: str, base: str, plan: Plan, purpose: str = "check") -> Result:
    machine, source = context.machine, context.source
    async with context.ready(commit, purpose, plan.hooks, afresh=plan.afresh) as (checkout, set_up):
        if not set_up.ok:
            return await set_up_failure(machine, source, set_up)
        # What the set-up rewrites, it may rewrite for everybody. A file of the change is mended by it in any case.
        excused = set(await rewritten_files.in_checkout(checkout, commit) if source.setup else ())
        if excused and not plan.on_base:
            excused -= await context.changed_paths(base, commit)
        result = await _run_hooks(checkout, plan) or await _run_check(context, checkout, plan)
        result = replace(result, regenerated=tuple(sorted(excused)), kept_set_up=checkout.kept_set_up)
        rewritten = tuple(path for path in await rewritten_files.in_checkout(checkout, commit) if path not in excused)
        if rewritten:
            result = with_rewrites(result, plan, rewritten, await rewritten_files.report(checkout, commit, rewritten))
        if plan.on_base or result.only_rewrites or not result.failed:
            result = replace(result, extras=await _run_extras(context, checkout, plan))
    if not result.failed:
        return result
    refused = host_asks.in_report(set_up.refused, "Its set-up")
    wanted = await _undecided(source, set_up)
    result = replace(result, report=result.report + refused, refusals=result.refusals + refused, wanted_hosts=wanted)
    return result.blaming(result.failed_cases) if result.failed_cases else result


async def _run_hooks(checkout: Checkout, plan: Plan) -> Result | None:
    """The first that fails."""
    machine, source = checkout.machine, checkout.source
    for hook in plan.hooks:  # they often fetch their own tools
        hosts = await checkout_hosts.with_downloads(machine.settings.home, source, await rules.for_source(source))
        script = commit_hooks.script(source, hook, on_base=plan.on_base)
        outcome = await machine.runner.run(checkout.command(script, hosts))
        if not outcome.ok:
            return failure(machine, f"The {hook.name} hook", outcome)
    return None


async def _run_check(context: CheckContext, checkout: Checkout, plan: Plan) -> Result:
    if not plan.check:
        return Result()
    site, began = await context.site_in(checkout), time.monotonic()
    run = await check_runs.run(site, plan.check, junit=context.source.environment.junit, only=plan.only)
    result = Result() if run.outcome.ok else failure(context.machine, f"`{plan.check}`", run.outcome)
    if run.outcome.ok and run.failed:  # as under `|| true`
        result = Result(f"`{plan.check}`")
    failed_cases = () if run.outcome.timed_out else tuple(run.failed)
    return replace(result, run=run, seconds=time.monotonic() - began, failed_cases=failed_cases)


async def _run_extras(context: CheckContext, checkout: Checkout, plan: Plan) -> dict[str, str]:
    """After the check, which must not see what a build leaves behind."""
    reports = {}
    for kind, command in plan.extras.items():
        outcome = await (await context.site_in(checkout)).run(command)
        reports[kind] = "" if outcome.ok else failure(context.machine, f"`{command}`", outcome).report
    return reports


def with_rewrites(result: Result, plan: Plan, rewritten: tuple[str, ...], report: str) -> Result:
    result = replace(result, rewritten=rewritten, rewrites_report=report)
    if result.failed:
        return replace(result, report=f"{result.report}\n\n{report}")
    return replace(result, failed=f"`{plan.check}`", report=report, only_rewrites=True)


def failure(machine: Machine, name: str, outcome: Outcome) -> Result:
    ending = outcome.describe(machine.settings.check_seconds, LONGEST_REPORT)
    refusals = host_asks.in_report(outcome.refused, "It")
    return Result(name, f"{name} {ending}{refusals}", outcome.code, refusals=refusals)


async def set_up_failure(machine: Machine, source: Source, outcome: Outcome) -> Result:
    result = failure(machine, f"`{source.setup}`", outcome)
    return replace(result, set_up_failed=True, wanted_hosts=await _undecided(source, outcome))


async def _undecided(source: Source, set_up: Outcome) -> dict[str, Obstacle]:
    decided = await rules.allow_list(source.workspace, source.id)
    return {host: obstacle for host, obstacle in set_up.refused.items() if not decided.settles(host)}
