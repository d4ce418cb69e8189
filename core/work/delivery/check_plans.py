"""Which checks an issue's commit gets, and where."""

from dataclasses import replace
from fnmatch import fnmatchcase

from core.base.sandbox.machine import Machine
from core.team.workspace.sources import Source
from core.work.checkouts import commit_hooks
from core.work.delivery import changes
from core.work.issues.issues import Issue
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan
from core.work.repositories import folders


def context_for(machine: Machine, issue: Issue, sources: list[Source]) -> CheckContext:
    """The first of `sources` is the issue's own."""
    return CheckContext(machine, sources, folders.workspace_of(machine.settings.home, issue), issue.mends_base)


async def plan_for(machine: Machine, source: Source, commit: str, *, with_hooks: bool = False) -> Plan:
    files = await changes.files(machine.settings.home, source, commit) if source.environment.path_checks else []
    plan = for_paths(source, [file.path for file in files])
    # With no sandbox, hooks come under an owner's yes to the source's commands, and there may be none to ask about.
    may_hook = with_hooks and (machine.runs_sources_unasked or bool(source.commands))
    return replace(plan, hooks=tuple(await commit_hooks.find(source))) if may_hook else plan


def for_paths(source: Source, paths: list[str]) -> Plan:
    """Each changed file calls for the checks of the paths that it is under, or else for the source's own."""
    check, extras = source.check, source.environment.extra_checks
    if by_path := source.environment.path_checks:
        wanted: set[str] = set()
        for path in paths:
            wanted |= {each for pattern, each in by_path.items() if _is_under(path, pattern)} or {source.check}
        commands = [each for each in dict.fromkeys([source.check, *by_path.values()]) if each and each in wanted]
        check = commands[0] if len(commands) == 1 else " && ".join(map(_apart, commands))
        extras = extras if source.check in wanted else {}
    return Plan(check, extras=extras)


def _is_under(path: str, pattern: str) -> bool:
    pattern = pattern.removeprefix("./").strip("/")
    return fnmatchcase(path, pattern) or fnmatchcase(path, f"{pattern}/*")


def _apart(command: str) -> str:
    """So that one's `cd` or comment does not reach the next."""
    return f"({command}\n)" if "#" in command or "\n" in command else f"( {command} )"
