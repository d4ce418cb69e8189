"""Holds Claude Code's file tools to each file's encoding and line ends. They know UTF-8, and Write knows no CRLF."""

import asyncio
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from core.base.edits import documents
from core.base.edits.documents import Document
from core.base.engines.common.protocol import Brief
from core.base.system import text_files
from core.base.system.refusal import Refusal
from core.base.system.text import well_formed
from core.base.system.text_files import NotText


async def fitted(brief: Brief, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments with which the tool leaves the file as it should. Where there are none, we write in its place."""
    if tool not in ("Write", "Edit"):
        return arguments
    path = Path(arguments["file_path"])
    before = await asyncio.to_thread(documents.content_at, path)
    try:
        after = await asyncio.to_thread(_outcome, before, arguments)
    except Refusal as refusal:
        raise Refusal(f"{path} was not changed. {refusal}") from None
    if after is None:
        return arguments
    if tool == "Write" and text_files.is_utf8(before) and text_files.is_utf8(after):
        return arguments | {"content": after.decode()}
    if tool == "Edit" and text_files.is_utf8(after) and not re.search(rb"\r(?!\n)", after):
        return arguments
    path.write_bytes(after)
    raise Refusal(
        f"This is no failure: pocketcrew wrote {path} for you, in its own encoding. {await _warning(brief, path)}"
    )


async def afterword(brief: Brief, tool: str, arguments: Mapping[str, Any], output: Any) -> dict[str, Any]:
    """What a hook adds to the tool's result, or puts in its place."""
    match tool:
        case "Write" | "Edit":
            return _added(await _warning(brief, Path(arguments["file_path"])))
        case "Grep" if brief.search_other_encodings:
            pattern = f"(?i){arguments['pattern']}" if arguments.get("-i") else arguments["pattern"]
            found = await brief.search_other_encodings(pattern, arguments["path"])
            return _added(f"Grep misreads files that are not UTF-8. Their matches are:\n{found}" if found else "")
        case "Read" if isinstance(output, dict) and output.get("type") == "text":
            return await asyncio.to_thread(_reread, Path(arguments["file_path"]), output["file"])
    return {}


def _outcome(before: bytes, arguments: Mapping[str, Any]) -> bytes | None:
    """None where Claude Code is left to itself: with a new file, or an old text that is not there just as it says."""
    if not before:
        return None
    if "content" in arguments:
        return documents.overwritten(before, arguments["content"])
    document = Document.of(before)
    old, new = document.plain(arguments["old_string"]), document.plain(arguments["new_string"])
    count = document.text.count(old) if old else 0
    if count == 1 or (count and arguments.get("replace_all")):
        return document.rewritten(document.text.replace(old, new)).as_bytes()
    return None


def _reread(path: Path, shown: Mapping[str, Any]) -> dict[str, Any]:
    data = documents.content_at(path)
    if text_files.is_utf8(data):
        return {}
    try:
        document = Document.of(data)
    except NotText:
        return {}
    first = max(shown["startLine"], 1) - 1
    content = well_formed("\n".join(document.lines[first : first + shown["numLines"]]))
    page = {name: shown[name] for name in ("filePath", "numLines", "startLine", "totalLines")} | {"content": content}
    note = f"This file is in {document.file.encoding_name}, and is shown as it reads in that. Change it with edit_file."
    return {"updatedToolOutput": {"type": "text", "file": page}} | _added(note)


async def _warning(brief: Brief, path: Path) -> str:
    return await brief.warn_of_write(path) if brief.warn_of_write else ""


def _added(text: str) -> dict[str, Any]:
    return {"additionalContext": text} if text else {}
