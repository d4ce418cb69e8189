"""Keeps written pages, overviews, decisions and learnings in the search index.

The page of a file is left out, since the file itself is there.
"""

from core.base.store.database import fetch
from core.knowledge.index import documents
from core.knowledge.index.documents import Document
from core.knowledge.wiki import markup

AT_ONCE = 50
FINDABLE = """
    SELECT title, extract(epoch FROM updated)::text AS version,
        CASE kind WHEN 'overview' THEN concat_ws(E'\\n\\n', nullif(body, ''), made) ELSE body END AS text
    FROM page WHERE workspace = $1 AND (body <> '' OR kind = 'overview')
    UNION ALL SELECT initcap(kind) || ' ' || id, extract(epoch FROM updated)::text,
        text || CASE WHEN stale THEN ' (possibly stale)' ELSE '' END
    FROM memory WHERE workspace = $1 AND kind IN ('decision', 'learning') AND waits_for IS NULL"""


async def refresh(workspace_id: int) -> None:
    indexed = await documents.versions(workspace_id, None)
    present = {row[0]: row[1] for row in await fetch(f"SELECT title, version FROM ({FINDABLE}) AS it", workspace_id)}
    await documents.remove(workspace_id, None, indexed.keys() - present.keys())
    changed = [title for title, version in present.items() if indexed.get(title) != version]
    for start in range(0, len(changed), AT_ONCE):
        sql = f"SELECT * FROM ({FINDABLE}) AS it WHERE title = ANY($2)"
        rows = await fetch(sql, workspace_id, changed[start : start + AT_ONCE])
        await documents.put(
            workspace_id,
            [Document("page", None, title, title, markup.as_words(text), version) for title, version, text in rows],
        )
