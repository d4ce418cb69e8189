"""What was last seen of each file of a source. A row is undrawn until its page is made, so a kill loses none."""

import json
import posixpath
from collections.abc import Collection, Sequence

from piccolo.columns import Array, Boolean, Text

from core.base.store.database import fetch, transaction
from core.base.store.rows import Row, link
from core.base.system.text import well_formed
from core.knowledge.generated import import_targets
from core.knowledge.outlines import languages
from core.knowledge.outlines.shapes import Outline
from core.knowledge.source_files.skip_rules import LONGEST_PATH, is_doc
from core.team.workspace.sources import Source


class SourceFile(Row):
    source = link(Source)
    path = Text()
    folder = Text()
    version = Text()
    """Empty once it has gone from the source."""
    counts = Boolean()
    """Otherwise it was skipped for its content, and is kept only so that it is not read again."""
    summary = Text()
    outline = Text()
    wants = Array(Text())
    """The last names of what it imports, by which it is found when such a file comes or goes."""
    notable = Boolean()
    """Whether the overviews need it."""
    drawn = Boolean()

    rules = (
        "CREATE UNIQUE INDEX source_file_path ON source_file (source, path)",
        "CREATE INDEX source_file_folder ON source_file (source, folder)",
        "CREATE INDEX source_file_wants ON source_file USING gin (wants) WHERE drawn",
        "CREATE INDEX source_file_notable ON source_file (source) WHERE notable",
        "CREATE INDEX source_file_undrawn ON source_file (source) WHERE NOT drawn",
    )


PUT = """
    INSERT INTO source_file (source, path, folder, version, counts, summary, outline, wants, notable)
    SELECT $1, * FROM json_to_recordset($2) AS given (
        path text, folder text, version text, counts boolean, summary text, outline text, wants text[], notable boolean
    ) ON CONFLICT (source, path) DO UPDATE SET (version, counts, summary, outline, wants, notable, drawn) = (
        EXCLUDED.version, EXCLUDED.counts, EXCLUDED.summary, EXCLUDED.outline, EXCLUDED.wants, EXCLUDED.notable, false
    )"""
UNDRAW = "UPDATE source_file SET drawn = false WHERE source = $1 AND drawn AND wants && $2"


async def versions(source: Source, paths: Collection[str] | None = None) -> dict[str, tuple[str, bool]]:
    """Each file's version, and whether it counts."""
    sql = "SELECT path, version, counts FROM source_file WHERE source = $1 AND version <> ''"
    rows = await (
        fetch(sql, source.id) if paths is None else fetch(f"{sql} AND path = ANY($2)", source.id, list(paths))
    )
    return {path: (version, counts) for path, version, counts in rows}


async def counting(source: Source) -> set[str]:
    return set(
        (await fetch("SELECT array(SELECT path FROM source_file WHERE source = $1 AND counts)", source.id))[0][0]
    )


async def as_seen_from_above(source: Source, paths: Collection[str]) -> set[tuple[object, ...]]:
    """All that the pages of folders and the overviews take from these files."""
    sql = """SELECT path, summary, CASE WHEN notable THEN outline END FROM source_file
             WHERE source = $1 AND path = ANY($2) AND counts"""
    return set(map(tuple, await fetch(sql, source.id, list(paths))))


async def put(source: Source, files: Sequence[tuple[str, str, Outline | None]], *, come_or_gone: list[str]) -> None:
    """Each is a path, a version, and an outline if the file counts."""
    async with transaction():
        await fetch(PUT, source.id, json.dumps([_row(*file) for file in files], ensure_ascii=False))
        if come_or_gone:
            await fetch(
                UNDRAW, source.id, list({name for path in come_or_gone for name in import_targets.known_as(path)})
            )


async def undrawn(source: Source) -> list[str]:
    return [row[0] for row in await fetch("SELECT path FROM source_file WHERE source = $1 AND NOT drawn", source.id)]


async def mark_drawn(source: Source, paths: Collection[str]) -> None:
    about = "source = $1 AND path = ANY($2)"
    await fetch(f"DELETE FROM source_file WHERE {about} AND version = ''", source.id, list(paths))
    await fetch(f"UPDATE source_file SET drawn = true WHERE {about}", source.id, list(paths))


async def outlines(source: Source, paths: Collection[str]) -> dict[str, Outline]:
    sql = "SELECT path, outline FROM source_file WHERE source = $1 AND path = ANY($2) AND counts"
    return {path: Outline.load(outline) for path, outline in await fetch(sql, source.id, list(paths))}


async def notable(source: Source) -> dict[str, Outline]:
    """Manifests, programs and the README, nearest the top first."""
    rows = await fetch("SELECT path, outline FROM source_file WHERE source = $1 AND notable", source.id)
    return {path: Outline.load(outline) for path, outline in sorted(rows, key=lambda row: (row[0].count("/"), row[0]))}


async def summaries(source: Source, folders: Collection[str]) -> dict[str, str]:
    sql = "SELECT path, summary FROM source_file WHERE source = $1 AND folder = ANY($2) AND summary <> ''"
    return {row[0]: row[1] for row in await fetch(sql, source.id, list(folders))}


async def forget(source: Source) -> None:
    await fetch("DELETE FROM source_file WHERE source = $1", source.id)


def _row(path: str, version: str, outline: Outline | None) -> dict[str, object]:
    seen = outline or Outline()
    is_start = seen.is_program and not languages.is_test(path)
    wanted = {posixpath.basename(module) for each in seen.imports for module in each.modules}
    return {
        "path": path,
        "folder": posixpath.dirname(path),
        "version": version,
        "counts": outline is not None,
        "summary": well_formed(seen.summary),
        "outline": seen.dump(),
        "wants": [well_formed(name) for name in wanted if len(name) <= LONGEST_PATH],
        "notable": bool(seen.manifest or is_start or (is_doc(path) and path.lower().startswith(("readme", "contrib")))),
    }
