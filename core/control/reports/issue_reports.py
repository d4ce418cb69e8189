"""How issues stand."""

from core.control.actions.lifecycle import dispatch
from core.team.agents import agents, chart, credits
from core.team.agents.agents import Agent
from core.work.delivery import merges, pulls
from core.work.issues import issues
from core.work.issues.issues import FOREMOST_FIRST, IS_OPEN, Issue

FOREMOST = f"SELECT * FROM issue WHERE workspace = $1 AND {IS_OPEN} ORDER BY {FOREMOST_FIRST} LIMIT $2"


async def foremost(workspace_id: int, limit: int) -> tuple[list[Issue], int]:
    """The open issues that matter most, by number, and how many more there are. Those in somebody's hands go first."""
    found = await Issue.query(FOREMOST, workspace_id, limit)
    left_out = await issues.count_open(workspace_id) - limit if len(found) == limit else 0
    return sorted(found, key=lambda issue: issue.number), left_out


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
    return f"{credits.shown(agent.seat)} of your credits are free for its seat"


async def lines(listed: list[Issue]) -> list[str]:
    """For a manager."""
    names = {agent.id: agent.name for agent in await agents.active(listed[0].workspace)} if listed else {}
    return [
        f"{each.label} ({issues.progress(each)})"
        + (f", {each.priority}" if each.priority != "medium" else "")
        + (f", with {names[each.assignee]}" if each.assignee in names and not each.is_closed else "")
        for each in listed
    ]


async def outline(issues: list[Issue]) -> list[str]:
    """For a phone: each epic with its issues beneath it."""
    shown = {issue.id for issue in issues}

    async def branch(parent: int | None, depth: int) -> list[str]:
        found = []
        for issue in issues:
            if (issue.parent if issue.parent in shown else None) == parent:
                mark = ("🚩 " if issue.flag else "") + (
                    {"high": "❗ ", "critical": "‼️ "}.get(issue.priority, "") if not issue.is_closed else ""
                )
                found += [f"{'  ' * (depth - 1) + '↳ ' if depth else ''}{mark}{issue.label}: {await progress(issue)}"]
                found += await branch(issue.id, depth + 1)
        return found

    return await branch(None, 0)
