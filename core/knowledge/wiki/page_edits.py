"""Writing, renaming and deleting pages. Call these in the transaction that has the workspace."""

from dataclasses import dataclass

from core.base.store.database import fetch
from core.base.store.rows import now
from core.base.system.refusal import Clash, Refusal
from core.base.system.text import well_formed
from core.knowledge import knowledge_jobs
from core.knowledge.wiki import graph, markup, pages, titles
from core.knowledge.wiki.pages import Kind, Page, Revision

LONGEST_BODY = 500_000
# Each with the page's present title, and whether it was the page's title when that revision was written.
FORMER_TITLES = """
    SELECT revision.title, page.title,
        bool_or(revision.id = (SELECT max(id) FROM revision WHERE page = page.id AND id <= $2))
    FROM revision JOIN page ON page.id = revision.page WHERE workspace = $1 AND revision.title <> page.title
    GROUP BY 1, 2 ORDER BY max(revision.id)"""


@dataclass(frozen=True)
class Author:
    name: str
    is_person: bool


class StaleRevision(Clash):
    pass


async def save(
    workspace_id: int, title: str, body: str, author: Author, *, revision: int | None = None, kind: Kind = "note"
) -> Page:
    """`revision` is the one that the author saw, and 0 for a page that nobody had written on."""
    title = titles.valid(title)
    page = await pages.titled(workspace_id, title)
    current = page.revision if page else 0
    if revision not in (None, current) and (revision or (page and page.body)):
        raise StaleRevision(f"{title} is now at revision {current}, not {revision}: read it again, then save.")
    body = _valid_body(body, page.made if page else "")
    if page is None:
        page = await Page.add(workspace=workspace_id, title=title, kind=kind)
    elif page.body and not author.is_person and not body.startswith(page.body) and await _is_a_persons(page):
        raise Refusal(f"A person has written on {page.title}, so you can only add to it.")
    if body != page.body:
        await _revise(page, page.title, body, author)
    return page


async def append(workspace_id: int, title: str, text: str, author: Author) -> Page:
    page = await pages.titled(workspace_id, titles.valid(title))
    return await save(workspace_id, title, pages.whole(page.body if page else "", text.strip()), author)


async def rename(page: Page, title: str, author: Author) -> dict[str, str]:
    """Returns the title that now stands in links for each name, as `markup.retarget` takes it."""
    title = titles.valid(title)
    if page.made:
        raise Refusal(f"{page.title} is generated from a source, and takes its title from there.")
    if (other := await pages.titled(page.workspace, title)) and other.id != page.id:
        raise Refusal(f"There is already a page called {other.title}.")
    leading_here = set(await graph.names_leading_to(page))
    moved = dict.fromkeys(leading_here.intersection(titles.endings(page.title)), title)
    # Short links to other pages are spelled out, or the new title would capture them.
    taken = await pages.resolve(page.workspace, set(titles.endings(title)) - leading_here)
    moved |= {name: its_title for name, (_, its_title) in taken.items()}
    await _revise(page, title, page.body, author)
    sql = "SELECT * FROM page WHERE workspace = $1 AND links && $2 AND body <> ''"
    for each in await Page.query(sql, page.workspace, list(moved)):
        if (body := markup.retarget(each.body, moved)) != each.body:
            await _revise(each, each.title, body, Author(f"{author.name}, by a rename", is_person=False))
    return moved


async def restore(old: Revision, author: Author) -> Page:
    """Its links follow the pages that have been renamed since."""
    page, linked = await Page.get(old.page), markup.targets(old.body)
    dead = set(linked) - (await pages.resolve(page.workspace, linked)).keys()
    moved: dict[str, str] = {}
    for former, present, was_so_then in await fetch(FORMER_TITLES, page.workspace, old.id):
        moved |= dict.fromkeys(dead.intersection(titles.endings(former)) - moved.keys(), present)
        if was_so_then:
            moved[titles.key(former)] = present
    return await save(page.workspace, page.title, markup.retarget(old.body, moved), author)


async def delete(page: Page) -> None:
    """With its history. The generated part stays for as long as its source has that file."""
    if not page.body:
        raise Refusal(f"{page.title} is generated from a source, and nobody has written on it.")
    await fetch("DELETE FROM revision WHERE page = $1", page.id)
    if page.made:
        await page.change(
            body="", revision=page.revision + 1, updated=now(), **pages.derived(page.title, "", page.made)
        )
    else:
        await fetch("DELETE FROM page WHERE id = $1", page.id)
    await knowledge_jobs.notes_changed(page.workspace)


async def _revise(page: Page, title: str, body: str, author: Author) -> None:
    number = page.revision + 1
    await page.change(title=title, body=body, revision=number, updated=now(), **pages.derived(title, body, page.made))
    await Revision.add(
        page=page.id, number=number, title=title, body=body, author=author.name, by_person=author.is_person
    )
    await knowledge_jobs.notes_changed(page.workspace)


async def _is_a_persons(page: Page) -> bool:
    return bool(await Revision.exists().where((Revision.page == page.id) & Revision.by_person.eq(True)))


def _valid_body(body: str, generated: str) -> str:
    """Whoever saves a page as they were shown it does not mean to copy its generated part."""
    body = well_formed(body).replace("\r\n", "\n")
    body = (body.replace(generated, "", 1) if generated else body).lstrip("\n").rstrip()
    if not body:
        raise Refusal("The text is empty. To get rid of a page, delete it.")
    if len(body) > LONGEST_BODY:
        raise Refusal(f"A page takes at most {LONGEST_BODY:,} characters: split this one.")
    return body
