"""What a repository tells coding agents: the files that Claude Code or Codex would load, and those that they import."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import islice
from pathlib import Path, PurePosixPath

from core.base.sandbox.views import Views
from core.base.system.refusal import Refusal
from core.base.system.text_length import clip, one_line
from core.knowledge.source_files import skip_rules
from core.knowledge.wiki import front_matter
from core.team.workspace.sources import Source
from core.work.repositories import folders, mirrors
from core.work.repositories.stacks.project_files import NOT_THE_PROJECTS, sequence

DEEPEST_IMPORT = 5
MOST_FILES = 200
MOST_FOLDERS = 5_000
MOST_NAMED = 40
LARGEST_FILE = 4 * 2**20
ROOM_FOR_LOCAL = 8_000
"""Guidance for only some files goes with every request too, so beyond this it is only named."""

_FOR_CODEX = ("AGENTS.override.md", "AGENTS.md")
_FOR_CLAUDE = ("CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md")
_CODE = re.compile(r"^ {0,3}(```|~~~).*?(^ {0,3}\1|\Z)|`[^`\n]*`", re.MULTILINE | re.DOTALL)
_IMPORT = re.compile(r"(?<![^\s(*])@((?:\\ |[^\s#])+)")


@dataclass(frozen=True)
class GuidanceFile:
    path: str
    text: str
    scope: str = ""
    """The files that it is for, if not all."""


@dataclass
class Guidance:
    shown: list[GuidanceFile] = field(default_factory=list)
    named: list[GuidanceFile] = field(default_factory=list)
    """Those for which there is no room. An agent reads one when it needs it."""


def of(home: Path, source: Source, longest: int) -> Guidance:
    return fitted(_of_the_target(home, source), longest)


def paths_of(home: Path, source: Source) -> set[str]:
    return {file.path for file in _of_the_target(home, source)}


def _of_the_target(home: Path, source: Source) -> list[GuidanceFile]:
    version = mirrors.tip_on_disk(mirrors.mirror_of(home, source)) if source.branch else ""
    return every_file(folders.reading_copy(home, source), source.environment.part, version)


def fitted(files: list[GuidanceFile], longest: int) -> Guidance:
    """Each file is cut to `longest` characters, and all together to twice that."""
    found, room, local_room = Guidance(), 2 * longest, min(ROOM_FOR_LOCAL, longest)
    for file in files:
        text = clip(file.text, longest) + ("\n[The file has the rest.]" if len(file.text) > longest else "")
        size = min(len(file.text), longest)
        if size <= (min(room, local_room) if file.scope else room):
            found.shown.append(GuidanceFile(file.path, text, file.scope))
            room -= size
            local_room -= size if file.scope else 0
        elif len(found.named) < MOST_NAMED:
            found.named.append(file)
    return found


def every_file(folder: Path, part: str, version: str = "") -> list[GuidanceFile]:
    """From the root down to `part`, and then those for only some files. `version` is empty if it may change at will."""
    on_the_way = [PurePosixPath(part), *PurePosixPath(part).parents][::-1]
    is_settled = version and _is_at(folder, version)
    others = _remembered_folders(folder, version) if is_settled else _folders_with_guidance(folder)
    nearest_first = sorted(others, key=lambda each: not each.is_relative_to(part))
    reader = _Reader(folder)
    for each in dict.fromkeys([*on_the_way, *nearest_first]):
        reader.read_folder(each, "" if each in on_the_way else f"{each}/")
    return sorted(reader.by_text.values(), key=lambda file: bool(file.scope))


class _Reader:
    def __init__(self, root: Path) -> None:
        self._root = root
        self._views = Views(cwd=root, home=root, readable=(root.resolve(),))
        self.by_text: dict[tuple[str, str], GuidanceFile] = {}
        """Since one file is often a link to another, or imported by it."""

    def read_folder(self, folder: PurePosixPath, scope: str) -> None:
        for_codex = [name for name in _FOR_CODEX if self._text(folder / name)][:1]
        for name in (*for_codex, *_FOR_CLAUDE):
            self._add(folder / name, self._text(folder / name), scope)
        for rule in sorted(islice((self._root / folder).glob(".claude/rules/**/*.md"), MOST_FILES)):
            text = self._text(path := PurePosixPath(rule.relative_to(self._root)))
            patterns = [f"{scope}{each}" for each in sequence(front_matter.fields(text).get("paths")) if each]
            self._add(path, front_matter.split(text)[1].strip(), one_line(", ".join(patterns), 300) or scope)

    def _add(self, path: PurePosixPath, text: str, scope: str, depth: int = 0) -> None:
        if not text or {(text, scope), (text, "")} & self.by_text.keys() or len(self.by_text) >= MOST_FILES:
            return
        self.by_text[text, scope] = GuidanceFile(one_line(str(path), 300), text, scope)
        for name in islice(_imports_in(text), MOST_FILES if depth < DEEPEST_IMPORT else 0):
            imported = PurePosixPath(os.path.normpath(path.parent / name))
            self._add(imported, self._text(imported), scope, depth + 1)

    def _text(self, name: PurePosixPath) -> str:
        """Empty for what lies outside the repository, and for what is no text."""
        try:
            path = self._views.resolve(str(name))
            if ".git" in name.parts or not path.is_file() or path.stat().st_size > LARGEST_FILE:
                return ""
            return (skip_rules.decoded(path.read_bytes()) or "").strip()
        except (Refusal, OSError, ValueError):
            return ""


def _imports_in(text: str) -> Iterator[str]:
    for written in _IMPORT.findall(_CODE.sub(" ", text)):
        yield from dict.fromkeys([written.replace("\\ ", " "), written.replace("\\ ", " ").rstrip(".,;:!?)*")])


def _is_at(checkout: Path, commit: str) -> bool:
    """A reading copy follows the mirror a moment later."""
    with suppress(OSError):
        branch = (checkout / ".git/HEAD").read_text().strip().removeprefix("ref: ")
        return (checkout / ".git" / branch).read_text().strip() == commit
    return False


@lru_cache(maxsize=64)
def _remembered_folders(root: Path, version: str) -> list[PurePosixPath]:
    return _folders_with_guidance(root)


def _folders_with_guidance(root: Path) -> list[PurePosixPath]:
    found = []
    for parent, inner, names in islice(os.walk(root), MOST_FOLDERS):
        if {".claude", *_FOR_CODEX, *_FOR_CLAUDE}.intersection([*inner, *names]):
            found.append(PurePosixPath(os.path.relpath(parent, root)))
        inner[:] = sorted(name for name in inner if name not in NOT_THE_PROJECTS and not name.startswith("."))
    return found
