"""Searching the workspace's knowledge."""

from core.control.actions.knowledge import search_acts
from core.control.tools.tool import ToolUse, TurnContext
from core.knowledge.index.index_search import Hit
from core.work.repositories import folders

MOST_HITS = 20


async def search_knowledge(use: ToolUse, query: str, limit: int = 8) -> str:
    """Search the target branch's files, docs and wiki by words and meaning. Unmerged work is not covered."""
    context = use.context
    found = await search_acts.for_agent(context.machine.settings, context.lease, query, min(limit, MOST_HITS))
    lines = [as_line(context, hit) for hit in found.hits] or [search_acts.NO_HITS]
    return "\n".join([*lines, found.note]).rstrip()


def as_line(context: TurnContext, hit: Hit) -> str:
    """With a path by which this agent can read the file."""
    source = next((each for each in context.sources if each.id == hit.source), None)
    if source is None:
        return f"page [[{hit.title}]]: {hit.snippet}"
    is_own = context.source is not None and context.source.id == source.id
    path = hit.path if is_own else folders.reading_copy(context.machine.settings.home, source) / hit.path
    return f"{path}:{hit.line}: {hit.snippet}"
