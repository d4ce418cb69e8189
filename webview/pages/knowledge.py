"""The wiki with its search, editor and graph, and the memory."""

import asyncio

from litestar import Router, get
from litestar.params import FromQuery

from core.base.system.refusal import Refusal
from core.control.actions.knowledge import memory_acts, search_acts, wiki_acts
from core.knowledge import lookup, skills
from core.knowledge.index import documents
from core.knowledge.index.index_search import Found
from core.knowledge.wiki import front_matter, markup, pages, titles
from core.team.workspace import sources
from webview.access.visit import Visit
from webview.pages.frame import Page, Skip, moved, page
from webview.render import syntax_colours

MOST_LISTED, MOST_TITLES, MOST_HITS, MOST_MEMORIES = 300, 6, 12, 100
LINES_AROUND = 300
KINDS = {
    "decision": "Decisions",
    "learning": "Learnings",
    "journal": "Journal",
    "report": "Reports",
    "wrap-up": "Wrap-ups",
    "objection": "Objections",
}


@get()
async def contents(request: Visit, q: FromQuery[str] = "", tag: FromQuery[str] = "") -> Page:
    workspace_id, q = request.workspace.id, q.strip()
    listed = [] if q else await pages.listing(workspace_id, tag=tag)
    return await page(
        request,
        "knowledge/contents.html",
        q=q,
        tag=tag,
        listed=listed[:MOST_LISTED],
        left_out=len(listed[MOST_LISTED:]),
        tags={} if q else await pages.tag_counts(workspace_id),
        titled=await pages.with_words(workspace_id, q, MOST_TITLES) if q else [],
        **await _search(request, q),
    )


@get("/page")
async def read(request: Visit, title: FromQuery[str]) -> Page:
    try:
        opened = await wiki_acts.read(request.person, request.workspace, title)
    except Refusal as refusal:
        if renamed := await pages.renamed_from(request.workspace.id, title):
            return moved(request, title=renamed.title)
        return await page(request, "knowledge/missing.html", title=title, reason=str(refusal))
    text = front_matter.split(opened.text)[1]
    return await page(
        request,
        "knowledge/page.html",
        opened=opened,
        text=text,
        properties=front_matter.beyond_tags(opened.text),
        known=await lookup.known(request.workspace.id, markup.targets(text)),
        history=(await pages.history(opened.page))[::-1][:MOST_MEMORIES] if opened.page else [],
    )


@get("/revision")
async def revision(request: Visit, title: FromQuery[str], number: FromQuery[int]) -> Page:
    if renamed := await pages.renamed_from(request.workspace.id, title):
        return moved(request, title=renamed.title)
    old = await wiki_acts.revision_of(request.person, request.workspace, title, number)
    present = await pages.Page.get(old.page)
    return await page(request, "knowledge/revision.html", old=old, page=present)


@get("/code")
async def code(request: Visit, source: FromQuery[int], path: FromQuery[str], line: Skip = 1) -> Page:
    """The lines around a search hit. As with a source's diffs, a viewer may not read them."""
    await request.require("member")
    lines = (await documents.text_of(request.workspace.id, source, path)).removesuffix("\n").split("\n")
    first = max(min(line, len(lines)) - LINES_AROUND, 1)
    shown = lines[first - 1 : first + 2 * LINES_AROUND]
    return await page(
        request,
        "knowledge/code.html",
        source=source,
        path=path,
        line=line,
        first=first,
        lines=await asyncio.to_thread(syntax_colours.highlighted, shown, path),
        total=len(lines),
        outline=(await pages.of_files([(source, path)])).get((source, path)),
    )


@get("/edit")
async def edit(request: Visit, title: FromQuery[str] = "") -> Page:
    await request.require("member")
    if renamed := await pages.renamed_from(request.workspace.id, title):
        return moved(request, title=renamed.title)
    found = await pages.titled(request.workspace.id, title) if title else None
    title = found.title if found else titles.linkable(title)
    first_title = await pages.first_title(found) if found else title
    return await page(request, "knowledge/edit.html", title=title, page=found, first_title=first_title)


@get("/graph")
async def graph(request: Visit, title: FromQuery[str] = "") -> Page:
    return await page(request, "knowledge/graph.html", title=title)


@get("/memory")
async def memory(request: Visit, kind: FromQuery[str] = "decision", skip: Skip = 0) -> Page:
    reader = request.person, request.workspace
    newest_first = (await memory_acts.read(*reader, [kind] if kind in KINDS else [], MOST_MEMORIES + 1, skip))[::-1]
    has_objections = await memory_acts.read(*reader, ["objection"], 1)
    return await page(
        request,
        "knowledge/memory.html",
        kind=kind,
        kinds={key: label for key, label in KINDS.items() if key != "objection" or has_objections},
        state={each.kind: each for each in await memory_acts.read(*reader, ("phase", "objectives"), None)},
        memories=newest_first[:MOST_MEMORIES],
        has_older=len(newest_first) > MOST_MEMORIES,
        skip=skip,
        on_a_page=MOST_MEMORIES,
        skills=await skills.of(request.workspace.id),
    )


async def _search(request: Visit, words: str) -> dict[str, object]:
    """A hit in a file leads to that file's page."""
    try:
        found = (
            await search_acts.for_person(request.settings, request.person, request.workspace, words, MOST_HITS)
            if words
            else Found([])
        )
    except Refusal as refusal:
        found = Found([], str(refusal))
    in_files = [(hit.source, hit.path) for hit in found.hits if hit.source]
    names = {source.id: source.name for source in await sources.of(request.workspace.id)}
    return {"found": found, "pages_of": await pages.of_files(in_files), "source_names": names}


router = Router("/kb", route_handlers=[contents, read, revision, code, edit, graph, memory])
