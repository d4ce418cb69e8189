"""`kb search`."""

import click

from bot.cli.common.screen import show
from bot.cli.common.search_output import LIMIT, TEXT, progress_bar, remark
from bot.cli.common.session import Session, with_session
from core.base.search import queries
from core.base.store.presence_connection import is_up
from core.control.actions.knowledge import search_acts
from core.knowledge.index import index_search
from core.team.workspace import sources
from core.team.workspace.workspaces import Workspace


@click.command("search")
@TEXT
@LIMIT
@with_session
async def search(session: Session, text: tuple[str, ...], limit: int) -> None:
    """Search the wiki, the docs and the code."""
    workspace, question = await session.workspace(), queries.check(" ".join(text), limit)
    if not await is_up() or await index_search.is_empty(workspace.id):
        await _index_words(session, workspace)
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


async def _index_words(session: Session, workspace: Workspace) -> None:
    """So that the search is of the sources as they are now."""
    from core.control.actions.knowledge.index_acts import index

    with progress_bar() as progress:
        for synced in await index(session.person, workspace, session.settings.home, progress):
            remark(synced.problem)
