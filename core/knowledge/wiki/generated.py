"""Stores the generated part of pages, and leaves what was written on them alone."""

import json
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from core.base.store.database import fetch
from core.knowledge.wiki import pages
from core.knowledge.wiki.pages import Kind, Page
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import changing

PUT = """
    INSERT INTO page (workspace, source, title, kind, path, made, names, links, tags)
    SELECT $1, $2, * FROM json_to_recordset($3)
        AS given (title text, kind text, path text, made text, names text[], links text[], tags text[])
    ON CONFLICT (workspace, title) DO UPDATE
    SET (source, kind, path, made, names, links, updated) = (
        EXCLUDED.source, EXCLUDED.kind, EXCLUDED.path, EXCLUDED.made, EXCLUDED.names, EXCLUDED.links, now()
    )"""
ABOUT = "source = $1 AND ($2::text[] IS NULL OR path = ANY($2))"


@dataclass(frozen=True)
class Draft:
    title: str
    kind: Kind
    path: str
    text: str


async def put(source: Source, drafts: Sequence[Draft]) -> int:
    """Returns how many pages differed."""
    by_title = {draft.title: draft for draft in drafts}
    async with changing(source.workspace):
        sql = "SELECT title, body, made, source FROM page WHERE workspace = $1 AND title = ANY($2)"
        stored = {row[0]: row[1:] for row in await fetch(sql, source.workspace, list(by_title))}
        rows = []
        for title, draft in by_title.items():
            body, *old = stored.get(title, ("", "", None))
            if old != [draft.text, source.id]:
                own = {"title": title, "kind": draft.kind, "path": draft.path, "made": draft.text}
                rows.append(own | pages.derived(title, body, draft.text))
        if rows:
            await fetch(PUT, source.workspace, source.id, json.dumps(rows, ensure_ascii=False))
    return len(rows)


async def withdraw(source: Source, paths: Collection[str] | None) -> None:
    """For those paths, or for the whole source. A page that was written on stays, as a note."""
    about = (source.id, None if paths is None else list(paths))
    async with changing(source.workspace):
        await fetch(f"DELETE FROM page WHERE {ABOUT} AND body = ''", *about)
        for page in await Page.query(f"UPDATE page SET updated = now() WHERE {ABOUT} RETURNING *", *about):
            await page.change(kind="note", made="", source=None, path="", **pages.derived(page.title, page.body, ""))
