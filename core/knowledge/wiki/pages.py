"""Pages. Each has a part that people and agents write and a part that is generated, and neither touches the other."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from typing import Literal

from piccolo.columns import Array, Boolean, Integer, Text, Timestamptz

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.knowledge.wiki import front_matter, markup, titles
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace

Kind = Literal["note", "research", "overview", "folder", "module", "doc"]


class Page(Row):
    workspace = link(Workspace)
    title = Text()
    kind = Text()
    body = Text()
    revision = Integer()
    """How often the body has been written."""
    made = Text()
    """The generated part."""
    source = link(Source, null=True)
    path = Text()
    """The file or folder of that source which the generated part describes."""
    names = Array(Text())
    links = Array(Text())
    tags = Array(Text())
    updated = Timestamptz()

    rules = (
        "CREATE UNIQUE INDEX page_title ON page (workspace, title)",
        "CREATE INDEX page_source ON page (source, path)",
        "CREATE INDEX page_written ON page (workspace) WHERE body <> '' OR kind = 'overview'",
        "CREATE INDEX page_names ON page USING gin (names) WITH (fastupdate = off)",
        "CREATE INDEX page_links ON page USING gin (links) WITH (fastupdate = off)",
    )

    @property
    def text(self) -> str:
        return whole(self.body, self.made)


class Revision(Row):
    page = link(Page)
    number = Integer()
    title = Text()
    body = Text()
    author = Text()
    by_person = Boolean()

    rules = ("CREATE UNIQUE INDEX revision_number ON revision (page, number)",)


@dataclass(frozen=True)
class Listed:
    title: str
    kind: str
    tags: list[str]


# A whole title wins, then a written page, then the shortest.
RESOLVE = """
    SELECT DISTINCT ON (name) name, id, title FROM page, unnest(names) AS name
    WHERE workspace = $1 AND names && $2 AND name = ANY($2)
    ORDER BY name, names[1] <> name, body = '', length(title), id"""
LISTING = """
    SELECT title, kind, tags FROM page
    WHERE workspace = $1 AND ($3 OR $2 <> '' OR body <> '' OR kind = 'overview')
      AND ($2 = '' OR EXISTS (SELECT FROM unnest(tags) AS tag WHERE tag = $2 OR starts_with(tag, $2 || '/')))
    ORDER BY kind <> 'overview', names[1]"""
WITH_WORDS = """
    SELECT title, kind, tags FROM page
    WHERE workspace = $1 AND NOT EXISTS (SELECT FROM unnest($2::text[]) AS word WHERE strpos(names[1], word) = 0)
    ORDER BY body = '', length(title), title LIMIT $3"""
ONCE_TITLED = """
    SELECT page.* FROM revision JOIN page ON page.id = revision.page
    WHERE workspace = $1 AND lower(revision.title) = lower($2) AND revision.title <> page.title
    ORDER BY revision.id DESC LIMIT 1"""
TAGS = "SELECT tag, count(*) FROM page, unnest(tags) AS tag WHERE workspace = $1 GROUP BY tag ORDER BY tag"


def whole(body: str, generated: str) -> str:
    return "\n\n".join(filter(None, [body, generated]))


def derived(title: str, body: str, generated: str) -> dict[str, list[str]]:
    """The columns that follow from a page's title and text."""
    properties = front_matter.properties(body)
    tags = [*properties.tags, *markup.tags(front_matter.split(body)[1])]
    return {
        "names": titles.names(title, properties.aliases),
        "links": list(dict.fromkeys(markup.targets(body) + markup.targets(generated))),
        "tags": sorted(set(map(titles.key, tags))),
    }


async def resolve(workspace_id: int, keys: Collection[str]) -> dict[str, tuple[int, str]]:
    """The id and title of the page that each key leads to, if it leads anywhere."""
    return {row["name"]: (row["id"], row["title"]) for row in await fetch(RESOLVE, workspace_id, list(keys))}


async def find(workspace_id: int, name: str) -> Page | None:
    """As a link would."""
    name = titles.unbracketed(name)
    if page := await _exactly(workspace_id, titles.linkable(name)):
        return page
    found = await resolve(workspace_id, [titles.key(name)])
    return next(iter([await _exactly(workspace_id, title) for _, title in found.values()]), None)


async def titled(workspace_id: int, title: str) -> Page | None:
    """Only by its whole title, so that writing `Setup` never lands on `docs/setup.md`."""
    page = await find(workspace_id, title)
    return page if page and page.names[0] == titles.key(title) else None


async def renamed_from(workspace_id: int, title: str) -> Page | None:
    """The page that had this title last, if none has it now."""
    if await titled(workspace_id, title):
        return None
    return await Page.first(ONCE_TITLED, workspace_id, titles.linkable(title))


async def first_title(page: Page) -> str:
    rows = await fetch("SELECT title FROM revision WHERE page = $1 ORDER BY number LIMIT 1", page.id)
    return str(rows[0][0] if rows else page.title)


async def require(workspace_id: int, name: str) -> Page:
    if page := await find(workspace_id, name):
        return page
    near = await _similar(workspace_id, name)
    raise Refusal(f"There is no page called {name[:200]}." + (f" Did you mean {' or '.join(near)}?" if near else ""))


async def listing(workspace_id: int, *, tag: str = "", everything: bool = False) -> list[Listed]:
    """Overviews and whatever was written, unless `everything` asks for the pages of files and folders too."""
    return [Listed(*row) for row in await fetch(LISTING, workspace_id, titles.key(tag).lstrip("#"), everything)]


async def with_words(workspace_id: int, typed: str, limit: int) -> list[Listed]:
    """Those whose titles hold each word, whole or only begun."""
    return [Listed(*row) for row in await fetch(WITH_WORDS, workspace_id, titles.key(typed).split(), limit)]


async def of_files(files: list[tuple[int, str]]) -> dict[tuple[int, str], str]:
    """The title of the page about each source's path that has one."""
    sql = (
        "SELECT source, path, title FROM page WHERE (source, path) IN (SELECT * FROM unnest($1::bigint[], $2::text[]))"
    )
    rows = await fetch(sql, [source for source, _ in files], [path for _, path in files])
    return {(source, path): title for source, path, title in rows}


async def tag_counts(workspace_id: int) -> dict[str, int]:
    return {row[0]: row[1] for row in await fetch(TAGS, workspace_id)}


async def history(page: Page) -> list[Revision]:
    return await Revision.query("SELECT * FROM revision WHERE page = $1 ORDER BY number", page.id)


async def with_ids(ids: Iterable[int]) -> list[Page]:
    return await Page.query("SELECT * FROM page WHERE id = ANY($1) ORDER BY id", list(ids))


async def _exactly(workspace_id: int, title: str) -> Page | None:
    return await Page.first("SELECT * FROM page WHERE workspace = $1 AND title = $2", workspace_id, title)


async def _similar(workspace_id: int, name: str) -> list[str]:
    from rapidfuzz import process

    known = [row[0] for row in await fetch("SELECT title FROM page WHERE workspace = $1 ORDER BY id", workspace_id)]
    return [each[0] for each in process.extract(name[:200], known, processor=str.casefold, limit=3, score_cutoff=80)]
