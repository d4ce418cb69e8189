"""How a workspace stands."""

from dataclasses import dataclass

from core.base.store.presence import is_present
from core.team import asks, leases, mail, org, people
from core.team.people import Person
from core.team.workspaces import Workspace
from core.work.delivery import merges
from core.work.issues import docket
from core.work.issues.docket import Issue

MOST_LINES = 12


@dataclass(frozen=True)
class AgentState:
    name: str
    role: str
    superior: str | None
    state: str
    failure: str


async def team(person: Person, workspace: Workspace, *, with_retired: bool = False) -> list[AgentState]:
    await people.require(person, workspace, "viewer")
    agents = await (org.every(workspace.id) if with_retired else org.active(workspace.id))
    roles = {role.id: role.name for role in await org.roster(workspace.id)}
    names = {agent.id: agent.name for agent in agents}
    turns = await leases.every_running()
    states = {
        "retired": {agent.id for agent in agents if agent.retired},
        "waiting": {ask.agent for ask in await asks.open_in(workspace.id) if ask.kind in ("permission", "limit")},
        "working": {turn.agent for turn in turns if await is_present(turn.holder)},
        "failing": {agent.id for agent in agents if agent.failure},
        "queued": {*await mail.recipients_to_wake(), *(turn.agent for turn in turns)},
    }
    return [
        AgentState(
            agent.name,
            roles[agent.role],
            names.get(agent.superior),
            next((state for state, ids in states.items() if agent.id in ids), "dormant"),
            agent.failure,
        )
        for agent in agents
    ]


async def status(person: Person, workspace_id: int) -> str:
    workspace = await Workspace.get(workspace_id)
    busy = [agent for agent in await team(person, workspace) if agent.state != "dormant"]
    waiting, issues = await asks.open_in(workspace_id), await docket.open_in(workspace_id)
    mood = (
        "is paused" if workspace.paused else "needs you" if waiting else "is at work" if busy or issues else "is idle"
    )
    sections = [
        f"{workspace.name} {mood}.",
        section("Waiting for you", [ask.card.title for ask in waiting]),
        section("Trouble", list({agent.failure: None for agent in busy if agent.failure})),
        section("Issues", [f"{issue.label}: {await progress(issue)}" for issue in issues]),
        section("Agents", [f"{agent.name}: {agent.state}" for agent in busy]),
    ]
    return "\n\n".join(filter(None, sections))


async def progress(issue: Issue) -> str:
    merge = await merges.pending_for(issue) if issue.is_at("merging") else None
    return f"waits to merge: {merge.waiting_for}" if merge and merge.waiting_for else docket.progress(issue)


def section(heading: str, lines: list[str]) -> str:
    more = [f"and {len(lines) - MOST_LINES} more"] if len(lines) > MOST_LINES else []
    return "\n".join([heading, *(f"• {line}" for line in lines[:MOST_LINES] + more)]) if lines else ""
