"""Whether an edit has broken a file that could be parsed before it."""

import ast
import asyncio
import json
import tomllib
import warnings
from collections.abc import Sequence
from pathlib import PurePosixPath

from core.base.edits.documents import Document
from core.base.edits.folder import Change
from core.base.system.text_length import one_line
from core.knowledge.outlines import languages, outliner


async def find_failure(changes: Sequence[Change]) -> str:
    """Empty if there is none. A file that was not valid before, such as JSON with comments, is left to the checks."""
    async with outliner.new_parser() as parser:

        async def fault(path: str, data: bytes) -> str:
            text = "".join(f"{line}\n" for line in Document.of(data).lines)
            found, is_sure = await asyncio.to_thread(_fault, path, text)
            if is_sure:
                return found
            is_damaged = (await outliner.outlines(parser, {path: text}))[path].is_damaged
            return (found or "it cannot be parsed") if is_damaged else ""

        for change in changes:
            found = await fault(change.path, change.after)
            if found and not (change.before and await fault(change.path, change.before)):
                return f"{change.path} has a syntax error: {one_line(found, 300)}"
    return ""


def _fault(path: str, text: str) -> tuple[str, bool]:
    """Also whether that is sure. The project's Python may be newer than ours, so tree-sitter gets a say."""
    import yaml

    language = languages.of(path)
    try:
        match language or PurePosixPath(path).suffix:
            case "Python":
                with warnings.catch_warnings(action="ignore"):
                    ast.parse(text)
            case ".json":
                json.loads(text)
            case ".toml":
                tomllib.loads(text)
            case ".yml" | ".yaml" if "{{" not in text:
                list(yaml.parse(text, yaml.SafeLoader))
            case _:
                return "", not language
    except SyntaxError as error:
        return f"{error.msg}, at line {error.lineno}", isinstance(error, IndentationError)
    except (ValueError, RecursionError, MemoryError, yaml.YAMLError) as error:
        return str(error), True
    return "", True
