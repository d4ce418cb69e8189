"""Exporting and importing knowledge. These reach the machine's folders, so they are for whoever runs it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path

from core.base.store.database import OUTAGES
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.control.actions.knowledge import index_acts, wiki_acts
from core.knowledge import skills
from core.knowledge.export import bundle, notes, outlet, slash_command, vault
from core.knowledge.export.notes import Note
from core.knowledge.export.outlet import Outlet
from core.knowledge.wiki import page_edits, pages
from core.team.permissions.rights import as_person
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import Workspace


@dataclass
class Imported:
    written: int = 0
    unchanged: int = 0
    skipped: dict[str, str] = field(default_factory=dict)
    """Why, by path."""
    damaged: list[str] = field(default_factory=list)
    """Those that were written although some of their characters are lost."""


async def keep_vault(person: Person, workspace: Workspace, home: Path, folder: Path) -> Outlet:
    async with _exporting(person, workspace, home, folder) as folder:
        done = await vault.update(workspace, folder, everything=True)
        async with as_person(person, workspace.id, "owner"):
            await vault.keep_at(workspace.id, folder)
    return done


async def stop_vault(person: Person, workspace_id: int) -> Path:
    async with as_person(person, workspace_id, "owner"):
        if not (folder := await vault.folder_of(workspace_id)):
            raise Refusal("No vault is being kept up to date.")
        await vault.keep_at(workspace_id, None)
    return folder


async def write_bundle(person: Person, workspace: Workspace, home: Path, folder: Path) -> tuple[Outlet, int]:
    async with _exporting(person, workspace, home, folder) as folder:
        return await bundle.write(workspace, folder)


async def export_skill(person: Person, workspace: Workspace, home: Path, name: str, folder: Path | None) -> Path:
    await _require_operator(person, workspace)
    skill = await skills.named(workspace.id, name)
    folder = folder or slash_command.usual_folder()
    async with _exporting(person, workspace, home, folder, may_be_read_back=True) as folder:
        commands, file = Outlet(workspace.id, folder, "skill"), folder / f"{skill.name}.md"
        await commands.write({file.name: slash_command.text_of(skill)})
    if commands.left_alone:
        raise Refusal(f"{file} is not as pocketcrew wrote it, so it was left alone: move it, or choose another folder.")
    return file


async def import_notes(person: Person, workspace: Workspace, place: Path, *, replace: bool) -> Imported:
    """Each note commits by itself, so after a kill the same command does the rest."""
    await _require_operator(person, workspace)
    result, seen = Imported(), dict[int, str]()
    async for note in notes.read(place.expanduser().resolve(), await outlet.every_digest(workspace.id)):
        try:
            async with as_person(person, workspace.id, "member"):
                is_new = await _import(person, workspace.id, note, seen, replace=replace)
        except Refusal as refusal:
            result.skipped[note.path] = str(refusal)
        else:
            result.written, result.unchanged = result.written + is_new, result.unchanged + (not is_new)
            result.damaged += [note.path] if note.has_stray_bytes else []
    return result


async def _import(person: Person, workspace_id: int, note: Note, seen: dict[int, str], *, replace: bool) -> bool:
    if note.problem:
        raise Refusal(note.problem)
    old = await pages.titled(workspace_id, note.title)
    if old and old.id in seen:
        raise Refusal(f"It would be the same page as {seen[old.id]}: rename one.")
    page = await page_edits.save(workspace_id, note.title, note.text, wiki_acts.author(person))
    is_new = not old or page.body != old.body
    if old and old.body and is_new and not replace:
        raise Refusal(f"The page {old.title} has other text: --replace makes this its next revision.")
    seen[page.id] = note.path
    return is_new


@asynccontextmanager
async def _exporting(
    person: Person, workspace: Workspace, home: Path, folder: Path, *, may_be_read_back: bool = False
) -> AsyncIterator[Path]:
    await _require_operator(person, workspace)
    folder = folder.expanduser().resolve()
    if folder.is_relative_to(home) or str(folder) != well_formed(str(folder)):
        raise Refusal(f"{folder} cannot take an export: choose a folder with a plain name, outside the state folder.")
    if not may_be_read_back and (source := await vault.source_around(workspace.id, folder)):
        raise Refusal(f"{folder} is in the source {source.name}, which would read the export back: choose another.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        async with index_acts.alone(home, f"export-{workspace.id}"):
            yield folder
    except OUTAGES:
        raise
    except OSError as error:
        raise Refusal(
            f"{error.filename or folder} cannot be written ({error.strerror}): choose another folder."
        ) from None


async def _require_operator(person: Person, workspace: Workspace) -> None:
    await people.require(person, workspace, "owner")
    if not person.operator:
        raise Refusal("Only whoever runs this installation can use its folders.")
