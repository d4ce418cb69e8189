"""What a conversation is told of the team's knowledge. It is kept for as long as a provider's cache holds."""

from datetime import timedelta

from piccolo.columns import BigInt, Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link, now
from core.knowledge import skills
from core.knowledge.memory import recall
from core.knowledge.memory.recall import Section
from core.team.agents.agents import Agent

KEPT_FOR = timedelta(days=1)


class Primer(Row):
    agent = link(Agent)
    issue = BigInt()
    """0 for none."""
    text = Text()

    rules = ("CREATE UNIQUE INDEX primer_agent ON primer (agent, issue)",)


OF_WORKSPACE = "primer USING agent WHERE agent.id = primer.agent AND workspace = $1"
DISCARD = f"DELETE FROM {OF_WORKSPACE} AND ((primer.agent, primer.issue) = ($2, $3) OR primer.created < $4)"


async def kept(agent: Agent, issue_id: int) -> str | None:
    sql = "SELECT * FROM primer WHERE agent = $1 AND issue = $2 AND created > $3"
    found = await Primer.first(sql, agent.id, issue_id, now() - KEPT_FOR)
    return found.text if found else None


async def make(agent: Agent, issue_id: int, task: str, source_id: int | None, *, with_history: bool) -> str:
    offered = [f"Skill {each.name}: {each.description}" for each in await skills.of(agent.workspace)]
    sections = await recall.sections(agent.workspace, task, source_id, with_history=with_history)
    heading = 'Skills (when one fits your task, first read_page "Skill NAME"; "Skills" lists all)'
    text = recall.fit([*sections, Section(heading, offered, 4)])
    await fetch(DISCARD, agent.workspace, agent.id, issue_id, now() - KEPT_FOR)
    await Primer.add(agent=agent.id, issue=issue_id, text=text)
    return text


async def renew(workspace_id: int) -> None:
    """What a person has added, corrected or deleted counts from everyone's next turn."""
    await fetch(f"DELETE FROM {OF_WORKSPACE}", workspace_id)
