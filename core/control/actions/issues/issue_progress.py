"""Where an issue stands, who has it and what it waits for, in a few words."""

from core.control.actions.lifecycle import dispatch
from core.team.agents import chart, credits
from core.team.agents.agents import Agent
from core.work.delivery import merges, pulls
from core.work.issues import issues
from core.work.issues.issues import Issue


async def progress(issue: Issue) -> str:
    if issue.waits_for_follow_up:
        return issues.progress(issue)
    if issue.is_at("published") and (pull := await pulls.of(issue)):
        return pull.url + (f" waits for {pull.waiting_for}" if pull.waiting_for else "")
    merge = await merges.pending_for(issue) if issue.is_at("merging") else None
    return f"waits to merge: {merge.waiting_for}" if merge and merge.waiting_for else issues.progress(issue)


async def standing(issue: Issue) -> str:
    """Its progress, with who has it and what it waits for."""
    if issue.is_closed or not issue.assignee or issue.step == "taken":
        return await progress(issue)
    team = await chart.load(issue.workspace)
    agent = team.agents[issue.assignee]
    wait = await dispatch.wait_of(team, issue, agent) if issue.status == "todo" else ""
    return f"with {agent.name}, who starts once {wait}" if wait else f"with {agent.name} ({await progress(issue)})"


async def wait_of_spawn(agent: Agent) -> str:
    team, issue = await chart.load(agent.workspace), await Issue.get(agent.issue) if agent.issue else None
    if issue and issue.assignee == agent.id:
        return await dispatch.wait_of(team, issue, agent) if issue.status == "todo" else "the change comes back"
    return f"{credits.shown(agent.seat)} credits are free for its seat"
