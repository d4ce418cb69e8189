"""The tools with which agents read and add to what the team knows."""

from core.base.system.refusal import Refusal
from core.control.actions.knowledge import memory_acts, skill_proposals, wiki_acts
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
    more = f" and {len(opened.backlinks) - MOST_BACKLINKS} more" if len(opened.backlinks) > MOST_BACKLINKS else ""
    linked = f"\n\nLinked from: {', '.join(opened.backlinks[:MOST_BACKLINKS])}{more}" if opened.backlinks else ""
    heading = f"# {opened.title}" + (f" ({'; '.join(facts)})" if facts else "")
    return f"{heading}\n\n{opened.text[(part - 1) * PART : part * PART]}{linked if part == 1 else ''}"


async def write_page(use: ToolUse, title: str, text: str, revision: int | None = None) -> str:
    """Start or add to a wiki page, in Markdown with [[links]]. Replacing it needs the `revision` that you read."""
    async with use.context.lease.writing():
        page = await wiki_acts.write_as_agent(use.context.lease, title, text, revision)
        return await use.keep(f"Saved [[{page.title}]], revision {page.revision}.")


async def record_decision(use: ToolUse, decision: str) -> str:
    """Log a choice that binds later work, with its reason, in a sentence or two."""
    async with use.context.lease.writing():
        return await use.keep(
            f"Logged as {(await memory_acts.decide_as_agent(use.context.lease, use.context.issue, decision)).title}."
        )


async def update_state(
    use: ToolUse, phase: str | None = None, objectives: str | None = None, note: str | None = None
) -> str:
    """Replace the project's phase or objectives, or add a `note` to its journal."""
    async with use.context.lease.writing():
        await memory_acts.update_state(use.context.lease, {"phase": phase, "objectives": objectives, "journal": note})
        return await use.keep("Saved.")


async def propose_skill(use: ToolUse, name: str, description: str, steps: str) -> str:
    """Only if your task asks for skills: offer one for a person to approve. `description` says when to use it."""
    async with use.context.lease.writing():
        await skill_proposals.propose_skill(use.context.lease, name, description, steps)
        return await use.keep("The person has its card. Do not wait for the answer.")


BY_KIND = {
    "manager": (read_page, write_page, record_decision, update_state),
    "builder": (read_page, write_page, record_decision),
    "reviewer": (read_page,),
    "scout": (read_page, write_page, propose_skill),
}
