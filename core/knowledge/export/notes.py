"""Reads a vault, a folder of Markdown or one such file as pages."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass
from pathlib import Path

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_files import NotText
from core.knowledge.export.outlet import digest
from core.knowledge.source_files import file_trees, skip_rules
from core.knowledge.source_files.file_trees import File, Folder
from core.knowledge.wiki import markup, titles

_MARKDOWN = re.compile(r"\.(md|markdown)$", re.IGNORECASE)


@dataclass(frozen=True)
class Note:
    path: str
    title: str
    text: str = ""
    problem: str = ""
    has_stray_bytes: bool = False


async def read(place: Path, exported: set[str]) -> AsyncIterator[Note]:
    """Files whose digests are in `exported` are our own copies, and are passed over."""
    if place.is_file():
        folder, found = Folder(place.parent), [File(well_formed(place.name), "", 0, place.name)]
    else:
        found = await (folder := Folder(place)).every_file()
    files = [
        file for file in found if _MARKDOWN.search(file.path) and not re.search(r"(^|/)(\.|node_modules/)", file.path)
    ]
    if not files:
        raise Refusal(f"There is no Markdown file (.md) at {place}.")
    title_of = {file.path: titles.linkable(_MARKDOWN.sub("", file.path)) for file in files}
    for batch in file_trees.in_batches(files):
        for file, data in zip(batch, await folder.contents(batch), strict=True):
            if data is None or digest(data) not in exported:
                yield _note(file.path, data, title_of)


def _note(path: str, data: bytes | None, title_of: dict[str, str]) -> Note:
    try:
        text = _text_of(data)
    except Refusal as refusal:
        return Note(path, title_of[path], problem=str(refusal))
    return Note(path, title_of[path], markup.with_wikilinks(text, path, title_of.get), has_stray_bytes="\ufffd" in text)


def _text_of(data: bytes | None) -> str:
    if data is None:
        raise Refusal("It cannot be read.")
    if len(data) > skip_rules.LARGEST_FILE:
        raise Refusal(f"It is larger than {skip_rules.LARGEST_FILE:,} bytes: split it.")
    text = skip_rules.decoded(data)
    if text is None:
        raise NotText
    if skip_rules.has_private_key(text):
        raise Refusal("It holds a private key.")
    if not text.strip():
        raise Refusal("It is empty.")
    return text
