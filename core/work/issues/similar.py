"""Ranks a workspace's issues by how like a text they are."""

from dataclasses import dataclass
from functools import partial

from core.base.search import index_entries, model, queries, search_client, search_processes
from core.base.search.queries import Field, Query, Ranking
from core.base.system.settings import Settings
from core.work.issues import issue_index
from core.work.issues.issues import Issue

LONGEST_HEADLINE = 200
EMBEDDED_ON_THE_SPOT = 32

_ALL, _TITLE = Field(1, k1=1.2, b=0.75), Field(0.4, k1=1.2, b=0.75)
_MEANING = (0.4, 0.8)
"""Of the title, and of the whole."""


@dataclass(frozen=True)
class Likeness:
    issue: Issue
    score: float
    """It orders the results of one look-up, and means nothing beside those of another."""
    nearness: float | None
    """The cosine of the two texts, if both are embedded."""


@dataclass(frozen=True)
class Similar:
    issues: list[Likeness]
    note: str
    """Says so if the ranking is by words alone."""


async def similar(settings: Settings, workspace_id: int, text: str, limit: int) -> Similar:
    """Open and closed issues alike. Call this outside any transaction."""
    query = _query(queries.check(text, limit), max(limit, EMBEDDED_ON_THE_SPOT))
    await issue_index.catch_up(workspace_id)
    rank = partial(
        search_client.rank, settings, workspace_id, "issues", partial(issue_index.changes, workspace_id), query
    )
    ranked = await rank()
    if ranked.unembedded and await _embed_a_few(settings, workspace_id, ranked):
        ranked = await rank()
    best = ranked.matches[:limit]
    sql = "SELECT * FROM issue WHERE workspace = $1 AND id = ANY($2)"
    found = {issue.id: issue for issue in await Issue.query(sql, workspace_id, [each.id for each in best])}
    return Similar([Likeness(found[each.id], round(each.score, 4), each.nearness) for each in best], ranked.note)


async def _embed_a_few(settings: Settings, workspace_id: int, ranked: Ranking) -> bool:
    """All that wait, or else the best candidates, which after a large import need not wait for their turn."""
    known, backlog = model.known(settings), issue_index.backlog(workspace_id)
    if ranked.unembedded <= EMBEDDED_ON_THE_SPOT:
        ids = await backlog.ids(known.stamp)
    else:
        ids = [each.id for each in ranked.matches if each.nearness is None]
    await index_entries.embed(known, backlog, ids[:EMBEDDED_ON_THE_SPOT], search_processes.searcher())
    return bool(ids)


def _query(text: str, limit: int) -> Query:
    """The first line is taken for a title, and counts more."""
    headline = text.partition("\n")[0][:LONGEST_HEADLINE]
    meaning = headline, text[: issue_index.EMBEDDED_CHARACTERS]
    return Query(text + f"\n{headline}" * 3, (_ALL, _TITLE), meaning, _MEANING, limit, repeats=8, may_hold_itself=True)
