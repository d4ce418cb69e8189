"""`kb search` and `issue similar`."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from bot.cli.common.screen import show
from bot.cli.common.session import Session, with_session
from core.base.search import model, queries, search_processes
from core.base.search.index_entries import Progress
from core.base.store.presence_connection import is_up
from core.control.actions.knowledge import embedding_acts, search_acts
from core.knowledge.index import index_search
from core.team.workspace import people, sources
from core.team.workspace.workspaces import Workspace
from core.work.issues import issue_index, similar

MOST_WAITED_FOR = 2000
"""So many issues take about a minute to embed."""

TEXT = click.argument("text", nargs=-1, required=True)
LIMIT = click.option("--limit", type=int, default=10, show_default=True, help="How many to show.")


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
        session.say("Nothing matches.", rows)
    else:
        for hit in found.hits:
            where = f" in {names[hit.source]}" if hit.source in names and len(names) > 1 else ""
            show(f"{hit.path}:{hit.line}{where}" if hit.source else f"{hit.title} (page)", bold=True)
            show(f"    {hit.snippet}")
    _remark(found.note)


@click.command("similar")
@TEXT
@LIMIT
@with_session
async def similar_issues(session: Session, text: tuple[str, ...], limit: int) -> None:
    """Rank the issues by how like a text they are. Its first line counts as a title."""
    workspace, question = await session.workspace(), queries.check(" ".join(text), limit)
    await people.require(session.person, workspace, "viewer")
    if not await is_up():
        await _embed_issues(session, workspace.id)
    found = await similar.similar(session.settings, workspace.id, question, limit)
    rows = [
        {"number": each.issue.number, "title": each.issue.title, "status": each.issue.status, "score": each.score}
        for each in found.issues
    ]
    session.table(rows, "No issue is like that.")
    _remark(found.note)


async def _index_words(session: Session, workspace: Workspace) -> None:
    """So that the search is of the sources as they are now."""
    from core.control.actions.knowledge.index_acts import index

    with _progress_bar() as progress:
        for synced in await index(session.person, workspace, session.settings.home, progress):
            _remark(synced.problem)


async def _embed_issues(session: Session, workspace_id: int) -> None:
    """Nothing else is going to. Of a great many, the look-up embeds only its best candidates."""
    backlog = issue_index.backlog(workspace_id)
    if waiting := await backlog.ids(model.known(session.settings).stamp or "any"):
        with _progress_bar() as progress:
            wanted = [backlog] if len(waiting) <= MOST_WAITED_FOR else []
            await embedding_acts.fill(session.settings, wanted, search_processes.embedder(), progress, insist=False)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from rich.console import Console
    from rich.progress import Progress as Bars

    console = Console(stderr=True)
    with Bars(console=console, transient=True, disable=not console.is_terminal) as bars:
        bar = bars.add_task("Getting ready", total=None)
        yield lambda what, done, total: bars.update(bar, description=f"Indexing {what}", completed=done, total=total)


def _remark(note: str) -> None:
    if note:
        click.echo(note, err=True)
