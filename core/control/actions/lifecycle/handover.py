"""Taking agents off issues and off the team, so that no issue is left with an owner who has gone."""

from decimal import Decimal

from core.base.store.database import fetch
from core.control.actions.lifecycle import base_retries
from core.team.agents import audiences, chart
from core.team.agents.agents import Agent
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace.sources import Source
from core.work.delivery import command_menders
from core.work.issues import issue_moves, issues, plans, record
from core.work.issues.issue_steps import ASSIGNEES_STEPS, NO_STEP
from core.work.issues.issues import IS_OPEN, Issue

RETIRED_MID_TURN = "You were retired here. Do not go on with what came before this unless you are asked to."


async def retire(agent: Agent, why: str, *, in_own_turn: bool = False, midway: bool = False) -> list[Agent]:
    """With all beneath it, who are returned. Their issues go to its superior.

    So does their unread mail, unless it is a spawned worker at the end of its task, of which the superior hears anyway.
    """
    team = await chart.load(agent.workspace)
    if agent.id not in team.agents:
        return []
    leaving, heir = team.subtree(team.agents[agent.id]), team.agents[agent.superior]
    managers = [each.id for each in leaving if team.role(each).kind == "manager"]
    for each in leaving:
        mending = await command_menders.task_of(each)
        if mending and not mending.handled:  # its superior has no tool for it
            await mail.mark_handled([mending.id], None)
        if midway or each.id in managers:
            await mail.redirect(each.id, heir.id, outcomes_too=each.id in managers)
        await _dismiss(each, why, in_own_turn=in_own_turn and each.id == agent.id)
        if mending:
            await base_retries.after_the_attempt(mending)
    agent.retired = True
    ids = [each.id for each in leaving]
    if managers:
        sql = "UPDATE issue SET manager = $3 WHERE workspace = $1 AND manager = ANY($2)"
        await fetch(sql, heir.workspace, managers, heir.id)
    for issue in await issues.where(heir.workspace, f"{IS_OPEN} AND (assignee = ANY($3) OR reviewer = ANY($3))", ids):
        if issue.reviewer in ids:
            await change_reviewer(issue, None)
        if issue.assignee in ids:
            work = where_the_work_is(issue, await Source.get(issue.source) if issue.source else None)
            await record.add(issue, f"{why} {heir.name} has it now.{work}")
            await issues.revise(issue)
            await plans.withdraw_cards(issue)
            await pass_on(issue, heir)
    return leaving


async def release(agent: Agent, issue: Issue, why: str, *, in_own_turn: bool = False) -> None:
    """One that was spawned for the issue retires."""
    if not agent.permanent:
        await retire(agent, why, in_own_turn=in_own_turn)
        return
    await asks.withdraw([ask for ask in await asks.open_for(agent) if ask.issue == issue.id], why)
    turn = None if in_own_turn or agent.issue != issue.id else await leases.running(agent.id)
    await mail.drop_about(agent.id, issue.id, turn.id if turn else None)
    if agent.issue == issue.id:
        await agent.change(issue=None)
    if turn:
        await leases.revoke(agent.id)


async def pass_on(issue: Issue, assignee: Agent | None) -> None:
    """Work that was submitted goes on its way, and a stuck issue stays behind its card. Any other starts anew."""
    await issue.change(assignee=assignee.id if assignee else None)
    if issue.status == "in_progress" and issue.step in (NO_STEP, *ASSIGNEES_STEPS):
        await issue_moves.shelve(issue)
    else:
        await issues.announce(issue)


async def change_reviewer(issue: Issue, reviewer: Agent | None) -> None:
    await issue.change(reviewer=reviewer.id if reviewer else None)
    if issue.is_stuck and issue.step == "reviewing":
        await issue_moves.set_step(issue, "checking")  # and it stays stuck
    elif issue.step == "reviewing":
        await issue_moves.move(issue, "checking")


def where_the_work_is(issue: Issue, source: Source | None = None) -> str:
    if not issue.base:
        return ""
    branch = f"the branch {source.branch_for(issue.number)}" if source else "its own branch"
    return (
        f" The unmerged work stays in the issue's clone, on {branch}: the next "
        "builder goes on from it, and cancelling the issue gives the command that fetches it."
    )


async def _dismiss(agent: Agent, why: str, *, in_own_turn: bool) -> None:
    await agent.change(retired=True, credits=Decimal(0))
    await asks.withdraw(await asks.open_for(agent), why)
    await audiences.revoke_all(agent)
    for asked in await mail.awaited_of(agent.id):
        news = f"{agent.name} has retired without answering mail {asked.id}."
        asker = await Agent.get(asked.from_agent)
        await mail.send(asker, "note", news, thread=asked.thread, issue=asked.from_issue, wakes=False)
    await mail.hush(agent.id)
    await mail.stop_awaiting(agent.id)
    if not in_own_turn and (turn := await leases.running(agent.id)):
        await leases.revoke(agent.id)
        await mail.send(agent, "stop", RETIRED_MID_TURN, thread=turn.thread, wakes=False)  # in case it is rehired
