"""Reopening a cancelled issue, which then goes on from the work that was kept of it."""

from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.authority import Boss, as_boss
from core.control.actions.issues import issue_assign, issue_progress, issue_status
from core.team.agents.agents import Agent
from core.team.workspace.people import Person
from core.work.issues import issues, links
from core.work.issues.issues import Issue


async def reopen(person: Person, workspace_id: int, number: int, settings: Settings | None = None) -> ActResult[Issue]:
    """It goes back to whoever had it. An epic brings back the issues that were cancelled with it."""
    async with as_boss(person, workspace_id, "approver", settings) as boss:
        issue = await issues.numbered(workspace_id, number)
        if issue.status != "cancelled":
            raise Refusal(f"#{number} is not cancelled ({issues.progress(issue)}), so there is nothing to reopen.")
        parts = await links.all_beneath(issue)
        with_it = [part for part in parts if _was_cancelled_with(part, issue)]
        if parts and not with_it and not issue.assignee:
            raise Refusal(f"#{number} is an epic, and follows its issues: reopen one of those.")
        for each in [issue, *with_it]:
            await issues.revise(each)
            await issue_status.put_back(boss, await Issue.get(each.id), "todo")
        for each in [issue, *with_it]:
            if each.assignee:
                await _give_back(boss, await Issue.get(each.id), await Agent.get(each.assignee))
        issue = await Issue.get(issue.id)
        return ActResult(issue, f"Reopened {issue.label}: {await issue_progress.standing(issue)}.")


def _was_cancelled_with(part: Issue, epic: Issue) -> bool:
    return part.status == "cancelled" and part.reason == epic.reason and part.closed >= epic.closed


async def _give_back(boss: Boss, issue: Issue, former: Agent) -> None:
    """In the place of one that has retired, another of its role is spawned."""
    role = boss.chart.role(former)
    if role.is_removed:
        role = next(each for each in boss.chart.roles.values() if each.kind == role.kind and each.id != boss.top.role)
    if not former.retired:
        await issue_assign.assign(boss, issue, former.name)
    elif former.permanent and role.kind == "manager":
        await issue_assign.assign(boss, issue, boss.top.name)
    else:
        await issue_assign.spawn(boss, role.name, former.task, issue, issue.thread)
