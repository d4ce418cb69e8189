"""File tools, confined to the agent's views. A file keeps its encoding, its BOM and its line ends."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from core.base.edits import documents
from core.base.edits.documents import Document
from core.base.edits.folder import LARGEST_FILE
from core.base.engines.common import images, token_sizes
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_files import NotText
from core.base.system.text_length import clip
from core.control.tools import file_search, forge_tools
from core.control.tools.tool import ToolUse, TurnContext
from core.work.checkouts import ignored_files
from core.work.repositories import folders

LONGEST_PAGE = 24_000
UNCHANGED = "Nothing changed in {}. A file keeps its encoding, BOM and line ends: only a command converts one."


async def read_file(use: ToolUse, path: str, start_line: int = 1) -> str:
    """Read a text file, a page at a time, look at an image, or list a folder."""
    target, longest = locate(use.context, path), token_sizes.share(use.context.window, LONGEST_PAGE)
    if target.is_dir():
        names = sorted(
            child.name + ("/" if child.is_dir() else "") for child in target.iterdir() if child.name != ".git"
        )
        return _page([f"{name}\n" for name in names], start_line, longest) or "The folder is empty."
    if target.is_file() and images.is_image(target):
        try:
            use.images.append(await images.load(target))
        except images.Unshowable as reason:
            raise Refusal(f"{path} cannot be shown: {reason}.") from None
        return f"{path} is an image, shown below in this turn only."
    text = well_formed((await asyncio.to_thread(_read, target, path)).file.text)
    return (
        _page(text.splitlines(keepends=True), start_line, longest)
        or "There is nothing there: the file is empty or shorter."
    )


async def search_files(use: ToolUse, pattern: str, path: str = ".") -> str:
    """Find the lines that match a regular expression, under `path`."""
    target = locate(use.context, path)
    if not target.exists():
        raise Refusal(f"There is nothing at {path}.")
    return await file_search.matches(use.context, pattern, target, path) or "Nothing matches."


async def write_file(use: ToolUse, path: str, content: str) -> str:
    """Create a file, or replace all of it."""
    await forge_tools.require_its_try(use.context)
    target = _writable(use.context.views, path)
    before = await asyncio.to_thread(documents.content_at, target)
    with _naming(path):
        after = await asyncio.to_thread(documents.overwritten, before, content.encode(errors="replace").decode())
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(after)
    is_undone = after == before and after != content.encode(errors="replace")
    return await _with_warning(use.context, target, UNCHANGED.format(path) if is_undone else f"Wrote {path}.")


async def edit_file(use: ToolUse, path: str, old: str, new: str) -> str:
    """Replace `old`, which must occur exactly once in the file, with `new`."""
    await forge_tools.require_its_try(use.context)
    target = _writable(use.context.views, path)
    document = await asyncio.to_thread(_read, target, path)
    text, old, new = document.text, document.plain(old), document.plain(new)
    first = text.find(old)
    if old and first >= 0 and text.find(old, first + 1) >= 0:
        raise Refusal(f"`old` occurs more than once in {path}. Include more of the lines around it.")
    if old and first >= 0:
        edited, note = await asyncio.to_thread(document.rewritten, text.replace(old, new)), ""
    else:
        edited = await asyncio.to_thread(_loosely_edited, path, document, old, new)
        note = " `old` differed from it in spacing or a slip, and `new` was fitted to the file."
    with _naming(path):
        after = await asyncio.to_thread(edited.as_bytes)
    if after == document.file.data:
        return UNCHANGED.format(path)
    await use.begin()
    target.write_bytes(after)
    return await use.keep(await _with_warning(use.context, target, f"Edited {path}.{note}"))


def locate(context: TurnContext, path: str) -> Path:
    """A path that is not in the working folder may start with a source's name."""
    target = context.views.resolve(path)
    first, _, rest = path.partition("/")
    for source in context.sources:
        if source.name == first and not target.exists():
            is_own = context.source and source.id == context.source.id
            root = context.views.cwd if is_own else folders.reading_copy(context.machine.settings.home, source)
            return context.views.resolve(str(root / rest))
    return target


async def _with_warning(context: TurnContext, target: Path, result: str) -> str:
    return f"{result} {await ignored_files.warning_about(context.machine, context.views, target)}".rstrip()


@contextmanager
def _naming(path: str) -> Iterator[None]:
    try:
        yield
    except Refusal as refusal:
        raise Refusal(f"{path} was not changed. {refusal}") from None


def _loosely_edited(path: str, document: Document, old: str, new: str) -> Document:
    from core.base.edits import applier

    if not old.strip():
        raise Refusal(f"`old` is not in {path}. Read the file, and copy the text exactly.")
    try:
        return applier.replace_lines(path, document, old, new)
    except Refusal as refusal:
        raise Refusal(f"`old` is not in {path} as you wrote it. {refusal}") from None


def _writable(views: Views, path: str) -> Path:
    target = views.resolve(path, write=True)
    if target.exists() and not target.is_file():
        raise Refusal(f"{path} is not a regular file.")
    return target


def _read(target: Path, path: str) -> Document:
    if not target.is_file():
        raise Refusal(f"There is no file at {path}. Give read_file a folder to list it.")
    if target.stat().st_size > LARGEST_FILE:
        raise Refusal(f"{path} is over {LARGEST_FILE // 2**20} MB: use search_files to find what you need in it.")
    try:
        return Document.of(target.read_bytes())
    except NotText:
        raise Refusal(f"{path} is not a text file.") from None


def _page(lines: list[str], start_line: int, longest: int) -> str:
    first = last = max(start_line, 1) - 1
    size = 0
    while last < len(lines) and (last == first or size + len(lines[last]) <= longest):
        size, last = size + len(lines[last]), last + 1
    more = (
        f"\n[Lines {first + 1}-{last} of {len(lines)}. Read on with start_line={last + 1}.]"
        if last < len(lines)
        else ""
    )
    return clip("".join(lines[first:last]), LONGEST_PAGE) + more
