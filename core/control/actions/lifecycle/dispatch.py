"""Starts whatever is ready: spawns whose seats now fit, and assigned issues that nothing holds any more.

Every act that may make something ready ends here, and so does the sweep. It reads the tables, and is safe to repeat.
"""

from core.base.jobs.queue import enqueue
from core.team.agents import agents, chart, credits
from core.team.agents.agents import Agent
from core.team.agents.chart import Chart
from core.team.messages import mail
from core.team.turns import leases
from core.team.workspace.sources import Source
from core.work.delivery import card_blockers, merges
from core.work.issues import epics, issue_moves, issues, links, record
from core.work.issues.issues import Issue

ROLE_IN_IT = {
    "builder": "It is assigned to you.",
    "scout": "It is assigned to you: research it, and report.",
    "manager": "It is assigned to you: give it a builder, or file issues with it as `parent` and staff those.",
}
TO_PLAN = "The person wants a plan first: file and staff its issues, if it needs any, then call propose_plan."
CLONE_IS_USED = "Your working folder holds the work done on it so far: see git_status and git_diff before you go on."


async def dispatch(workspace_id: int, *, just_assigned: int | None = None) -> None:
    await card_blockers.keep_current(workspace_id)
    waiting = [issue for issue in await issues.in_hand(workspace_id) if issue.status == "todo"]
    if not waiting and not await agents.pending(workspace_id):
        return
    team = await chart.load(workspace_id)
    await _seat_spawns(team)
    for issue in sorted(waiting, key=lambda issue: issue.urgency):
        agent = team.agents[issue.assignee]
        if not await wait_of(team, issue, agent, just_assigned=issue.id == just_assigned):
            await _start(team, issue, agent)


async def start_anew(issue: Issue) -> None:
    """Whoever was at work on it has gone, so it goes to its assignee, or else to its manager."""
    await issue_moves.shelve(issue, bounces=0, assignee=issue.assignee or issue.manager)
    await dispatch(issue.workspace, just_assigned=issue.id)


async def nudge_source(source: Source) -> None:
    """Have every step that may be waiting on this source look again."""
    for issue in await issues.where(source.workspace, "step <> '' AND source = $3", source.id):
        await enqueue(issue_moves.STEP_JOB, issue.id)
    await enqueue(merges.MERGE_JOB, source.id)


async def wait_of(team: Chart, issue: Issue, agent: Agent, *, just_assigned: bool = False) -> str:
    """What must happen before the assignee starts; empty if nothing."""
    kind = team.role(agent).kind
    if hold := await links.hold_on(issue, kind):
        return hold
    if agent.pending:
        return f"{team.agents[agent.superior].name} has {credits.shown(agent.seat)} credits free for its seat"
    if agent.permanent and kind != "manager" and await _is_taken_up(agent, minding_a_stop=not just_assigned):
        return f"{agent.name} is through with what it is doing"
    return ""


async def short_of_credit(team: Chart) -> list[Agent]:
    """The spawns that wait for nothing but a seat, in their turn."""
    return [agent for agent in team.agents.values() if agent.pending and await _is_wanted(team, agent)]


async def _seat_spawns(team: Chart) -> None:
    full: set[int] = set()
    for agent in await short_of_credit(team):
        spare = team.free(team.agents[agent.superior]) - agent.seat
        if spare < 0 or agent.superior in full:
            full.add(agent.superior)
            continue
        await agent.change(pending=False, credits=credits.usual_grant(team.role(agent).kind, spare))
        issue = await Issue.get(agent.issue) if agent.issue else None
        if not issue or issue.assignee != agent.id:
            await _brief(team, agent, issue)


async def _is_wanted(team: Chart, agent: Agent) -> bool:
    """A seat taken for an issue that cannot start could be the very one that its blocker needs."""
    issue = await Issue.get(agent.issue) if agent.issue else None
    if issue is None or issue.assignee != agent.id:
        return True
    return issue.status == "todo" and not await links.hold_on(issue, team.role(agent).kind)


async def _is_taken_up(agent: Agent, *, minding_a_stop: bool) -> bool:
    """One that a person has stopped does not go on to its next issue by itself."""
    waiting = await mail.waiting(agent.id)
    return bool(await leases.running(agent.id)) or any(
        m.wakes or (minding_a_stop and m.kind == "stop" and m.issue) for m in waiting
    )


async def _start(team: Chart, issue: Issue, agent: Agent) -> None:
    kind = team.role(agent).kind
    if kind == "builder":
        await issue_moves.move(issue, "building" if issue.base and not issue.onto else "preparing", builder=agent.id)
    elif kind == "scout":
        await issue_moves.move(issue, "researching")
    else:
        await issue_moves.shelve(issue, "in_progress")
    await _brief(team, agent, issue)
    for epic in await links.epics_above(issue):
        await epics.recount(epic)


async def _brief(team: Chart, agent: Agent, issue: Issue | None) -> None:
    superior = team.agents.get(agent.superior)
    if issue is None:
        await mail.send(agent, "task", agent.task, sender=superior)
        return
    kind = team.role(agent).kind
    lines = [
        f"Issue {await record.as_text(issue)}",
        f"Your task: {agent.task}" if agent.task else ROLE_IN_IT[kind],
        CLONE_IS_USED if kind == "builder" and (issue.base or issue.onto) else "",
        TO_PLAN if kind == "manager" and issue.plan == "wanted" else "",
    ]
    await record.add(issue, f"{agent.name} started.")
    body = "\n\n".join(filter(None, lines))
    is_its_word = agent.task and len(body) <= mail.LONGEST_BODY  # the limit is on what agents write, not on our record
    await mail.send(agent, "task", body, sender=superior if is_its_word else None, thread=issue.thread, issue=issue.id)
