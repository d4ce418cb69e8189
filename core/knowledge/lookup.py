"""Opens whatever a name stands for: a page or one of its sections, a memory, a skill, or a list of those."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

from core.base.system.refusal import Refusal
from core.knowledge import skills
from core.knowledge.memory import entries
from core.knowledge.wiki import graph, markup, pages, titles
from core.knowledge.wiki.pages import Page

MOST_LISTED = 100
_LISTS = {"decisions": "decision", "learnings": "learning", "journal": "journal", "reports": "report"}


@dataclass(frozen=True)
class Opened:
    title: str
    text: str
    page: Page | None = None
    backlinks: list[str] = field(default_factory=list)


async def look_up(workspace_id: int, name: str) -> Opened:
    """With no name, the wiki's contents. A skill comes first, since anyone could write a page of its title."""
    name = titles.unbracketed(name)
    if not name:
        listed = [f"- [[{each.title}]]" for each in await pages.listing(workspace_id)]
        return Opened(
            "Contents", "\n".join(listed) or "There are no pages yet. They follow soon after a source is added."
        )
    if opened := await _skill(workspace_id, name):
        return opened
    if page := await pages.titled(workspace_id, name):
        return Opened(page.title, await _beside_log(page), page, await graph.backlinks(page))
    if opened := await _memory(workspace_id, name):
        return opened
    if name.lower() in _LISTS:
        return Opened(name.capitalize(), await _log(workspace_id, name) or "There are none yet.")
    title, _, heading = (name, "", "") if await pages.find(workspace_id, name) else name.partition("#")
    page = await pages.require(workspace_id, title)
    return Opened(page.title, _section(page, heading) if heading else page.text, page, await graph.backlinks(page))


async def known(workspace_id: int, keys: Collection[str]) -> set[str]:
    """Those of these links' targets that open something."""
    found = {*await pages.resolve(workspace_id, keys), *(key for key in keys if key in _LISTS)}
    for key in set(keys) - found:
        if await _memory(workspace_id, key) or await _skill(workspace_id, key):
            found.add(key)
    return found


async def _log(workspace_id: int, name: str) -> str:
    found = await entries.latest(workspace_id, [_LISTS[name.lower()]], MOST_LISTED) if name.lower() in _LISTS else []
    return "\n".join(f"- {each.line}" for each in reversed(found))


async def _beside_log(page: Page) -> str:
    """Many a vault has a page called Decisions, which must not hide the team's."""
    log = await _log(page.workspace, page.title)
    return f"{log}\n\n## The wiki page of the same title\n\n{page.text}" if log else page.text


async def _skill(workspace_id: int, name: str) -> Opened | None:
    if name.lower() == "skills" and (known := await skills.of(workspace_id)):
        return Opened("Skills", "\n".join(f"- Skill {each.name}: {each.description}" for each in known))
    match = re.fullmatch(r"skill[: /]+(.+)", name, re.IGNORECASE)
    skill = await skills.find(workspace_id, match[1]) if match else None
    return Opened(f"Skill {skill.name}", f"{skill.description}\n\n{skill.steps}") if skill else None


async def _memory(workspace_id: int, name: str) -> Opened | None:
    match = re.fullmatch(r"([a-z-]+) ([0-9]{1,18})", name.lower())
    memory = await entries.find(workspace_id, int(match[2])) if match else None
    if not match or not memory or match[1] not in (memory.kind, "memory"):
        return None
    about = f"\nAbout {', '.join(memory.files)}" if memory.files else ""
    return Opened(memory.title, f"{memory.text}\n\n({memory.origin}){about}")


def _section(page: Page, heading: str) -> str:
    if text := markup.section(page.text, heading):
        return text
    known = ", ".join(markup.headings(page.text)[:30]) or "none"
    raise Refusal(f"{page.title} has no heading {heading[:80]}: it has {known}.")
