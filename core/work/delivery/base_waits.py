"""Issues that wait for a person because the target branch fails by itself, or its set-up needs a host.

There is one ask for the source, however many issues meet the failure.
"""

from pathlib import Path

from core.base.jobs.queue import enqueue
from core.base.system.text_length import clip, one_line
from core.team.messages import asks
from core.team.messages.cards import Card, Option
from core.team.permissions import host_asks, rules
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.issues import issue_moves, issues, record
from core.work.issues.issues import Issue
from core.work.proof.checks import Result
from core.work.repositories import mirrors

LONGEST_ON_CARD = 1200
OPTIONS = (Option("retry", "Try again", "Tried again"), Option("mend", "Have it mended", "Given to the builders"))


async def is_waiting(home: Path, issue: Issue, source: Source) -> bool:
    """Whether the target branch is still at the commit whose failure the issue waits for."""
    return bool(issue.broken_base) and issue.broken_base == await mirrors.sync(home, source)


async def settle(issue: Issue, source: Source, tip: str, result: Result) -> bool:
    """Whether the issue goes on. If not, it stays at its step until the ask is answered or the settings change."""
    if result.needs_a_person:
        await _wait(issue, source, tip, result)
    else:
        await release_as_mended(source, [issue])
    return not result.needs_a_person


async def waiting_on(source: Source) -> list[Issue]:
    return await issues.where(source.workspace, f"source = $3 AND broken_base <> '' AND {issues.IS_OPEN}", source.id)


async def release_as_mended(source: Source, released: list[Issue]) -> None:
    await release(source, released, f"{source.destination} has been mended.")


async def release(source: Source, released: list[Issue], why: str) -> None:
    """They wait no longer. The ask goes with the last that did."""
    async with changing(source.workspace):
        for issue in released:
            await issue.change(broken_base="")
        if not await waiting_on(source):
            waiting = await asks.open_in(source.workspace)
            await asks.withdraw([ask for ask in waiting if (ask.kind, ask.subject) == ("base", str(source.id))], why)
            await asks.withdraw(await host_asks.open_for_set_up(source), "no set-up waits for it any more.")


async def _wait(issue: Issue, source: Source, tip: str, result: Result) -> None:
    async with changing(issue.workspace):
        stored = await Source.get(source.id)
        has_new_settings = (stored.commands, stored.environment) != (source.commands, source.environment)
        if has_new_settings or (await Issue.get(issue.id)).is_closed:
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
