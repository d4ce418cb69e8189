"""Finds keys in what is said about a change, which reaches its reviewer and its remote too."""

import re

from core.base.system.git import Repository
from core.work.proof.inspection import inspector

_LONG_WORD = re.compile(r"[A-Za-z0-9]{16}")


async def find(mirror: Repository, text: str) -> list[str]:
    """Their kinds. The text is read as a change that adds it as a file."""
    if not _LONG_WORD.search(text):
        return []
    blob = await mirror.run("hash-object", "-w", "--stdin", stdin=text)
    before = await mirror.run("mktree", stdin="")
    after = await mirror.run("mktree", stdin=f"100644 blob {blob}\twords.md\n")
    return [each.kind for each in (await inspector.inspect(mirror, before, after, "")).secrets]
