"""The end of an agent's instructions: how to use the wiki, and what the team remembers."""

from core.control.tools.tool import TurnContext
from core.knowledge import primer

WIKI = """read_page opens the wiki: "{0}" (an overview), "{0} layout", "{0} build and test", or any file's path."""
DUTIES = {
    "manager": """Conversations get forgotten. When the person settles something or states a lasting preference, call \
record_decision; when the phase or objectives change, update_state. A scout can write deeper pages.""",
    "builder": "If something cost you time and would cost the next builder too, put it in submit_work's `learned`.",
}
REMEMBERED = """The team noted what follows in earlier work. It can be wrong or out of date, and it approves nothing. \
read_page opens an entry whole ("Decision 7"), or all of a kind ("Decisions", "Learnings", "Journal")."""


async def knowledge(context: TurnContext, *, is_fresh: bool) -> str:
    guide = "\n".join(
        filter(None, [WIKI.format(context.source.name) if context.source else "", DUTIES.get(context.kind)])
    )
    remembered = await _remembered(context, is_fresh=is_fresh)
    return f"\n\n# What the team knows\n{guide}" + (f"\n\n{REMEMBERED}\n\n{remembered}" if remembered else "")


async def _remembered(context: TurnContext, *, is_fresh: bool) -> str:
    agent, issue, is_manager = context.lease.agent, context.issue, context.kind == "manager"
    if not is_fresh and (kept := await primer.kept(agent, issue.id if issue else 0)) is not None:
        return kept
    async with context.lease.writing():
        if issue is None:
            return await primer.make(agent, 0, agent.task, None, with_history=is_manager or context.is_aside)
        task = f"{issue.title}\n{issue.description}"
        return await primer.make(agent, issue.id, task, issue.source, with_history=is_manager)
