"""Confines Claude Code's file tools to the agent's views."""

import contextlib
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal


def confine(views: Views, tool: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments with their path replaced by where it really leads. Any tool not known here is refused."""
    match tool:
        case "Read":
            path = _resolve(views, arguments["file_path"])
            # For a missing file Claude Code tries similar names, which were not checked.
            if not os.path.exists(path):  # noqa: PTH110
                raise Refusal(f"{arguments['file_path']} does not exist.")
            return {**arguments, "file_path": str(path)}
        case "Edit" | "Write":
            return {**arguments, "file_path": str(_resolve(views, arguments["file_path"], write=True))}
        case "Grep":
            return {**arguments, "path": str(_resolve(views, arguments.get("path") or "."))}
        case "Glob":
            folder, pattern = _split(arguments["pattern"])
            start = str(Path(arguments.get("path") or ".", folder))
            return {**arguments, "path": str(_resolve(views, start)), "pattern": pattern}
    raise Refusal(f"You have no tool named {tool}.")


def deny_rules(views: Views) -> list[str]:
    """Rules against reading all that lies beside the way to a builder's views.

    Edit looks for its old text before any hook runs. If a file that was read has since become a link, its answer
    would tell what the link's target holds, and only such a rule comes earlier.
    """
    paths = _beside(views.readable + views.writable) if views.writable else ()
    return [f"Read(/{_as_pattern(path)}{'/**' if os.path.isdir(path) else ''})" for path in paths]  # noqa: PTH112


def _as_pattern(path: Path) -> str:
    """Escaped once as a glob, and once more for the rule's brackets."""
    return re.sub(r"[\\()]", r"\\\g<0>", re.sub(r"[\\*?\[\]]", r"\\\g<0>", str(path)))


def _beside(views: tuple[Path, ...]) -> Iterator[Path]:
    above = {folder for view in views for folder in view.parents if not any(map(folder.is_relative_to, views))}
    on_the_way = {*above, *views}
    for folder in above:
        with contextlib.suppress(OSError):
            yield from (path for path in folder.iterdir() if path not in on_the_way and not path.is_symlink())


def _resolve(views: Views, path: str, *, write: bool = False) -> Path:
    real = views.resolve(path, write=write)
    # Claude Code tidies a path before using it, and the tidied one could be a link to anywhere.
    tidied = re.sub(r"[\s\ufeff]+$", "", str(real))
    for variant in {tidied, unicodedata.normalize("NFC", tidied)} - {str(real)}:
        views.resolve(variant, write=write)
    return real


def _split(pattern: str) -> tuple[str, str]:
    """The folder that a pattern names outright if it leads out of the search's own, and the rest."""
    pattern = pattern.strip()
    if not pattern.startswith(("/", "~")) and ".." not in pattern.split("/"):
        return ".", pattern
    cut = re.split(r"[*?\[{]", pattern)[0].rfind("/") + 1
    folder, rest = pattern[:cut], pattern[cut:]
    if ".." in rest.split("/"):
        raise Refusal("A pattern may not climb with `..` after a wildcard: give the folder as `path`.")
    return folder, rest or "*"
