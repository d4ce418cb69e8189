"""Searches a workspace's index: one hit for each file or page."""

import asyncio
from dataclasses import dataclass
from functools import partial

import asyncpg

from core.base.search import queries, search_client, snippets
from core.base.search.queries import Match
from core.base.store.database import fetch
from core.base.system.settings import Settings
from core.knowledge.index import documents, outline, weights

FOUND = """
    SELECT id, kind, source, path, title, text FROM indexed_document
    WHERE workspace = $1 AND id = ANY($2) AND kind <> ''"""
# A page or a learning is about a source without being in it.
ABOUT_A_SOURCE = """
    SELECT id FROM indexed_document AS found WHERE id = ANY($2) AND $3 = coalesce(
        source,
        (SELECT source FROM page WHERE workspace = $1 AND title = found.title LIMIT 1),
        (SELECT source FROM memory WHERE id = substring(found.title FROM '^Learning ([0-9]{1,18})$')::bigint),
        $3
    )"""
AMONG_SOURCES = 500
"""How many matches are looked through for those of one source."""
HAS_ANY = "SELECT FROM indexed_document WHERE workspace = $1 AND kind <> '' LIMIT 1"


@dataclass(frozen=True)
class Hit:
    kind: str
    source: int | None
    path: str
    title: str
    score: float
    line: int
    snippet: str


@dataclass(frozen=True)
class Found:
    hits: list[Hit]
    note: str = ""


async def is_empty(workspace_id: int) -> bool:
    return not await fetch(HAS_ANY, workspace_id)


async def search(settings: Settings, workspace_id: int, text: str, limit: int, source_id: int | None = None) -> Found:
    """Call this outside any transaction. With a source, what is about another one is left out."""
    text = queries.check(text, limit)
    await documents.drop_removed_sources(workspace_id)
    changes = partial(documents.changes, workspace_id)
    query = weights.query(text, AMONG_SOURCES if source_id else limit)
    ranked = await search_client.rank(settings, workspace_id, "documents", changes, query)
    ids = [match.id for match in ranked.matches]
    if source_id:
        fitting = {row["id"] for row in await fetch(ABOUT_A_SOURCE, workspace_id, ids, source_id)}
        ids = [each for each in ids if each in fitting][:limit]
    rows = {row["id"]: row for row in await fetch(FOUND, workspace_id, ids)}
    hits = await asyncio.to_thread(
        lambda: [_hit(rows[each.id], each, weights.topic(text)) for each in ranked.matches if each.id in rows]
    )
    return Found(hits, ranked.note)


def _hit(row: asyncpg.Record, match: Match, question: str) -> Hit:
    text = row["text"]
    line = snippets.best_line(text, question, outline.DEFINITION if row["kind"] == "code" else outline.HEADING)
    line = line or outline.passages(text)[: match.passage + 1][-1][0]
    snippet = snippets.around(text, line, question)
    return Hit(row["kind"], row["source"], row["path"], row["title"], round(match.score, 4), line, snippet)
