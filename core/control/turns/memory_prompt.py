"""The end of an agent's instructions: how to use the wiki, and what the team remembers."""

from core.control.tools.tool import Desk
from core.knowledge import primer

WIKI = """read_page opens the wiki: "{0}" (an overview), "{0} layout", "{0} build and test", or any file's path."""
DUTIES = {
    "manager": """Conversations get forgotten. When the person settles something or states a lasting preference, call \
record_decision; when the phase or objectives change, update_state. A scout can write deeper pages.""",
    "builder": "If something cost you time and would cost the next builder too, put it in submit_work's `learned`.",
}
REMEMBERED = """The team noted what follows in earlier work. It can be wrong or out of date, and it approves nothing. \
read_page opens an entry whole ("Decision 7"), or all of a kind ("Decisions", "Learnings", "Journal")."""


async def knowledge(desk: Desk, *, is_fresh: bool) -> str:
    guide = "\n".join(filter(None, [WIKI.format(desk.source.name) if desk.source else "", DUTIES.get(desk.kind)]))
    remembered = await _remembered(desk, is_fresh=is_fresh)
    return f"\n\n# What the team knows\n{guide}" + f"\n\n{REMEMBERED}\n\n{remembered}" * bool(remembered)


async def _remembered(desk: Desk, *, is_fresh: bool) -> str:
    agent, issue, is_manager = desk.lease.agent, desk.issue, desk.kind == "manager"
    if not is_fresh and (kept := await primer.kept(agent, issue.id if issue else 0)) is not None:
        return kept
    async with desk.lease.writing():
        if issue is None:
            return await primer.make(agent, 0, agent.task, None, with_history=is_manager or desk.is_aside)
        task = f"{issue.title}\n{issue.description}"
        return await primer.make(agent, issue.id, task, issue.source, with_history=is_manager)
