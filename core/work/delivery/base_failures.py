"""Runs the checks, and finds out whose failure it is: the change's, or one that the untouched base has too."""

from dataclasses import replace

from core.base.sandbox.machine import Machine
from core.base.system.text_length import clip
from core.team.workspace.sources import Source
from core.work.delivery import changes, checks
from core.work.delivery.checks import Plan, Result
from core.work.issues.issues import Issue


async def judge(machine: Machine, issue: Issue, sources: list[Source], commit: str, base: str, plan: Plan) -> Result:
    if plan == Plan():
        return Result()
    result = await checks.run(machine, issue, sources, commit, plan)
    if result.only_rewrites:
        result = await _without_usual_rewrites(machine, issue, sources, commit, base, plan, result)
    else:
        result = await compare(machine, issue, sources, base, plan, result)
    if result.regenerated and not result.failed:
        return await _unless_left_stale(machine, issue, sources, base, result)
    return result


async def compare(
    machine: Machine, issue: Issue, sources: list[Source], base: str, plan: Plan, result: Result
) -> Result:
    if not result.failed or issue.mends_base or result.needs_hosts:
        return result
    untouched = await checks.run(machine, issue, sources, base, replace(plan, on_base=True))
    is_same = (untouched.failed, untouched.code) == (result.failed, result.code)
    return replace(untouched, is_shared=True) if is_same else result


async def _without_usual_rewrites(
    machine: Machine, issue: Issue, sources: list[Source], commit: str, base: str, plan: Plan, result: Result
) -> Result:
    """A file that the checks rewrite on the base too, and that the change leaves alone, is nothing against it."""
    touched = {file.path for file in await changes.files(machine.settings.home, sources[0], commit)}
    if not touched.isdisjoint(result.rewritten):
        return result
    untouched = await checks.run(machine, issue, sources, base, replace(plan, on_base=True))
    if not set(result.rewritten) <= set(untouched.rewritten):
        return result
    return replace(result, failed="", report="", only_rewrites=False)


async def _unless_left_stale(
    machine: Machine, issue: Issue, sources: list[Source], base: str, passed: Result
) -> Result:
    """The set-up may have mended a file that the change has made stale, such as a lock file."""
    untouched = await checks.run(machine, issue, sources, base, Plan(on_base=True))
    stale = [path for path in passed.regenerated if path not in untouched.regenerated]
    if untouched.failed or not stale:
        return passed
    name = f"`{sources[0].setup}`"
    report = (
        f"With your change, the set-up rewrites tracked files ({clip(', '.join(stale), 1000)}), so what was tested is "
        f"not what would be merged. Bring them up to date, as {name} does."
    )
    return Result(name, report)
