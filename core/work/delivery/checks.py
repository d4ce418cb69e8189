"""Runs a source's checks on a clean checkout of one commit."""

import asyncio
from collections import defaultdict
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from pathlib import Path

from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command, Outcome
from core.base.system.text_length import clip, one_line
from core.team.permissions import host_asks, rules
from core.team.workspace.sources import Source
from core.work.checkouts import checkout_hosts, checkouts, commit_hooks
from core.work.checkouts.checkouts import Checkout
from core.work.delivery import changes, rewritten_files
from core.work.issues.issues import Issue
from core.work.repositories import folders

LONGEST_REPORT = 12_000
SECOND_TRY = "⚠️ The checks passed only on the second try."

_turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class Plan:
    """What is run after set-up."""

    check: str = ""
    hooks: tuple[Path, ...] = ()
    on_base: bool = False


@dataclass(frozen=True)
class Result:
    failed: str = ""
    """Which command failed twice; empty if all passed."""
    report: str = ""
    code: int = 0
    needed_second_try: bool = False
    is_shared: bool = False
    """Whether the untouched base fails at the same command, with the same code. The report is then of the base."""
    rewritten: tuple[str, ...] = ()
    """The tracked files that its commands changed. What passed on those is not what would land."""
    only_rewrites: bool = False
    """Whether that is all that is wrong."""
    regenerated: tuple[str, ...] = ()
    """The tracked files that its set-up changed, and that are not of the change."""
    set_up_failed: bool = False
    wanted_hosts: Mapping[str, Obstacle] = field(default_factory=dict)
    """Those that its set-up was refused, and that nobody has denied."""

    @property
    def needs_hosts(self) -> bool:
        """Many installs pass without a host that they try, so it is asked about only when nothing else is to blame."""
        return bool(self.wanted_hosts) and (self.set_up_failed or self.is_shared)

    @property
    def needs_a_person(self) -> bool:
        return self.is_shared or self.needs_hosts


async def plan_for(machine: Machine, source: Source, commit: str, *, with_hooks: bool = False) -> Plan:
    """Each changed file calls for the checks of the paths that it is under, or else for the source's own."""
    check = source.check
    if by_path := source.environment.path_checks:
        wanted: set[str] = set()
        for file in await changes.files(machine.settings.home, source, commit):
            wanted |= {each for pattern, each in by_path.items() if _is_under(file.path, pattern)} or {source.check}
        commands = [each for each in dict.fromkeys([source.check, *by_path.values()]) if each and each in wanted]
        check = commands[0] if len(commands) == 1 else " && ".join(map(_apart, commands))
    # With no sandbox, hooks come under an owner's yes to the source's commands, and there may be none to ask about.
    may_hook = with_hooks and (machine.runs_sources_unasked or bool(source.commands))
    return Plan(check, tuple(await commit_hooks.find(source)) if may_hook else ())


async def run(machine: Machine, issue: Issue, sources: list[Source], commit: str, plan: Plan) -> Result:
    """The first of `sources` is the issue's own. What fails is tried once more, from the commit and a new set-up."""
    home, source = machine.settings.home, sources[0]
    first, second = (folders.checkout(home, issue, source, f"{name}-{commit[:12]}") for name in ("check", "recheck"))
    async with _turns[folders.mirror(home, source)] if source.environment.one_at_a_time else nullcontext():
        result = await _try(machine, sources, commit, plan, first)
        if not result.failed or result.only_rewrites:
            return result
        return replace(await _try(machine, sources, commit, plan, second), needed_second_try=True)


async def _try(machine: Machine, sources: list[Source], commit: str, plan: Plan, folder: Path) -> Result:
    home, source = machine.settings.home, sources[0]
    async with checkouts.ready(machine, source, sources, commit, folder, plan.hooks) as (checkout, set_up):
        if not set_up.ok:
            return await set_up_failure(machine, source, set_up)
        # What the set-up rewrites, it may rewrite for everybody. A file of the change is mended by it in any case.
        excused = set(await rewritten_files.in_checkout(checkout, commit) if source.setup else ())
        if excused and not plan.on_base:
            excused -= {file.path for file in await changes.files(home, source, commit)}
        result = replace(await _run_commands(checkout, plan), regenerated=tuple(sorted(excused)))
        rewritten = tuple(path for path in await rewritten_files.in_checkout(checkout, commit) if path not in excused)
        if rewritten:
            result = _with_rewrites(result, plan, rewritten, await rewritten_files.report(checkout, commit, rewritten))
        if not result.failed:
            return result
        report = result.report + host_asks.in_report(set_up.refused, "Its set-up")
        return replace(result, report=report, wanted_hosts=await _undecided(source, set_up))


async def _run_commands(checkout: Checkout, plan: Plan) -> Result:
    machine, source = checkout.machine, checkout.source
    hosts = await rules.for_source(source)
    commands: dict[str, Command] = {}
    for hook in plan.hooks:  # they often fetch their own tools
        with_downloads = await checkout_hosts.with_downloads(machine.settings.home, source, hosts)
        script = commit_hooks.script(source, hook, on_base=plan.on_base)
        commands[f"The {hook.name} hook"] = checkout.command(script, with_downloads)
    if plan.check:
        commands[f"`{plan.check}`"] = checkout.command(plan.check, hosts if hosts.allowed else None)
    for name, command in commands.items():
        if not (outcome := await machine.runner.run(command)).ok:
            return failure(machine, name, outcome)
    return Result()


def _with_rewrites(result: Result, plan: Plan, rewritten: tuple[str, ...], report: str) -> Result:
    if result.failed:
        return replace(result, report=f"{result.report}\n\n{report}", rewritten=rewritten)
    return replace(result, failed=f"`{plan.check}`", report=report, rewritten=rewritten, only_rewrites=True)


def failure(machine: Machine, name: str, outcome: Outcome) -> Result:
    ending = describe(outcome, machine.settings.check_seconds, LONGEST_REPORT)
    return Result(name, f"{name} {ending}{host_asks.in_report(outcome.refused, 'It')}", outcome.code)


async def set_up_failure(machine: Machine, source: Source, outcome: Outcome) -> Result:
    result = failure(machine, f"`{source.setup}`", outcome)
    return replace(result, set_up_failed=True, wanted_hosts=await _undecided(source, outcome))


async def _undecided(source: Source, set_up: Outcome) -> dict[str, Obstacle]:
    decided = await rules.allow_list(source.workspace, source.id)
    return {host: obstacle for host, obstacle in set_up.refused.items() if not decided.settles(host)}


def _is_under(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").strip("/")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _apart(command: str) -> str:
    """So that one's `cd` or comment does not reach the next."""
    return f"({command}\n)" if "#" in command or "\n" in command else f"( {command} )"


def describe(outcome: Outcome, seconds: float, limit: int) -> str:
    ending = f"was ended after its limit of {seconds:g} s" if outcome.timed_out else f"exited with code {outcome.code}"
    output = clip(outcome.output.strip(), limit)
    return f"{ending}:\n{output}" if output else f"{ending}, and printed nothing."


def warnings(passed: Result) -> list[str]:
    """For the card."""
    lines = [SECOND_TRY] if passed.needed_second_try else []
    if passed.rewritten:
        lines.append(f"⚠️ The checks rewrite {one_line(', '.join(passed.rewritten), 200)}, also without this change.")
    return lines


def checks_line(issue: Issue) -> str:
    return (
        f"Checks passed: {one_line(issue.checked_with, 200)}"
        if issue.checked_with
        else "This repository has no checks."
    )
