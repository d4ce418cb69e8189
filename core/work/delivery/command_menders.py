"""The scouts that a person has sent to mend a source's commands, each known by the ask that its task came from."""

from core.team.agents.agents import Agent
from core.team.messages.asks import Ask
from core.team.messages.mail import Mail
from core.team.workspace.sources import Source

_TASKS = "mail JOIN ask ON ask.id = mail.ask AND ask.kind = 'base' AND mail.kind = 'task'"


async def source_to_mend(task: Mail | None) -> Source | None:
    """If that is a mender's task."""
    ask = await Ask.get(task.ask) if task and task.ask else None
    return await Source.get(int(ask.subject)) if ask and ask.kind == "base" else None


async def task_of(agent: Agent) -> Mail | None:
    """If it is a mender. One that has been rehired for good is none."""
    if agent.permanent or agent.issue:
        return None
    return await Mail.first(f"SELECT mail.* FROM {_TASKS} WHERE recipient = $1", agent.id)


async def at_work_on(source: Source) -> list[Agent]:
    sql = f"""SELECT * FROM agent WHERE workspace = $1 AND NOT retired AND NOT permanent
        AND EXISTS (SELECT FROM {_TASKS} WHERE recipient = agent.id AND ask.subject = $2)"""
    return await Agent.query(sql, source.workspace, str(source.id))
