"""`issue similar`."""

import click

from bot.cli.common.search_output import LIMIT, TEXT, progress_lines, remark
from bot.cli.common.session import Session, with_session
from core.base.search import model, queries, search_processes
from core.base.store.presence_connection import is_up
from core.control.actions.knowledge import embedding_acts
from core.control.reports import issue_reports
from core.team.workspace import people
from core.work.issues import issue_index, similar

MOST_WAITED_FOR = 2000
"""So many issues take about a minute to embed."""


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
    session.table(rows, issue_reports.NONE_ALIKE)
    remark(found.note)


async def _embed_issues(session: Session, workspace_id: int) -> None:
    """Nothing else is going to. Of a great many, the look-up embeds only its best candidates."""
    backlog = issue_index.backlog(workspace_id)
    if waiting := await backlog.ids(model.known(session.settings).stamp or "any"):
        wanted, progress = [backlog] if len(waiting) <= MOST_WAITED_FOR else [], progress_lines(quiet=session.as_json)
        await embedding_acts.fill(session.settings, wanted, search_processes.embedder(), progress, insist=False)
