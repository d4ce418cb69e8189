"""How a workspace stands."""

from dataclasses import dataclass

from core.base.store.presence_connection import is_present
from core.base.system.text_lists import MOST_LINES, section
from core.control.actions.issues import issue_progress
from core.control.reports import attention, issue_reports
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.messages import asks, mail, people_inbox
from core.team.turns import leases
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


@dataclass(frozen=True)
class AgentState:
    name: str
    role: str
    superior: str | None
    state: str
    failure: str


async def team(person: Person, workspace: Workspace, *, with_retired: bool = False) -> list[AgentState]:
    await people.require(person, workspace, "viewer")
    return await states(workspace, await (agents.every(workspace.id) if with_retired else agents.active(workspace.id)))


async def states(workspace: Workspace, members: list[Agent]) -> list[AgentState]:
    roles = {role.id: role.name for role in await agents.roster(workspace.id)}
    names = {agent.id: agent.name for agent in members}
    turns = await leases.every_running()
    alive = {holder for holder in {turn.holder for turn in turns} if await is_present(holder)}
    among = {
        "retired": {agent.id for agent in members if agent.retired},
        "paused": {agent.id for agent in members if agent.paused_by},
        "pending": {agent.id for agent in members if agent.pending},
        "waiting": {ask.agent for ask in await asks.open_in(workspace.id) if ask.kind in ("permission", "limit")},
        "working": {turn.agent for turn in turns if turn.holder in alive},
        "failing": {agent.id for agent in members if agent.failure},
        "queued": {*await mail.recipients_to_wake(), *(turn.agent for turn in turns)},
    }
    return [
        AgentState(
            agent.name,
            roles[agent.role],
            names.get(agent.superior),
            next((state for state, ids in among.items() if agent.id in ids), "dormant"),
            agent.failure,
        )
        for agent in members
    ]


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
        section("Agents", [f"{agent.name}: {agent.state}" for agent in busy]),
    ]
    return "\n\n".join(filter(None, sections))
