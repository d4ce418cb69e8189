"""The tools with which agents read and write the wiki."""

from core.base.system.refusal import Refusal
from core.base.system.text_lists import some_of
from core.control.actions.knowledge import wiki_acts
from core.control.tools.tool import ToolUse
from core.knowledge import lookup

PART = 6000
MOST_BACKLINKS = 15


async def read_page(use: ToolUse, title: str = "", part: int | None = None) -> str:
    """Read a wiki page, or "Title#Heading". A file's path gives its symbols, imports and importers; no title, the
    contents."""
    opened = await lookup.look_up(use.context.workspace, title)
    parts, part = max(-(-len(opened.text) // PART), 1), part or 1
    if not 0 < part <= parts:
        raise Refusal(f"{opened.title} has parts 1 to {parts}.")
    facts = [f"revision {opened.page.revision}"] if opened.page and opened.page.body else []
    facts += [f"part {part} of {parts}: give `part` for another"] if parts > 1 else []
    linked = f"\n\nLinked from: {some_of(opened.backlinks, MOST_BACKLINKS)}" if opened.backlinks else ""
    heading = f"# {opened.title}" + (f" ({'; '.join(facts)})" if facts else "")
    return f"{heading}\n\n{opened.text[(part - 1) * PART : part * PART]}{linked if part == 1 else ''}"


async def write_page(use: ToolUse, title: str, text: str, revision: int | None = None) -> str:
    """Start or add to a wiki page, in Markdown with [[links]]. Replacing it needs the `revision` that you read."""
    async with use.context.lease.writing():
        saved = await wiki_acts.write_as_agent(use.context.lease, title, text, revision)
        return await use.keep(f"{saved.sentence} Link to it as [[{saved.facts.title}]].")
