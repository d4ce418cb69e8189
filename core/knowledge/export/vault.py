"""An Obsidian vault that follows the workspace."""

import asyncio
from pathlib import Path

from piccolo.columns import Text

from core.base.store.database import fetch
from core.base.store.rows import Row, link
from core.knowledge.export import file_names, memory_files
from core.knowledge.export.outlet import Outlet, digest
from core.knowledge.wiki import markup, pages, titles
from core.knowledge.wiki.markup import Link
from core.team.workspace import sources
from core.team.workspace.sources import Source
from core.team.workspace.workspaces import Workspace

AT_ONCE = 50
EVERY_PAGE = "SELECT id, title, kind, extract(epoch FROM updated)::text FROM page WHERE workspace = $1 ORDER BY id"


class Vault(Row):
    workspace = link(Workspace)
    folder = Text()

    rules = ("CREATE UNIQUE INDEX vault_one ON vault (workspace)",)


async def folder_of(workspace_id: int) -> Path | None:
    found = await Vault.first("SELECT * FROM vault WHERE workspace = $1", workspace_id)
    return Path(found.folder) if found else None


async def keep_at(workspace_id: int, folder: Path | None) -> None:
    await fetch("DELETE FROM vault WHERE workspace = $1", workspace_id)
    if folder:
        await Vault.add(workspace=workspace_id, folder=str(folder))


async def source_around(workspace_id: int, folder: Path) -> Source | None:
    """A source that holds an export would be indexed with it, and the two would grow without end."""
    return next((source for source in await sources.of(workspace_id) if folder.is_relative_to(source.folder)), None)


async def update(workspace: Workspace, folder: Path, *, everything: bool) -> Outlet:
    """Only the pages that changed, unless `everything` also puts back files that were deleted."""
    outlet = Outlet(workspace.id, folder, "vault")
    rows, stamps = await fetch(EVERY_PAGE, workspace.id), await outlet.stamps()
    paths = await asyncio.to_thread(file_names.allot, [(row[0], row[1], row[2]) for row in rows])
    leads = await _leads(workspace.id, paths)
    wanted = {f"{paths[row[0]]}.md": f"{row[0]} {row[3]} {leads.get(row[0], '')}" for row in rows}
    remembered = await memory_files.of(workspace)
    await outlet.remove(stamps.keys() - wanted.keys() - remembered.keys())
    await outlet.write(await _linked(workspace.id, remembered, paths))
    due = [page_id for page_id, path in paths.items() if everything or stamps.get(f"{path}.md") != wanted[f"{path}.md"]]
    for start in range(0, len(due), AT_ONCE):
        texts = {f"{paths[page.id]}.md": page.text for page in await pages.with_ids(due[start : start + AT_ONCE])}
        await outlet.write(await _linked(workspace.id, texts, paths), wanted)
    return outlet


async def _leads(workspace_id: int, paths: dict[int, str]) -> dict[int, str]:
    """For each written page, a digest of where its links lead, which changes when other pages come, go or move."""
    written = await fetch("SELECT id, links FROM page WHERE workspace = $1 AND body <> ''", workspace_id)
    found = await pages.resolve(workspace_id, {name for _, names in written for name in names})
    files = {name: paths.get(page_id) for name, (page_id, _) in found.items()}
    return {page_id: digest(ascii([files.get(name) for name in names]).encode()) for page_id, names in written}


async def _linked(workspace_id: int, texts: dict[str, str], paths: dict[int, str]) -> dict[str, str]:
    """Obsidian finds a note only by its file's name, never by a title or an alias."""
    found = await pages.resolve(workspace_id, {name for text in texts.values() for name in markup.targets(text)})

    def change(link: Link) -> Link | None:
        page_id, _ = found.get(titles.key(link.target), (0, ""))
        return link.to(paths[page_id]) if page_id in paths else None

    return {path: markup.relink(text, change) + "\n" for path, text in texts.items()}
