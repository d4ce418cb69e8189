"""What is indexed: pages, docs and code, each with its terms and, a little later, its vectors."""

import asyncio
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Literal

from piccolo.columns import BigSerial, Bytea, Integer, Text

from core.base.search import index_entries
from core.base.search.index_entries import Backlog, Unembedded
from core.base.search.queries import Entry
from core.base.store.database import fetch
from core.base.store.presence_connection import signal
from core.base.store.rows import Row, link
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.knowledge.index import weights
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace, changing

LONGEST_TEXT = 1_000_000
"""The rest of a longer one is not indexed."""
DOCUMENTS_AT_ONCE = 50
CHARACTERS_AT_ONCE = 400_000


@dataclass(frozen=True)
class Document:
    kind: Literal["page", "doc", "code"]
    source: int | None
    """None for a page of the wiki."""
    path: str
    title: str
    text: str
    version: str


class IndexedDocument(Row):
    workspace = link(Workspace)
    source = link(Source, null=True)
    path = Text()
    kind = Text()
    """Empty once it is removed. The row stays, to tell searchers so."""
    title = Text()
    text = Text()
    size = Integer()
    version = Text()
    bag = Bytea()
    vectors = Bytea()
    stamp = Text()
    revision = BigSerial()
    """Taken under the workspace's lock, so that revisions become visible in their order."""

    rules = (
        "CREATE UNIQUE INDEX indexed_document_path ON indexed_document (workspace, coalesce(source, 0), path)",
        "CREATE INDEX indexed_document_revision ON indexed_document (workspace, revision)",
    )


IN_SOURCE = "workspace = $1 AND coalesce(source, 0) = coalesce($2::bigint, 0) AND kind <> ''"
PUT = """
    INSERT INTO indexed_document (workspace, kind, source, path, title, text, version, size, bag)
    SELECT $1, kind, source, path, title, text, version, length(text), bag
    FROM unnest($2::text[], $3::bigint[], $4::text[], $5::text[], $6::text[], $7::text[], $8::bytea[])
        AS given (kind, source, path, title, text, version, bag)
    ON CONFLICT (workspace, coalesce(source, 0), path) DO UPDATE
    SET (kind, title, text, version, size, bag) =
            (excluded.kind, excluded.title, excluded.text, excluded.version, excluded.size, excluded.bag),
        vectors = CASE WHEN {same} THEN indexed_document.vectors ELSE '' END,
        stamp = CASE WHEN {same} THEN indexed_document.stamp ELSE '' END,
        revision = DEFAULT""".format(
    same="(indexed_document.title, indexed_document.text) = (excluded.title, excluded.text)"
)
REMOVE = """
    UPDATE indexed_document
    SET (kind, title, text, version, bag, vectors, stamp, revision) = ('', '', '', '', '', '', '', DEFAULT)"""
STORE_VECTORS = """
    UPDATE indexed_document SET vectors = made.vectors, stamp = $4, revision = DEFAULT
    FROM unnest($1::bigint[], $2::bigint[], $3::bytea[]) AS made (id, revision, vectors)
    WHERE (indexed_document.id, indexed_document.revision) = (made.id, made.revision)"""
CHANGES = """
    SELECT id, revision, bag, vectors, stamp, kind, path, size FROM indexed_document
    WHERE workspace = $1 AND revision > $2 ORDER BY revision LIMIT $3"""


async def text_of(workspace_id: int, source_id: int, path: str) -> str:
    sql = "SELECT text FROM indexed_document WHERE workspace = $1 AND source = $2::numeric AND path = $3 AND kind <> ''"
    for (text,) in await fetch(sql, workspace_id, source_id, path):
        return str(text)
    raise Refusal(f"{path[:200]} is not among the files that are searched. It may have been moved or deleted.")


async def versions(workspace_id: int, source_id: int | None) -> dict[str, str]:
    rows = await fetch(f"SELECT path, version FROM indexed_document WHERE {IN_SOURCE}", workspace_id, source_id)
    return {row["path"]: row["version"] for row in rows}


async def put(workspace_id: int, documents: Iterable[Document]) -> None:
    """Replaces by source and path. Each batch is found by its words as soon as it has been committed."""
    for batch in _in_batches({(each.source, well_formed(each.path)): each for each in documents}.values()):
        texts = [each.text[:LONGEST_TEXT] for each in batch]
        bags = await index_entries.count(
            [weights.fields(each.kind, each.path, each.title, text) for each, text in zip(batch, texts, strict=True)]
        )
        rows = [
            (each.kind, each.source, *map(well_formed, (each.path, each.title, text, each.version)), bag)
            for each, text, bag in zip(batch, texts, bags, strict=True)
        ]
        async with changing(workspace_id):
            await fetch(PUT, workspace_id, *zip(*rows, strict=True))
            await signal(index_entries.TOPIC, workspace_id)


async def remove(workspace_id: int, source_id: int | None, paths: Collection[str]) -> None:
    if paths:
        async with changing(workspace_id):
            await fetch(
                f"{REMOVE} WHERE {IN_SOURCE} AND path = ANY($3)", workspace_id, source_id, [*map(well_formed, paths)]
            )


async def drop_removed_sources(workspace_id: int) -> None:
    for (source_id,) in await fetch("SELECT id FROM source WHERE workspace = $1 AND removed", workspace_id):
        await remove(workspace_id, source_id, await versions(workspace_id, source_id))


async def changes(workspace_id: int, after: int, limit: int) -> list[Entry]:
    rows = await fetch(CHANGES, workspace_id, after, limit)
    return [Entry._make([*row[:5], weights.traits(*row[5:])]) for row in rows]


def backlog(workspace_id: int) -> Backlog:
    return Backlog("pages and files", partial(_unembedded, workspace_id), _read, partial(_store, workspace_id))


async def _unembedded(workspace_id: int, stamp: str) -> list[int]:
    sql = "SELECT id FROM indexed_document WHERE workspace = $1 AND kind <> '' AND stamp <> $2 ORDER BY kind DESC, id"
    return [row[0] for row in await fetch(sql, workspace_id, stamp)]


async def _read(ids: Sequence[int]) -> list[Unembedded]:
    sql = "SELECT id, revision, kind, path, title, text FROM indexed_document WHERE id = ANY($1) AND kind <> ''"
    rows = await fetch(sql, ids)
    return await asyncio.to_thread(lambda: [Unembedded(row[0], row[1], weights.embedded(*row[2:])) for row in rows])


async def _store(workspace_id: int, batch: list[Unembedded], vectors: list[bytes], stamp: str) -> None:
    async with changing(workspace_id):
        await fetch(STORE_VECTORS, [each.id for each in batch], [each.revision for each in batch], vectors, stamp)


def _in_batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    for document in documents:
        batch.append(document)
        if len(batch) == DOCUMENTS_AT_ONCE or sum(len(each.text) for each in batch) >= CHARACTERS_AT_ONCE:
            yield batch
            batch = []
    if batch:
        yield batch
