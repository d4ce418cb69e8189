"""Runs the checks, and finds out whose failure it is: the change's, chance's, or one that the base has too."""

from dataclasses import replace

from core.base.system.text_length import clip
from core.work.checkouts import kept_set_ups
from core.work.proof import base_results, checks
from core.work.proof.check_context import CheckContext
from core.work.proof.checks import Plan, Result


async def judge(context: CheckContext, commit: str, base: str, plan: Plan) -> Result:
    if plan == Plan():
        return Result()
    return await _whose(context, commit, base, plan, await _tried_twice(context, commit, base, plan))


async def screen(context: CheckContext, commit: str, base: str, plan: Plan, accepted: set[str]) -> Result:
    """One try, for several changes together. A failure is looked into only if it is of `accepted` tests alone."""
    result = await checks.attempt(context, commit, base, plan)
    is_accepted = bool(result.failed_cases) and all(case.id in accepted for case in result.failed_cases)
    if result.failed and not (is_accepted or result.only_rewrites):
        return result
    return await _whose(context, commit, base, plan, result)


async def _whose(context: CheckContext, commit: str, base: str, plan: Plan, result: Result) -> Result:
    if result.failed_cases and not context.mends_base:
        result = await _without_old_failures(context, commit, base, plan, result)
    elif not result.only_rewrites:
        result = await compare(context, base, plan, result)
    if result.only_rewrites:
        result = await _without_usual_rewrites(context, commit, base, plan, result)
    if result.regenerated and not result.failed:
        result = await _unless_left_stale(context, base, result)
    if result.failed:
        return result
    await base_results.keep(context, commit, plan, result)  # it may be the next base
    return await _unless_an_extra_broke(context, base, plan, result)


async def compare(context: CheckContext, base: str, plan: Plan, result: Result) -> Result:
    """By the command that failed and its exit code, for a failure that cannot be told test by test."""
    if not result.failed or context.mends_base or result.needs_hosts:
        return result
    untouched = await _tried_twice(context, base, base, replace(plan, on_base=True, extras={}))
    is_same = (untouched.failed, untouched.code) == (result.failed, result.code) and not untouched.failed_cases
    return replace(untouched, is_shared=True) if is_same else result


async def _tried_twice(context: CheckContext, commit: str, base: str, plan: Plan) -> Result:
    """Each try starts from the commit. Tests that fail again by themselves settle it, with no second whole run."""
    first = await checks.attempt(context, commit, base, plan)
    if not first.failed or first.only_rewrites:
        return first
    plan = replace(plan, afresh=first.may_lack_set_up)
    if first.failed_cases:
        again = await checks.attempt(context, commit, base, plan.narrowed_to(first.failed_cases), "recheck")
        mended = {case.id for case in again.run.passed}
        lasting = tuple(case for case in first.failed_cases if case.id not in mended)
        if {case.id for case in lasting} & {case.id for case in again.failed_cases}:
            return replace(first.blaming(lasting), needed_second_try=lasting != first.failed_cases, fails_alone=True)
    second = await checks.attempt(context, commit, base, plan, "recheck")
    if plan.afresh and not second.failed:
        await kept_set_ups.distrust(context.machine.settings.home, context.source, first.kept_set_up)
    still_failing = {case.id for case in second.failed_cases}
    is_alike = bool(first.failed_cases) and all(case.id in still_failing for case in first.failed_cases)
    return replace(second, needed_second_try=not is_alike)


async def _without_old_failures(context: CheckContext, commit: str, base: str, plan: Plan, result: Result) -> Result:
    """The base is tried afresh, since a service that has gone down since its kept results fails both sides."""
    on_base = Plan(plan.check, on_base=True, only=result.failed_cases if result.fails_alone else ())
    old = {case.id for case in (await checks.attempt(context, base, base, on_base)).failed_cases}
    if new := tuple(case for case in result.failed_cases if case.id not in old):
        return result.blaming(new)
    if result.wanted_hosts:
        return replace(result, is_shared=True)
    extras = (await checks.attempt(context, commit, base, Plan(extras=plan.extras))).extras if plan.extras else {}
    old_failures = tuple(case.id for case in result.failed_cases)
    excused = replace(result, failed="", report="", failed_cases=(), old_failures=old_failures, extras=extras)
    if result.rewritten:
        return checks.with_rewrites(excused, plan, result.rewritten, result.rewrites_report)
    return excused


async def _without_usual_rewrites(context: CheckContext, commit: str, base: str, plan: Plan, result: Result) -> Result:
    """A file that the checks rewrite on the base too, and that the change leaves alone, is nothing against it."""
    if not (await context.changed_paths(base, commit)).isdisjoint(result.rewritten):
        return result
    untouched = await checks.attempt(context, base, base, replace(plan, on_base=True, extras={}))
    if not set(result.rewritten) <= set(untouched.rewritten):
        return result
    return replace(result, failed="", report="", only_rewrites=False)


async def _unless_left_stale(context: CheckContext, base: str, passed: Result) -> Result:
    """The set-up may have mended a file that the change has made stale, such as a lock file."""
    untouched = await checks.attempt(context, base, base, Plan(on_base=True))
    stale = [path for path in passed.regenerated if path not in untouched.regenerated]
    if untouched.failed or not stale:
        return passed
    name = f"`{context.source.setup}`"
    report = (
        f"With your change, the set-up rewrites tracked files ({clip(', '.join(stale), 1000)}), so what was tested is "
        f"not what would be merged. Bring them up to date, as {name} does."
    )
    return Result(name, report)


async def _unless_an_extra_broke(context: CheckContext, base: str, plan: Plan, passed: Result) -> Result:
    if not any(passed.extras.values()):
        return passed
    on_base = (await base_results.of(context, base, plan)).passed_extras
    broken = [kind for kind, report in passed.extras.items() if report and kind in on_base]
    if not broken:
        return passed
    return Result(f"`{plan.extras[broken[0]]}`", "\n\n".join(passed.extras[kind] for kind in broken))
