"""Spawning an agent for one task, and a scout's final report."""

from core.base.system.settings import Settings
from core.control.actions.act_result import ActResult
from core.control.actions.authority import as_boss
from core.control.actions.issues import issue_assign, issue_progress
from core.control.actions.lifecycle import dispatch, handover, issue_closure
from core.team.agents.agents import Agent
from core.team.messages import mail
from core.team.permissions.rights import Actor
from core.team.turns.leases import Lease
from core.team.workspace.threads import Thread
from core.work.delivery import pull_reviews
from core.work.issues import issue_moves, issues, record
from core.work.issues.issues import Issue


async def spawn(
    actor: Actor, thread: Thread, role_name: str, task: str, issue_number: int | None, settings: Settings | None
) -> ActResult[Agent]:
    """It comes back `pending` if it cannot start yet."""
    async with as_boss(actor, thread.workspace, "member", settings) as boss:
        issue = None if issue_number is None else await issues.numbered(thread.workspace, issue_number)
        agent = await issue_assign.spawn(boss, role_name, task, issue, thread.id)
        if not agent.pending:
            return ActResult(agent, f"Started {agent.name}.")
        wait = await issue_progress.wait_of_spawn(agent)
        return ActResult(agent, f"{agent.name} is lined up, and starts by itself once {wait}.")


async def report(lease: Lease, text: str) -> None:
    """A scout's last word. It goes to its superior, and ends an issue that was only research."""
    scout = await Agent.get(lease.agent.id)
    issue = await Issue.get(scout.issue) if scout.issue else None
    heading = f"Report on {issue.label}" if issue else "Report"
    body = f"{heading}:\n\n{text[: mail.LONGEST_BODY // 2]}" if text else "I ended without finding anything to report."
    reader = await Agent.get(issue.manager if issue and scout.permanent else scout.superior)
    await mail.send(reader, "report", body, sender=scout, thread=issue.thread if issue else scout.thread)
    if issue and text:
        await record.add(issue, text, scout.name)
    if any(each.wakes and each.issue == scout.issue for each in await mail.waiting(scout.id)):
        return
    if issue and issue.is_at("researching"):
        await _end_research(issue, scout, text)
    why = f"{scout.name} has finished."
    if issue:
        await handover.release(scout, issue, why, in_own_turn=True)
    else:
        await handover.retire(scout, why, in_own_turn=True)
    if issue and issue.is_closed:
        await issue_closure.follow(issue)
    else:
        await dispatch.dispatch(scout.workspace)


async def _end_research(issue: Issue, scout: Agent, report: str) -> None:
    others = [each for each in await issues.staff_of(issue) if each.id not in (scout.id, issue.reviewer)]
    if seated := [each for each in others if not each.pending]:
        await issue.change(assignee=seated[0].id)
    elif others:
        await issue_moves.shelve(issue, assignee=others[0].id)
    elif report and not (issue.is_built_on or issue.plan == "wanted"):
        await issue_moves.close(issue, "done")
        await pull_reviews.note_report(issue, report)
    else:
        await issue_moves.shelve(issue, assignee=None)
