"""A change with everything but its tests taken out, as a commit."""

import os
from collections.abc import Mapping

from core.base.system.git import Repository


async def make(mirror: Repository, base: str, commit: str, undo: Mapping[str, str | None]) -> str:
    """`undo` is that of `Findings`."""
    raw = await mirror.names("diff", "-z", "--raw", "--no-abbrev", "--no-renames", base, commit)
    entries = []
    for header, path in zip(raw[::2], raw[1::2], strict=True):
        if path not in undo:
            continue
        old_mode, new_mode, old_blob, *_ = header.removeprefix(":").split()
        text = undo[path]
        if text is None:  # mode 000000 removes a file that the base lacks
            entries.append(f"{old_mode} {old_blob}\t{path}\0")
        else:
            blob = await mirror.run("hash-object", "-w", "--stdin", stdin=text)
            entries.append(f"{new_mode} {blob}\t{path}\0")
    async with mirror.index_at(commit) as index:
        await mirror.run("update-index", "-z", "--index-info", stdin=os.fsencode("".join(entries)), env=index)
        tree = await mirror.run("write-tree", env=index)
    message = await mirror.run("log", "-1", "--format=%B", commit)
    return await mirror.run("commit-tree", tree, "-p", base, stdin=message)
