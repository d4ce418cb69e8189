"""Redraws the pages of the files that changed, of the folders above them, and the overviews."""

import asyncio
import posixpath
from collections.abc import Callable, Collection, Iterator

from core.knowledge.generated import file_pages, file_survey, overviews
from core.knowledge.generated.source_map import Atlas
from core.knowledge.wiki import generated
from core.team.workspace.sources import Source

PAGES_AT_ONCE = 25


async def redraw(
    source: Source, paths: Collection[str], progress: Callable[[int, int], None], *, above_too: bool
) -> int:
    """`paths` are all the files that count. Returns how many pages changed. It is safe to repeat after a kill."""
    atlas, undrawn = Atlas(source, paths, await file_survey.notable(source)), await file_survey.undrawn(source)
    done = 0
    if undrawn:
        progress(done, len(undrawn))
    changed = await _draw_above(atlas, undrawn) if above_too else 0
    for some in _slices(undrawn):
        outlines = await file_survey.outlines(source, [path for path in some if atlas.has_page(path)])
        changed += await generated.put(source, await asyncio.to_thread(file_pages.of_files, atlas, outlines))
        await file_survey.mark_drawn(source, some)
        done += len(some)
        progress(done, len(undrawn))
    return changed


async def _draw_above(atlas: Atlas, undrawn: list[str]) -> int:
    """The overviews and the folders. Pages whose file or folder has gone are withdrawn."""
    source = atlas.source
    summaries = await file_survey.summaries(source, ["", *await asyncio.to_thread(lambda: atlas.top_folders)])
    changed = await generated.put(source, await asyncio.to_thread(overviews.every, atlas, summaries))
    folders = {folder for path in undrawn for folder in _above(path)}
    for some in _slices([path for path in {*undrawn, *folders} if not atlas.has_page(path)]):
        await generated.withdraw(source, some)
    for some in _slices(sorted(folders.intersection(atlas.children))):
        summaries = await file_survey.summaries(source, some)
        changed += await generated.put(source, [file_pages.of_folder(atlas, folder, summaries) for folder in some])
    return changed


def _above(path: str) -> Iterator[str]:
    while path := posixpath.dirname(path):
        yield path


def _slices(paths: list[str]) -> Iterator[list[str]]:
    return (paths[start : start + PAGES_AT_ONCE] for start in range(0, len(paths), PAGES_AT_ONCE))
