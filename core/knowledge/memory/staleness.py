"""Marks a learning whose files have changed since it was learned."""

import re

from core.base.store.database import fetch
from core.base.system.git import GitFailure
from core.knowledge.generated import file_survey
from core.knowledge.memory.entries import Memory
from core.knowledge.source_files.file_trees import Commit, File, Tree
from core.team.workspace.sources import Source

MOST_FILES = 20

OF_SOURCE = "workspace = $1 AND kind = 'learning' AND source = $2"
PIN = "UPDATE memory SET files = $3, versions = $4, pinned = true WHERE id = $1 AND updated = $2"
MARK = "UPDATE memory SET stale = NOT stale, updated = now() WHERE id = ANY($1) AND pinned"


async def pin(source: Source, tree: Tree) -> None:
    """Works out which files each new learning is about, and how they were."""
    new = await Memory.query(f"SELECT * FROM memory WHERE {OF_SOURCE} AND NOT pinned", source.workspace, source.id)
    files = await tree.files() if new else {}
    for memory in new:
        then, changed = await _when_learned(memory, tree, files)
        paths = [path for path in _named(memory.text, then) or memory.files or changed if path in then][:MOST_FILES]
        await fetch(PIN, memory.id, memory.updated, paths, [then[path].version for path in paths])


async def review(source: Source) -> None:
    """Against the files as they were last synced."""
    sql = f"SELECT id, stale, files, versions FROM memory WHERE {OF_SOURCE} AND pinned"
    rows = await fetch(sql, source.workspace, source.id)
    known = await file_survey.versions(source, {path for row in rows for path in row["files"]})
    wrong = [
        memory_id
        for memory_id, is_stale, paths, versions in rows
        if is_stale != ([known[path][0] if path in known else "" for path in paths] != versions)
    ]
    if wrong:
        await fetch(MARK, wrong)


async def release(source: Source) -> None:
    """What was learned of a removed source is then offered with any, such as the same folder added again."""
    await fetch(f"UPDATE memory SET source = NULL WHERE {OF_SOURCE}", source.workspace, source.id)


async def _when_learned(memory: Memory, tree: Tree, files: dict[str, File]) -> tuple[dict[str, File], list[str]]:
    """The files as its change left them, which later merges may have altered already, and those that it changed."""
    if not memory.commit or not isinstance(tree, Commit):
        return files, []
    try:
        changed = await tree.repository.names("diff-tree", "-r", "-z", "--name-only", "--no-commit-id", memory.commit)
        return files if memory.commit == tree.commit else await Commit(tree.repository, memory.commit).files(), changed
    except GitFailure:
        return files, []


def _named(text: str, files: dict[str, File]) -> list[str]:
    """A file's bare name counts if no other has it."""
    names = dict.fromkeys(word.rstrip(".").removeprefix("./") for word in re.findall(r"[\w./@+-]+", text))
    found = []
    for name in names:
        alike = (
            [name] if name in files else [path for path in files if path.endswith(f"/{name}")] if "." in name else []
        )
        found += alike if len(alike) == 1 else []
    return found
