"""File tools, confined to the agent's views. A file keeps its encoding, its BOM and its line ends."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from core.base.edits import documents
from core.base.edits.documents import Document
from core.base.edits.folder import LARGEST_FILE
from core.base.engines.common import images, token_sizes
from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_files import NotText
from core.base.system.text_length import clip, counted
from core.control.tools import file_search, forge_tools, line_numbers
from core.control.tools.arguments import OptionalNumber
from core.control.tools.file_search import Query
from core.control.tools.tool import ToolUse, TurnContext
from core.work.checkouts import ignored_files
from core.work.repositories import folders

LONGEST_PAGE = 24_000
UNCHANGED = "Nothing changed in {}. A file keeps its encoding, BOM and line ends: only a command converts one."


async def read_file(use: ToolUse, path: str, start_line: OptionalNumber = None, end_line: OptionalNumber = None) -> str:
    """Read a text file with its lines numbered, look at an image, or list a folder."""
    first = max(start_line or 1, 1)
    last = end_line if end_line and end_line > 0 else None
    if last and last < first:
        raise Refusal(f"end_line is the number of the last line to read, so it cannot be below start_line, {first}.")
    target, longest = locate(use.context, path), token_sizes.share(use.context.window, LONGEST_PAGE)
    if target.is_dir():
        names = sorted(
            child.name + ("/" if child.is_dir() else "") for child in target.iterdir() if child.name != ".git"
        )
        page = _page([f"{name}\n" for name in names[first - 1 : last]], first, len(names), longest)
        return page or (f"The folder has only {counted(len(names), 'name')}." if names else "The folder is empty.")
    if target.is_file() and images.is_image(target):
        try:
            use.images.append(await images.load(target))
        except images.Unshowable as reason:
            raise Refusal(f"{path} cannot be shown: {reason}.") from None
        return f"{path} is an image, shown below in this turn only."
    return numbered_page(use.context, await asyncio.to_thread(_read, target, path), first, last)


def numbered_page(context: TurnContext, document: Document, first: int, last: int | None = None) -> str:
    """As many of those lines as the model has room for."""
    longest = token_sizes.share(context.window, LONGEST_PAGE)
    wanted = slice(first - 1, min(last or len(document.lines), first + longest))
    lines = [well_formed(line + end) for line, end in zip(document.lines[wanted], document.ends[wanted], strict=True)]
    if not lines:
        return f"The file has only {counted(len(document.lines), 'line')}." if document.lines else "The file is empty."
    if not document.is_ended and first + len(lines) > len(document.lines):
        lines[-1] = lines[-1].removesuffix(document.ends[-1])
    return _page(line_numbers.before_each(lines, first), first, len(document.lines), longest)


async def search_files(
    use: ToolUse, pattern: str = "", path: str = ".", glob: str = "", context: OptionalNumber = None
) -> str:
    """Find the lines that match a regular expression, with `context` lines around each, in the files that match
    `glob`, such as *.{ts,tsx}. With no pattern, list those files."""
    target = locate(use.context, path or ".")
    if not target.exists():
        raise Refusal(f"There is nothing at {path}.")
    query = Query(pattern, glob.strip().removeprefix(f"{path.rstrip('/')}/" if path else ""), context or 0)
    return await file_search.matches(use.context, query, target, path) or "Nothing matches."


async def write_file(use: ToolUse, path: str, content: str) -> str:
    """Create a file, or replace all of it."""
    await forge_tools.require_its_try(use.context)
    target = _writable(use.context.views, path)
    before = await asyncio.to_thread(documents.content_at, target)
    with _naming(path):
        after = await asyncio.to_thread(_overwritten, before, content.encode(errors="replace").decode())
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(after)
    is_undone = after == before and after != content.encode(errors="replace")
    return await _with_warning(use.context, target, UNCHANGED.format(path) if is_undone else f"Wrote {path}.")


async def edit_file(use: ToolUse, path: str, old: str, new: str, replace_all: bool = False) -> str:
    """Replace `old` with `new`, both without line numbers. `old` must occur once, unless `replace_all`."""
    await forge_tools.require_its_try(use.context)
    target = _writable(use.context.views, path)
    document = await asyncio.to_thread(_read, target, path)
    edited, note = await asyncio.to_thread(_edited, path, document, old, new, replace_all)
    with _naming(path):
        after = await asyncio.to_thread(edited.as_bytes)
    if after == document.file.data:
        return UNCHANGED.format(path)
    await use.begin()
    target.write_bytes(after)
    return await use.keep(await _with_warning(use.context, target, f"Edited {path}.{note}"))


def locate(context: TurnContext, path: str) -> Path:
    """A path that is not in the working folder may start with a source's name. /tmp is that of its commands."""
    try:
        target = context.views.resolve(path)
    except Refusal:
        tmp = context.commands.tmp
        if not (tmp and context.machine.runner.has_own_network and path.startswith("/tmp/")):
            raise
        return Views(tmp, tmp, readable=(tmp,)).resolve(path.removeprefix("/tmp/"))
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


def _overwritten(before: bytes, content: str) -> bytes:
    with suppress(NotText):
        line_numbers.refuse_pasted(content, Document.of(before))
    return documents.overwritten(before, content)


def _edited(path: str, document: Document, old: str, new: str, replace_all: bool) -> tuple[Document, str]:
    """With what the model should know of how it went."""
    text, old, new, note = document.text, document.plain(old), document.plain(new), ""
    if old not in text and line_numbers.are_pasted(old, document):
        old, new, note = line_numbers.without(old), line_numbers.without(new), " Your line numbers were left out."
    with _naming(path):
        line_numbers.refuse_pasted(new, document)
    places = line_numbers.where(text, old)
    if not places:
        note += " `old` differed from it in spacing or a slip, and `new` was fitted to the file."
        return _loosely_edited(path, document, old, new), note
    named = ", ".join(map(str, dict.fromkeys(places[: line_numbers.MOST_NAMED])))
    named += " and on" if len(places) > line_numbers.MOST_NAMED else ""
    if len(places) > 1 and not replace_all:
        raise Refusal(
            f"`old` occurs more than once in {path}, at lines {named}. Include more of the lines around it, "
            "or set replace_all."
        )
    if replace_all:
        note += f" Replaced in {counted(text.count(old), 'place')}, at lines {named}."
    return document.rewritten(text.replace(old, new)), note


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


def _page(lines: list[str], first: int, total: int, longest: int) -> str:
    """As many of `lines` as fit. They begin at line `first` of `total`."""
    count = size = 0
    while count < len(lines) and (count == 0 or size + len(lines[count]) <= longest):
        size, count = size + len(lines[count]), count + 1
    last, page = first + count - 1, clip("".join(lines[:count]), LONGEST_PAGE)
    if count < len(lines):
        return f"{page}\n[Lines {first}-{last} of {total}. Read on with start_line={last + 1}.]"
    return f"{page}\n[Lines {first}-{last} of {total}.]" if lines and last < total else page
