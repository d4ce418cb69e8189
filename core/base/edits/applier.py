"""The applier: from blocks and files' bytes to new bytes, or to a refusal. It touches no file."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from core.base.edits import block_match, block_paths, blocks, nearest_lines, replacement_lines
from core.base.edits.blocks import Block, Edit
from core.base.edits.documents import Document
from core.base.edits.folder import Change
from core.base.system.refusal import Refusal

_PROSE = re.compile(r"(?i)(\.(md|markdown|mdx|rst|txt|adoc)|(^|/)[^./]+)$")
_ELISION = re.compile(
    r"(?i)\s*(#|//|/\*|<!--|--)?\s*[(\[]?(\.\.\.|…)\s*\(?(the )?(rest of|existing|remaining|unchanged|same as|other)\b"
    r"|\s*(#|//|/\*|<!--)\s*(rest of (the )?\w+ (remains |is |stays )?(unchanged|the same)|existing code (\.\.\.|here))"
)

Read = Callable[[str], tuple[str, bytes | None]]
"""Gives a path's one true name, and its content if there is such a file. It refuses a path that may not be edited."""


@dataclass
class _File:
    path: str
    data: bytes | None
    original: Document
    now: Document
    edits: set[Edit] = field(default_factory=set)


def apply(text: str, read: Read) -> list[Change]:
    """Blocks take effect in order, each on what those before it left."""
    files = _Files(read)
    path = ""
    for number, block in enumerate(blocks.parse(text), 1):
        names = block_paths.candidates(block.lead, path, files.has, is_new=not any(block.readings[0].search))
        try:
            path = _take(block, [files.get(name) for name in names])
        except Refusal as refusal:
            where = f" ({' or '.join(names)[:300]})" if names else ""
            raise Refusal(f"Block {number}{where} is refused, so no file was changed. {refusal}") from None
    return [change for file in files.opened.values() if file.edits and (change := _change(file)).after != file.data]


def replace_lines(path: str, document: Document, old: str, new: str) -> Document:
    """One edit of whole lines, for a caller that has its two sides apart."""
    edit = Edit(tuple(blocks.split(old)), tuple(blocks.split(new)))
    return _edited(_File(path, document.file.data, document, document), [edit])[1]


class _Files:
    def __init__(self, read: Read) -> None:
        self._read = read
        self._named: dict[str, _File] = {}
        self.opened: dict[str, _File] = {}

    def get(self, name: str) -> _File:
        if name not in self._named:
            path, data = self._read(name)
            document = Document.of(data or b"")
            self._named[name] = self.opened.setdefault(path, _File(path, data, document, document))
        return self._named[name]

    def has(self, name: str) -> bool:
        try:
            return (file := self.get(name)).data is not None or bool(file.edits)
        except Refusal:
            return False


def _take(block: Block, files: list[_File]) -> str:
    """Of several files that the words before it name, it is for the only one that has its lines."""
    files = list({file.path: file for file in files}.values())
    if len(files) > 1 and all(file.now.lines for file in files):
        files = [file for file in files if block_match.find(file.path, file.now.lines, block.readings[0].search)]
    if len(files) != 1:
        raise Refusal("It is not clear which file it is for: put the path on a line of its own before it.")
    (file,) = files
    edit, document = _edited(file, block.readings)
    if edit in file.edits:
        raise Refusal("It repeats an earlier block.")
    file.now = document
    file.edits.add(edit)
    return file.path


def _edited(file: _File, readings: Sequence[Edit]) -> tuple[Edit, Document]:
    document, read = file.now, file.now.as_read
    readings = [Edit(tuple(map(read, each.search)), tuple(map(read, each.replace))) for each in readings]
    if any("\0" in line for line in readings[0].replace):
        raise Refusal("It has a NUL character, which no text file has.")
    if not any(line.strip() for line in document.lines) and not any(readings[0].search):
        return readings[0], document.spliced(0, len(document.lines), list(readings[0].replace))
    if file.data is None and not file.edits:
        raise Refusal("There is no such file. To create it, leave SEARCH empty.")
    edit, found = _reading(file, readings)
    if len(found.places) > 1:
        starts = ", ".join(str(place[0] + 1) for place in found.places)
        raise Refusal(f"Its old lines match more than once, as at lines {starts}. Include more of the lines around.")
    if elided := next((line for line in edit.replace if _ELISION.match(line[:200]) and line not in edit.search), None):
        raise Refusal(f"It leaves code out with `{elided.strip()[:80]}`. Write every line that is to stay.")
    (place,) = found.places
    if found.looseness == block_match.EXACT:
        return edit, document.spliced(place[0], place[-1] + 1, list(edit.replace))
    if file.edits and block_match.find(file.path, file.original.lines, edit.search, found.looseness - 1):
        raise Refusal("An earlier block has changed its old lines. Make one block of the two.")
    try:
        return edit, document.spliced(*replacement_lines.fitted(file.path, document.lines, place, edit))
    except Refusal as refusal:
        raise Refusal(f"{refusal} Copy the lines exactly.{nearest_lines.shown(document.lines, edit.search)}") from None


def _reading(file: _File, readings: Sequence[Edit]) -> tuple[Edit, block_match.Found]:
    """The longest search that the file has, since a `=======` that is in the file there is no divider."""
    lines = file.now.lines
    best: tuple[int, block_match.Found] | None = None
    for index, edit in enumerate(readings):
        if found := block_match.find(file.path, lines, edit.search):
            best = index, found
        elif any(edit.search):
            break
    if best is None and not any(readings[-1].search):
        raise Refusal("Its SEARCH is empty, which creates a file, and this one exists. Give the lines to replace.")
    likeliest = max(readings, key=_likeness)
    if best is None:
        is_overlap = file.edits and block_match.find(
            file.path, file.original.lines, likeliest.search, block_match.EXACT
        )
        cause = "An earlier block has changed its old lines." if is_overlap else "Its old lines are not in the file."
        raise Refusal(cause + nearest_lines.shown(lines, likeliest.search))
    index, found = best
    if readings[index + 1 :]:
        following = next((line.strip() for line in lines[found.places[0][-1] + 1 :] if line.strip()), "")
        is_usual = _PROSE.search(file.path) or any(line.rstrip() == "=======" for line in lines)
        if following.startswith("===") or not is_usual or readings.index(likeliest) > index:
            said = "It has several `=======` lines, and the file does not show which divides it."
            raise Refusal(said + nearest_lines.shown(lines, likeliest.search))
    return readings[index], found


def _likeness(edit: Edit) -> tuple[int, bool]:
    """How many lines its two sides share, and whether they start alike."""
    old, new = ([line.strip(" =") for line in side if line.strip(" =")] for side in (edit.search, edit.replace))
    return len(set(old) & set(new)), bool(old) and old[:1] == new[:1]


def _change(file: _File) -> Change:
    try:
        return Change(file.path, file.data, file.now.as_bytes())
    except Refusal as refusal:
        raise Refusal(f"{file.path} cannot be written, so no file was changed. {refusal}") from None
