"""What each agent is doing, and if nothing, why not and what lets it go on."""

from dataclasses import dataclass

from core.base.store.presence_connection import is_present
from core.control.actions.issues import issue_progress
from core.control.actions.lifecycle import stuck_issues
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.limits import holds
from core.team.messages import asks, mail
from core.team.turns import leases
from core.team.workspace.workspaces import Workspace
from core.work.issues import issues
from core.work.issues.issues import Issue


@dataclass(frozen=True)
class AgentState:
    name: str
    role: str
    superior: str | None
    state: str
    failure: str
    why: str
    has_work: bool
    """Whether there is anything to stop."""

    @property
    def line(self) -> str:
        """For a summary, which tells of cards and failures anyway."""
        return f"{self.name}: {self.state}" + (f". {self.why}" if self.state == "parked" else "")


async def of(workspace: Workspace, members: list[Agent]) -> list[AgentState]:
    roles = {role.id: role.name for role in await agents.every_role(workspace.id)}
    names, turns = {agent.id: agent.name for agent in members}, await leases.every_running()
    alive = {holder for holder in {turn.holder for turn in turns} if await is_present(holder)}
    in_hand = {issue.id: issue for issue in await issues.in_hand(workspace.id)}
    stuck = {agent.id: each for each in in_hand.values() if each.is_stuck for agent in await _halted_on(each)}
    open_asks = await asks.open_in(workspace.id)
    waiting = {ask.agent for ask in open_asks if ask.kind in ("permission", "limit")}
    asking = {ask.agent for ask in open_asks if ask.kind == "question"}
    queued = {*await mail.recipients_to_wake(), *(turn.agent for turn in turns)}
    among = {
        "retired": {agent.id for agent in members if agent.retired},
        "pending": {agent.id for agent in members if agent.pending and not agent.paused_by},
        "working": {turn.agent for turn in turns if turn.holder in alive} - waiting,
        "paused": {agent.id for agent in members if agent.paused_by},
        "waiting": waiting,
        "failing": {agent.id for agent in members if agent.failure},
        "queued": queued,
        "stuck": stuck.keys(),
    }
    found = []
    for agent in members:
        state = next((state for state, ids in among.items() if agent.id in ids), "dormant")
        limit = await _limit_on(agent) if state == "queued" and not workspace.paused else ""
        why = limit or await _why(workspace, agent, state, stuck.get(agent.id) or in_hand.get(agent.issue))
        if state == "dormant" and agent.id in asking:
            why = "It has asked a question, and your answer wakes it."
        has_work = agent.id in queued or agent.id in waiting or state == "failing"
        place = agent.name, roles[agent.role], names.get(agent.superior)
        found.append(AgentState(*place, "parked" if limit else state, agent.failure, why, has_work))
    return found


async def _halted_on(issue: Issue) -> list[Agent]:
    return await stuck_issues.at_work_on(issue, preparing_too=True)


async def _limit_on(agent: Agent) -> str:
    first = next((each for each in await mail.waiting(agent.id) if each.wakes), None)
    return await holds.of_a_limit(agent, (first.issue if first else None) or agent.issue)


async def _why(workspace: Workspace, agent: Agent, state: str, issue: Issue | None) -> str:
    if state == "working" and holds.of_a_pause(workspace, agent):
        return "It is paused, and ends what it has begun first. Stop interrupts that."
    if state in ("paused", "queued"):
        return holds.of_a_pause(workspace, agent)
    if state == "pending":
        return f"It starts once {await issue_progress.wait_of_spawn(agent) or 'its turn comes'}."
    if state == "waiting":
        return "It waits for an answer to its card."
    if state == "stuck" and issue:
        return f"{issue.reason} Try again, on the card of #{issue.number}, lets it go on."
    return f"#{issue.number}: {issues.progress(issue)}." if state == "dormant" and issue else ""
