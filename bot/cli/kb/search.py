"""`kb search`."""

import asyncio

import click

from bot.cli.common.screen import show
from bot.cli.common.search_output import LIMIT, TEXT, clear_progress, progress_lines, remark
from bot.cli.common.session import Session, with_session
from core.base.search import queries
from core.base.store.presence_connection import is_up
from core.control.actions.knowledge import search_acts
from core.knowledge.index import index_search
from core.team.workspace import sources
from core.team.workspace.workspaces import Workspace

CATCHING_UP_SECONDS, SECONDS_FOR_MANY, SILENT_SECONDS, LOOK_SECONDS = 15, 3, 1, 0.1
MANY = 500
"""With that many files or pages left, it cannot catch up soon."""
BEHIND = "This searched only what is indexed{}. `pocketcrew kb index` or `pocketcrew up` does the rest."


@click.command("search")
@TEXT
@LIMIT
@with_session
async def search(session: Session, text: tuple[str, ...], limit: int) -> None:
    """Search the wiki, the docs and the code."""
    workspace, question = await session.workspace(), queries.check(" ".join(text), limit)
    if not await is_up():
        await _index_words(session, workspace, CATCHING_UP_SECONDS)
    elif await index_search.is_empty(workspace.id):
        await _index_words(session, workspace, 0)
    found = await search_acts.for_person(session.settings, session.person, workspace, question, limit)
    names = {source.id: source.name for source in await sources.of(workspace.id)}
    rows = [
        {"title": hit.title, "path": hit.path, "score": hit.score, "kind": hit.kind}
        | {"source": names.get(hit.source or 0), "line": hit.line, "snippet": hit.snippet}
        for hit in found.hits
    ]
    if session.as_json or not rows:
        session.say(search_acts.NO_HITS, rows)
    else:
        for hit in found.hits:
            where = f" in {names[hit.source]}" if hit.source in names and len(names) > 1 else ""
            show(f"{hit.path}:{hit.line}{where}" if hit.source else f"{hit.title} (page)", bold=True)
            show(f"    {hit.snippet}")
    remark(found.note)


async def _index_words(session: Session, workspace: Workspace, patience: float) -> None:
    """So that the search is of the sources as they are now, if that is soon done. What was indexed is kept."""
    from core.control.actions.knowledge.index_acts import index

    tell, so_far, left = progress_lines(quiet=session.as_json), "", 0

    def progress(what: str, done: int, total: int) -> None:
        nonlocal so_far, left
        so_far, left = f", which is {done:,} of {total:,} new {what}", total - done
        tell(what, done, total)

    clock = asyncio.get_running_loop().time
    began, indexing = clock(), asyncio.create_task(index(session.person, workspace, session.settings.home, progress))
    try:
        await asyncio.wait([indexing], timeout=min(patience, SILENT_SECONDS))
        if not indexing.done() and not so_far:
            session.remark("Bringing the index up to date...")
        while not indexing.done():
            await asyncio.wait([indexing], timeout=LOOK_SECONDS)
            is_late = clock() - began > (min(patience, SECONDS_FOR_MANY) if left >= MANY else patience)
            if is_late and not await index_search.is_empty(workspace.id):
                break
    finally:
        indexing.cancel()
        await asyncio.wait([indexing])
        clear_progress()
    if indexing.cancelled():
        remark(BEHIND.format(so_far if left else ""))
        return
    for synced in indexing.result():
        remark(synced.problem)
