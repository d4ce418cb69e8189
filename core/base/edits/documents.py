"""A text file as lines, from which the same bytes can be made again."""

import re
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

from core.base.edits.folder import LARGEST_FILE
from core.base.system import text_files
from core.base.system.text_files import BOM, NotText, TextFile


@dataclass(frozen=True)
class Document:
    lines: tuple[str, ...]
    ends: tuple[str, ...]
    """Each line's own. The last line has one too, which is written only if `is_ended`."""
    is_ended: bool
    file: TextFile
    """As it was read."""

    @classmethod
    def of(cls, data: bytes) -> Self:
        file = text_files.decode(data)
        if "\0" in file.text:
            raise NotText
        pieces = re.split(r"(\r?\n)" if "\n" in file.text else r"(\r)", file.text)
        lines, ends = pieces[::2], pieces[1::2]
        if is_ended := lines[-1] == "":
            lines.pop()
        else:
            ends.append(ends[-1] if ends else "\n")
        return cls(tuple(lines), tuple(ends), is_ended, file)

    @property
    def text(self) -> str:
        """With a plain newline for each line's end."""
        return "\n".join((*self.lines, "") if self.is_ended else self.lines)

    def as_bytes(self) -> bytes:
        ends = self.ends if self.is_ended else (*self.ends[:-1], "")
        return self.file.bytes_for("".join(line + end for line, end in zip(self.lines, ends, strict=False)))

    def plain(self, text: str) -> str:
        """What a model wrote of this file, in the form of `text`, whether or not it copied the line ends."""
        text = text.replace("\r\n", "\n")
        return text.replace("\r", "\n") if "\r" in self.ends else text.removesuffix("\r")

    def rewritten(self, text: str) -> Self:
        """With `text`, which has plain newlines, in place of all its lines."""
        lines = text.removeprefix(BOM).split("\n")
        is_ended = lines[-1] == ""
        return replace(self.spliced(0, len(self.lines), lines[:-1] if is_ended else lines), is_ended=is_ended)

    def as_read(self, line: str) -> str:
        """A block's line as this file would hold it, also if it came as raw bytes in the file's encoding."""
        line, encoding = line.removeprefix(BOM) if self.file.has_bom else line, self.file.encoding
        with suppress(UnicodeError):
            return line.encode(encoding, "surrogateescape").decode(encoding, "surrogateescape")
        return line

    def spliced(self, start: int, stop: int, new: list[str]) -> Self:
        """A line that stays keeps its end, and a new one takes that of the line in whose place it is."""
        return replace(
            self,
            lines=(*self.lines[:start], *new, *self.lines[stop:]),
            ends=(*self.ends[:start], *self._ends_for(start, stop, new), *self.ends[stop:]),
        )

    def _ends_for(self, start: int, stop: int, new: list[str]) -> list[str]:
        old_ends = self.ends[start:stop] or ("\n",)
        if len(set(old_ends)) == 1:
            return [old_ends[0]] * len(new)
        from rapidfuzz.distance import Indel

        ends: list[str] = []
        was = 0
        for run in Indel.opcodes(self.lines[start:stop], new).as_matching_blocks():
            replaced = old_ends[was : run.a] or (old_ends[max(was - 1, 0)],)
            ends += [replaced[min(step, len(replaced) - 1)] for step in range(run.b - len(ends))]
            ends += old_ends[run.a : (was := run.a + run.size)]
        return ends


def content_at(path: Path) -> bytes:
    """Nothing where there is no file, or one too large to be text that a model replaces."""
    return path.read_bytes() if path.is_file() and path.stat().st_size <= LARGEST_FILE else b""


def overwritten(data: bytes, content: str) -> bytes:
    """What a file that holds `data` becomes when a model writes all of it: its encoding, BOM and line ends stay."""
    try:
        document = Document.of(data)
    except NotText:
        document = Document.of(b"")
    if "\n" not in document.text:  # it has no line ends to go by
        return document.file.bytes_for(content.removeprefix(BOM) if document.file.has_bom else content)
    return document.rewritten(document.plain(content)).as_bytes()
