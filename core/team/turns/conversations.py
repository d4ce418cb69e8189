"""An agent's conversations. One is open, or one for each of its issues, and the ended ones stay readable."""

from typing import Literal

from piccolo.columns import BigInt, Text, Timestamptz

from core.base.store.rows import Row, link, now, optional
from core.team.agents.agents import Agent, Role
from core.team.turns import engine_history
from core.team.turns.leases import Lease

USUAL_PERCENT = 25

Ending = Literal["cold", "full", "moved", "vanished", "refused", "asked", "reset", "expired"]
ENDINGS: dict[str, str] = {
    "cold": "it was long, and no longer cached",
    "full": "it was near the end of the window",
    "moved": "the agent moved to another engine, account or machine",
    "vanished": "the engine had lost it",
    "refused": "the model's server kept refusing it",
    "asked": "a person asked for that",
    "reset": "a person reset it",
    "expired": "its work was over, and it was older than the retention",
}


class Conversation(Row):
    agent = link(Agent)
    desk = BigInt()
    """The issue's id, for an agent that has a conversation for each; else 0."""
    first_turn = BigInt()
    summary = Text()
    """What it began with."""
    engine = Text()
    account = Text()
    model = Text()
    prompt = Text()
    """A digest of its instructions and tools. This and its neighbours are as of its latest request."""
    tokens = BigInt()
    window_tokens = BigInt()
    """0 if the server does not say."""
    used = Timestamptz()
    ended = optional(Timestamptz)
    ending = Text()

    rules = (
        "CREATE UNIQUE INDEX conversation_open ON conversation (agent, desk) WHERE ended IS NULL",
        "CREATE INDEX conversation_agent ON conversation (agent, id)",
    )


def are_per_issue(agent: Agent, role: Role) -> bool:
    """A hired builder, reviewer or scout has a conversation for each issue, which keeps its requests small."""
    return bool(agent.permanent and role.kind != "manager")


def issue_of(lease: Lease) -> int:
    """The id of the issue whose conversation the turn is in; 0 for the agent's general one."""
    return int(lease.agent.issue or 0) if are_per_issue(lease.agent, lease.role) else 0


def memory_name(engine: str, issue_id: int) -> str:
    """The name under which `engine_history` keeps a conversation."""
    return f"{engine} {issue_id}" if issue_id else engine


async def current(agent_id: int, issue_id: int) -> Conversation | None:
    sql = "SELECT * FROM conversation WHERE agent = $1 AND desk = $2 AND ended IS NULL"
    return await Conversation.first(sql, agent_id, issue_id)


async def of(agent_id: int) -> list[Conversation]:
    return await Conversation.query("SELECT * FROM conversation WHERE agent = $1 ORDER BY id", agent_id)


async def end(conversation: Conversation, ending: Ending) -> None:
    await conversation.change(ended=now(), ending=ending)
    await engine_history.put_away(
        conversation.agent, memory_name(conversation.engine, conversation.desk), conversation.id
    )


async def end_all(agent_id: int, ending: Ending) -> None:
    """A reset also counts for those that ended just before it, so that no summary reaches behind it."""
    for conversation in (found := await of(agent_id)):
        if not conversation.ended:
            await end(conversation, ending)
    if ending == "reset" and found:
        await found[-1].change(ended=now(), ending=ending)
    await engine_history.forget(agent_id)
