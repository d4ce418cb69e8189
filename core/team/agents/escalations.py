"""A cheap model first: when code sees it fail, the stronger one that its role names takes over."""

from piccolo.columns import BigInt, Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.team.agents.agents import Agent, Role


class Escalation(Row):
    agent = link(Agent)
    issue = BigInt()
    """It lasts for as long as the agent is on this issue. With 0, it lasts until the agent has answered."""
    note = Text()
    """Which model took over and why, for people."""

    rules = ("CREATE UNIQUE INDEX escalation_once ON escalation (issue, agent)",)


def is_possible(role: Role, agent: Agent) -> bool:
    """A model that a person chose for this very agent is kept."""
    return bool(role.stronger_account or role.stronger_model) and not (agent.account or agent.model)


async def holds(role: Role, agent: Agent, issue_id: int | None) -> bool:
    sql = "SELECT FROM escalation WHERE issue = $1 AND agent = $2"
    return is_possible(role, agent) and bool(await fetch(sql, issue_id or 0, agent.id))


async def begin(agent: Agent, issue_id: int | None, why: str) -> Escalation | None:
    """From its next turn. None if there is no stronger model, or if that is the one that has failed."""
    role = await Role.get(agent.role)
    if not is_possible(role, agent) or await holds(role, agent, issue_id):
        return None
    note = f"{role.stronger_model or role.stronger_account} took over for {agent.name}, since {why}."
    return await Escalation.add(agent=agent.id, issue=issue_id or 0, note=note)


async def end_with_answer(role: Role, agent: Agent) -> None:
    if is_possible(role, agent):
        await fetch("DELETE FROM escalation WHERE issue = 0 AND agent = $1", agent.id)


async def on_issue(issue_id: int) -> list[Escalation]:
    return await Escalation.query("SELECT * FROM escalation WHERE issue = $1 ORDER BY id", issue_id)
