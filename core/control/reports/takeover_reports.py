"""How a person who has taken an issue over goes on with its builder's conversation."""

from pathlib import Path

from core.base.engines import accounts, resume_command
from core.base.system.settings import Settings
from core.team.agents.agents import Agent
from core.team.turns import conversations, engine_history
from core.work.issues.issues import Issue


async def command(settings: Settings, issue: Issue, folder: Path) -> str:
    """Empty if there is no conversation that a program of the person's could open here."""
    builder = await Agent.get(issue.builder) if issue.builder else None
    if builder is None or builder.worker:
        return ""
    last = await conversations.current(builder.id, issue.id if builder.permanent else 0)
    if not (last and (account := accounts.find(settings, last.account))):
        return ""
    entries = await engine_history.recall(last.agent, conversations.memory_name(last.engine, last.desk))
    return resume_command.command(settings, account, entries, folder)
