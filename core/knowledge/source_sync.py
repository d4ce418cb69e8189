"""Brings the search index and the generated pages up to a source's files, touching only what changed."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from core.base.store.database import fetch
from core.base.system.helper_process import Worker
from core.base.system.text import well_formed
from core.knowledge.generated import file_survey, page_refresh, watermark
from core.knowledge.index import documents
from core.knowledge.index.documents import Document
from core.knowledge.memory import staleness
from core.knowledge.outlines import outliner
from core.knowledge.source_files import file_trees
from core.knowledge.source_files.file_trees import Commit, File, Tree
from core.knowledge.source_files.skip_rules import is_doc
from core.knowledge.wiki import generated
from core.team.workspace.sources import Source

Progress = Callable[[str, int, int], None]
"""What is being worked through, how many are done, and of how many."""

WORTH_ANALYZING = 500
LEFT_BEHIND = """
    SELECT * FROM source WHERE workspace = $1 AND removed AND (
        EXISTS (SELECT FROM source_file WHERE source = source.id) OR EXISTS (SELECT FROM page WHERE source = source.id)
    )"""


@dataclass(frozen=True)
class Synced:
    source: str
    files: int = 0
    read: int = 0
    removed: int = 0
    pages: int = 0
    """How many were made or changed."""
    problem: str = ""


@dataclass(frozen=True)
class _Difference:
    changed: list[File]
    gone: list[str]
    is_all_else_drawn: bool = False


async def sync(source: Source, tree: Tree, parser: Worker, progress: Progress) -> Synced:
    """Each batch commits by itself. A sync that was killed leaves no watermark, so the next compares every file."""
    await staleness.pin(source, tree)
    last = await watermark.find(source)
    if isinstance(tree, Commit) and last == tree.commit:
        synced = Synced(source.name, len(await file_survey.counting(source)))
    else:
        difference = await _since(source, tree, last) or await _of_every_file(source, tree)
        await watermark.remove(source)
        synced = await _apply(source, tree, difference, parser, progress)
        if isinstance(tree, Commit):
            await watermark.place(source, tree.commit)
    await staleness.review(source)
    return synced


async def _since(source: Source, tree: Tree, commit: str) -> _Difference | None:
    if not commit or not isinstance(tree, Commit) or (paths := await tree.changed_since(commit)) is None:
        return None
    files, known = await tree.files_among(paths), await file_survey.versions(source, [*map(well_formed, paths)])
    return _Difference(list(files.values()), [path for path in known if path not in files], is_all_else_drawn=True)


async def _of_every_file(source: Source, tree: Tree) -> _Difference:
    files = await tree.files()
    known, indexed = await file_survey.versions(source), await documents.versions(source.workspace, source.id)
    changed = [
        file
        for path, file in files.items()
        if known.get(path) != (file.version, path in indexed) or indexed.get(path, file.version) != file.version
    ]
    return _Difference(changed, [path for path in known.keys() | indexed.keys() if path not in files])


async def _apply(source: Source, tree: Tree, difference: _Difference, parser: Worker, progress: Progress) -> Synced:
    changed, gone = difference.changed, difference.gone
    watched = [*gone, *(file.path for file in changed)] if difference.is_all_else_drawn else []
    before = await file_survey.as_seen_from_above(source, watched)
    await documents.remove(source.workspace, source.id, gone)
    await file_survey.put(source, [(path, "", None) for path in gone], come_or_gone=gone)
    counting, done = await file_survey.counting(source), 0
    for batch in file_trees.in_batches(changed):
        await _take_in(source, batch, await file_trees.texts(tree, batch), parser, counting)
        progress(f"files of {source.name}", done := done + len(batch), len(changed))
    if len(changed) >= WORTH_ANALYZING:
        await fetch("ANALYZE source_file")  # or the planner takes it for as small as it was
    above_too = not difference.is_all_else_drawn or before != await file_survey.as_seen_from_above(source, watched)
    pages = await page_refresh.redraw(
        source, counting, partial(progress, f"pages of {source.name}"), above_too=above_too
    )
    return Synced(source.name, len(counting), len(changed), len(gone), pages)


async def forget_removed(workspace_id: int) -> None:
    await documents.drop_removed_sources(workspace_id)
    for source in await Source.query(LEFT_BEHIND, workspace_id):
        await watermark.remove(source)
        await generated.withdraw(source, None)
        await staleness.release(source)
        await file_survey.forget(source)


async def _take_in(
    source: Source, batch: list[File], texts: list[str | None], parser: Worker, counting: set[str]
) -> None:
    read = {file.path: text for file, text in zip(batch, texts, strict=True) if text is not None}
    skipped = [file.path for file in batch if file.path not in read]
    await documents.remove(source.workspace, source.id, skipped)
    found = [_document(source, file, read[file.path]) for file in batch if file.path in read]
    outlining = asyncio.create_task(outliner.outlines(parser, read))
    try:
        await documents.put(source.workspace, found)
        outlines = await outlining
    finally:
        outlining.cancel()
    come_or_gone = [file.path for file in batch if (file.path in read) != (file.path in counting)]
    await file_survey.put(
        source, [(file.path, file.version, outlines.get(file.path)) for file in batch], come_or_gone=come_or_gone
    )
    counting.symmetric_difference_update(come_or_gone)


def _document(source: Source, file: File, text: str) -> Document:
    return Document("doc" if is_doc(file.path) else "code", source.id, file.path, file.path, text, file.version)
