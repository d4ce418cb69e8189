"""The wiki, its graph and the search."""

from dataclasses import dataclass
from typing import Literal

from litestar import Router, get, put
from litestar.params import FromQuery, JSONBody

from core.control.actions.act_result import ActResult
from core.control.actions.knowledge import search_acts, wiki_acts
from core.knowledge.index.index_search import Found
from core.knowledge.wiki import graph, pages
from webview.access.visit import Visit
from webview.api.shapes import Body, Done, delete, post


class Written(Body):
    title: str
    body: str
    revision: int | None = None
    """The one that you read, or 0 for a new page. If it has been saved since, the answer is 409."""
    on_clash: Literal["ask", "add"] | None = None
    """For a new page whose title is taken: answer 409, or add the text to that page."""


class Renaming(Body):
    title: str
    to: str


class Restoring(Body):
    title: str
    revision: int


@dataclass(frozen=True)
class Read:
    title: str
    text: str
    body: str
    """The written part of the text."""
    revision: int
    backlinks: list[str]


@dataclass(frozen=True)
class Saved:
    message: str
    title: str
    revision: int


@dataclass(frozen=True)
class Web:
    pages: list[tuple[str, str]]
    """A title and its kind."""
    links: list[tuple[int, int]]
    """By places in `pages`."""


@get("/search")
async def search(request: Visit, q: FromQuery[str], limit: FromQuery[int] = 10) -> Found:
    return await search_acts.for_person(request.settings, request.person, request.workspace, q, limit)


@get("/pages")
async def list_pages(
    request: Visit, tag: FromQuery[str] = "", everything: FromQuery[bool] = False
) -> list[pages.Listed]:
    return await pages.listing(request.workspace.id, tag=tag, everything=everything)


@get("/page")
async def read_page(request: Visit, title: FromQuery[str]) -> Read:
    opened = await wiki_acts.read(request.person, request.workspace, title)
    page = opened.page
    return Read(opened.title, opened.text, page.body if page else "", page.revision if page else 0, opened.backlinks)


@put("/page")
async def save_page(request: Visit, data: JSONBody[Written]) -> Saved:
    if data.on_clash:
        act = wiki_acts.append if data.on_clash == "add" else wiki_acts.create
        return _saved(await act(*request.within, data.title, data.body))
    return _saved(await wiki_acts.save(*request.within, data.title, data.body, data.revision))


@post("/page/rename")
async def rename_page(request: Visit, data: JSONBody[Renaming]) -> Saved:
    """Links to it follow."""
    return _saved(await wiki_acts.rename(*request.within, data.title, data.to))


@post("/page/restore")
async def restore_page(request: Visit, data: JSONBody[Restoring]) -> Saved:
    return _saved(await wiki_acts.restore(*request.within, data.title, data.revision))


@delete("/page")
async def delete_page(request: Visit, title: FromQuery[str]) -> Done:
    return Done.of(await wiki_acts.delete(*request.within, title))


@get("/graph")
async def read_graph(request: Visit) -> Web:
    found = await graph.of(request.workspace.id)
    places = {page.title: place for place, page in enumerate(found.pages)}
    links = [(places[one], places[other]) for one, other in found.links if one != other and other in places]
    return Web([(page.title, page.kind) for page in found.pages], links)


def _saved(saved: ActResult[pages.Page]) -> Saved:
    return Saved(saved.sentence, saved.facts.title, saved.facts.revision)


router = Router(
    "/kb",
    route_handlers=[search, list_pages, read_page, save_page, rename_page, restore_page, delete_page, read_graph],
    tags=["knowledge"],
)
