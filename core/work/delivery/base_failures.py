"""Whose failure it is.

One that the untouched base shares is one ask, for which every issue that meets it waits. So is a host that a set-up
needs.
"""

from dataclasses import replace

from core.base.jobs.queue import enqueue
from core.base.sandbox.machine import Machine
from core.base.system.text_length import clip, one_line
from core.team.messages import asks
from core.team.messages.cards import Card, Option
from core.team.permissions import host_asks, rules
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import changes, checks
from core.work.delivery.checks import Plan, Result
from core.work.issues import issue_moves, issues, record
from core.work.issues.issues import Issue

LONGEST_ON_CARD = 1200
OPTIONS = (Option("retry", "Try again", "Tried again"), Option("mend", "Have it mended", "Given to the builders"))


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


async def settle(issue: Issue, source: Source, tip: str, result: Result) -> bool:
    """Whether the issue goes on. If not, it stays at its step until the ask is answered or the settings change."""
    if result.needs_a_person:
        await _wait(issue, source, tip, result)
    else:
        await release(source, [issue], f"{source.destination} has been mended.")
    return not result.needs_a_person


async def _wait(issue: Issue, source: Source, tip: str, result: Result) -> None:
    async with changing(issue.workspace):
        now, set_up_as = await Issue.get(issue.id), await Source.get(source.id)
        if now.is_closed or (set_up_as.commands, set_up_as.environment) != (source.commands, source.environment):
            return
        if result.needs_hosts:
            await _wait_for_hosts(issue, source, tip, result)
            return
        await issue.change(broken_base=tip)
        await record.add(issue, f"Waiting for a person, since this fails without the change too: {result.report}")
        text = (
            f"{one_line(result.failed, 200)} fails on a clean checkout of {source.destination} ({tip[:7]}) with no "
            f"change at all, so no builder is blamed. #{issue.number} waits, as does any other issue that meets this.\n"
            "Mend it there, or give clones what they lack (files, variables, ports) in the source's settings. "
            "Or have the builders mend it as part of their work."
        )
        card = Card(f"{source.name} fails by itself", OPTIONS, text, code=clip(result.report, LONGEST_ON_CARD))
        await asks.raise_ask(issue.workspace, issue.thread, "base", card, subject=str(source.id))


async def _wait_for_hosts(issue: Issue, source: Source, tip: str, result: Result) -> None:
    decided = await rules.allow_list(source.workspace, source.id)
    if any(map(decided.settles, result.wanted_hosts)):  # while the set-up ran
        await enqueue(issue_moves.STEP_JOB, issue.id)
        return
    await issue.change(broken_base=tip)
    await record.add(issue, f"Waiting for a person, since its set-up needs a host: {result.report}")
    whose = (
        f"with the change of #{issue.number}, which has not been merged," if issue.commit else f"for #{issue.number}"
    )
    await host_asks.ask_for_set_up(source, issue.thread, result.wanted_hosts, whose)


async def waiting_on(source: Source) -> list[Issue]:
    return await issues.where(source.workspace, f"source = $3 AND broken_base <> '' AND {issues.IS_OPEN}", source.id)


async def release(source: Source, issues: list[Issue], why: str) -> None:
    """They wait no longer. The ask goes with the last that did."""
    async with changing(source.workspace):
        for issue in issues:
            await issue.change(broken_base="")
        if not await waiting_on(source):
            waiting = await asks.open_in(source.workspace)
            await asks.withdraw([ask for ask in waiting if (ask.kind, ask.subject) == ("base", str(source.id))], why)
            await asks.withdraw(await host_asks.open_for_set_up(source), "no set-up waits for it any more.")
