"""/page."""

from core.base.system.text_length import one_line
from core.base.system.text_lists import some_of
from core.control.actions.knowledge import wiki_acts
from core.control.commands.command_call import Call
from core.knowledge.wiki import front_matter, markup, pages
from core.team.workspace.people import Person

LONGEST_SHOWN = 3000
MOST_NAMED = 8


async def page(call: Call) -> str:
    opened = await wiki_acts.read(call.person, call.workspace, call.rest)
    text = markup.as_words(front_matter.split(opened.text)[1]).strip()
    if len(text) > LONGEST_SHOWN:
        headings = ", ".join(markup.headings(text)[:30])
        hint = f"For one section, add # and its heading: {headings}" if headings else "`pocketcrew kb show` has it all."
        text = f"{text[:LONGEST_SHOWN].rstrip()}…\n\n{one_line(hint, 600)}"
    linked = f"\n\nLinked from {some_of(opened.backlinks, MOST_NAMED)}" if opened.backlinks else ""
    return f"{opened.title}\n\n{text}{linked}"


async def page_titles(person: Person, workspace_id: int) -> list[str]:
    return [each.title for each in await pages.listing(workspace_id) if len(each.title) <= 100]
