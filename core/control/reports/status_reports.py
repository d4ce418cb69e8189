"""How a workspace stands."""

from core.base.system.text_lists import MOST_LINES, section
from core.control.actions.issues import issue_progress
from core.control.reports import agent_states, attention, issue_reports
from core.control.reports.agent_states import AgentState
from core.team.agents import agents
from core.team.messages import people_inbox
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


async def team(person: Person, workspace: Workspace, *, with_retired: bool = False) -> list[AgentState]:
    await people.require(person, workspace, "viewer")
    return await agent_states.of(
        workspace, await (agents.every(workspace.id) if with_retired else agents.active(workspace.id))
    )


async def status(person: Person, workspace_id: int) -> str:
    workspace = await Workspace.get(workspace_id)
    busy = [agent for agent in await team(person, workspace) if agent.state != "dormant"]
    waiting = [need.text for need in await attention.needs(workspace_id) if need.kind not in ("failed", "merge_waits")]
    listed, left_out = await issue_reports.foremost(workspace_id, MOST_LINES)
    is_at_work = any(agent.state != "paused" for agent in busy) or any(each.assignee or each.step for each in listed)
    mood = "is paused" if workspace.paused else "needs you" if waiting else "is at work" if is_at_work else "is idle"
    unread = await people_inbox.count_unread(workspace_id, person)
    sections = [
        f"{workspace.name} {mood}.",
        section("Waiting for you", waiting),
        f"Your inbox has {unread} unread." if unread else "",
        section("Trouble", list({agent.failure: None for agent in busy if agent.failure})),
        section("Issues", [f"{issue.label}: {await issue_progress.progress(issue)}" for issue in listed], left_out),
        section("Agents", [agent.line for agent in busy]),
    ]
    return "\n\n".join(filter(None, sections))
