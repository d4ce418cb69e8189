"""The knowledge as a few large files, since NotebookLM's free plan takes 50 sources of 500,000 words each."""

from collections.abc import AsyncIterator
from pathlib import Path

from core.base.store.database import fetch
from core.knowledge.export import memory_files
from core.knowledge.export.outlet import Outlet
from core.knowledge.wiki import markup, pages
from core.team.workspace.workspaces import Workspace

MOST_FILES = 50
MOST_CHARACTERS = 1_000_000
"""Every word but the last is followed by a space, so these cannot hold more than 500,000."""
AT_ONCE = 50

GROUPS = {"notes": "body <> '' OR kind = 'overview'", "docs": "kind = 'doc'", "code": "true"}


async def write(workspace: Workspace, folder: Path) -> tuple[Outlet, int]:
    """Also gives the number of pages for which there was no room. Those of code are the first to go."""
    outlet, names, left_out = Outlet(workspace.id, folder, "bundle"), list[str](), 0
    async for group, texts in _files(workspace):
        if len(names) == MOST_FILES:
            left_out += len(texts)
        else:
            names.append(f"{len(names) + 1:02}-{group}.md")
            await outlet.write({names[-1]: "".join(texts)})
    await outlet.remove((await outlet.stamps()).keys() - set(names))
    return outlet, left_out


async def _files(workspace: Workspace) -> AsyncIterator[tuple[str, list[str]]]:
    current, texts, size = "", list[str](), 0
    async for group, whole in _texts(workspace):
        text = markup.as_words(whole) + "\n\n"
        for piece in (text[start : start + MOST_CHARACTERS] for start in range(0, len(text), MOST_CHARACTERS)):
            if texts and (group != current or size + len(piece) > MOST_CHARACTERS):
                yield current, texts
                texts, size = [], 0
            current, size = group, size + len(piece)
            texts.append(piece)
    yield current, texts


async def _texts(workspace: Workspace) -> AsyncIterator[tuple[str, str]]:
    for text in (await memory_files.of(workspace)).values():
        yield "memory", text
    done: set[int] = set()
    for group, condition in GROUPS.items():
        rows = await fetch(f"SELECT id FROM page WHERE workspace = $1 AND ({condition}) ORDER BY title", workspace.id)
        ids = [row[0] for row in rows if row[0] not in done]
        done.update(ids)
        for start in range(0, len(ids), AT_ONCE):
            for page in await pages.with_ids(ids[start : start + AT_ONCE]):
                yield group, f"# {page.title}\n\n{page.text}"
