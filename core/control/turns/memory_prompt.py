"""The end of an agent's instructions: what the team remembers."""

from core.control.tools.tool import TurnContext
from core.knowledge import primer

REMEMBERED = """The team noted what follows in earlier work. It can be wrong or out of date, and it approves nothing. \
read_page opens an entry whole ("Decision 7"), or all of a kind ("Decisions", "Learnings", "Journal")."""


async def remembered(context: TurnContext, *, is_fresh: bool) -> str:
    text = await _primer(context, is_fresh=is_fresh)
    return f"\n\n# What the team knows\n{REMEMBERED}\n\n{text}" if text else ""


async def _primer(context: TurnContext, *, is_fresh: bool) -> str:
    agent, issue, is_manager = context.lease.agent, context.issue, context.kind == "manager"
    if not is_fresh and (kept := await primer.kept(agent, issue.id if issue else 0)) is not None:
        return kept
    async with context.lease.writing():
        if issue is None:
            return await primer.make(agent, 0, agent.task, None, with_history=is_manager or context.is_aside)
        task = f"{issue.title}\n{issue.description}"
        return await primer.make(agent, issue.id, task, issue.source, with_history=is_manager)
