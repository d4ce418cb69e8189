"""Issues that wait for a person because the target branch fails by itself, or its set-up needs a host.

There is one ask for the source, however many issues meet the failure.
"""

from pathlib import Path

from core.base.jobs.queue import enqueue
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.permissions import host_asks, rules
from core.team.workspace import events
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing
from core.work.delivery import base_cards, command_menders
from core.work.issues import issue_moves, issues, record
from core.work.issues.issues import Issue
from core.work.proof.checks import NOT_RUN, Result
from core.work.repositories import mirrors


async def is_waiting(home: Path, issue: Issue, source: Source) -> bool:
    """Whether the target branch is still at the commit whose failure the issue waits for."""
    return bool(issue.broken_base) and issue.broken_base == await mirrors.sync(home, source)


async def settle(issue: Issue, source: Source, tip: str, result: Result) -> bool:
    """Whether the issue goes on. If not, it stays at its step until the ask is answered or the settings change."""
    if result.needs_a_person:
        await _wait(issue, source, tip, result)
    else:
        await release_as_mended(source, [issue])
        if result.run.outcome.ok and result.run is not NOT_RUN:
            async with changing(source.workspace):
                await withdraw_as_passing(source)
    return not result.needs_a_person


async def is_being_mended(source: Source) -> bool:
    """Whether an agent is at its commands, or has proposed some. The card stays away for so long."""
    return bool(await command_menders.at_work_on(source) or await proposals_for(source))


async def withdraw_as_passing(source: Source) -> None:
    """An issue that waits has met a failure of its own, and keeps the card."""
    if not await waiting_on(source):
        await asks.withdraw(await base_cards.open_for(source), "the checks pass now.")


async def proposals_for(source: Source) -> list[Ask]:
    waiting = await asks.open_in(source.workspace)
    return [ask for ask in waiting if ask.kind == "new_commands" and ask.subject.startswith(f"{source.id}\n")]


async def proposals_turned_down(source: Source) -> list[str]:
    """The commands of the latest few, as their cards showed them."""
    sql = """SELECT * FROM ask WHERE workspace = $1 AND kind = 'new_commands' AND choice = 'no'
        AND starts_with(subject, $2) ORDER BY id DESC LIMIT 3"""
    return [ask.card.code for ask in await Ask.query(sql, source.workspace, f"{source.id}\n")]


async def withdraw_cards(source: Source, why: str) -> None:
    await asks.withdraw([*await base_cards.open_for(source), *await proposals_for(source)], why)


async def waiting_on(source: Source) -> list[Issue]:
    return await issues.where(source.workspace, f"source = $3 AND broken_base <> '' AND {issues.IS_OPEN}", source.id)


async def release_as_mended(source: Source, released: list[Issue]) -> None:
    await release(source, released, f"{source.destination} has been mended.")


async def release(source: Source, released: list[Issue], why: str) -> None:
    """They wait no longer. The ask goes with the last that did, and stays if it was raised with none waiting."""
    async with changing(source.workspace):
        had_waited = bool({issue.id for issue in released} & {issue.id for issue in await waiting_on(source)})
        for issue in released:
            await issue.change(broken_base="")
        if not await waiting_on(source):
            await asks.withdraw(await base_cards.open_for(source) if had_waited else [], why)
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
        if await is_being_mended(source):
            news = f"#{issue.number} waits until the commands of {source.name} have been mended."
            await events.emit(issue.thread, "progress", news, issue=issue.id)
            return
        who_waits = f"#{issue.number} waits, as does any other issue that meets this."
        await base_cards.show(source, issue.thread, tip, result, who_waits)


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
