"""Reading a repository's files, however they were saved. What cannot be read counts as empty."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

LONGEST_READ = 2_000_000
LONGEST_YAML = 200_000
MOST_FOLDERS = 2_000
NOT_THE_PROJECTS = {"node_modules", "venv", "site-packages", "vendor", "third_party", "build", "dist", "target"}


@dataclass(frozen=True)
class Stack:
    """One language's commands. `fallback` is its lint, type check or build, for when it has no tests."""

    setup: str = ""
    test: str = ""
    fallback: str = ""


class Checkout:
    def __init__(self, folder: Path, tracked: frozenset[str] | None = None) -> None:
        self.folder = folder.resolve()
        self._tracked = tracked
        self.outer: Checkout | None = None
        """The whole repository, if this is only a part."""

    def inside(self, part: str) -> "Checkout":
        """One of its folders, as a project of its own."""
        prefix = f"{part}/"
        names = (name.removeprefix(prefix) for name in self._tracked or () if name.startswith(prefix))
        inner = Checkout(self.folder / part, None if self._tracked is None else frozenset(names))
        inner.outer = self
        return inner

    def from_outer(self, command: str) -> str:
        """`command`, run in the repository's root."""
        way_up = os.path.relpath(self.outer.folder, self.folder) if self.outer else "."
        return f"(cd {way_up} && {command})" if command else ""

    def has(self, *names: str) -> bool:
        return any(map(self._file, names))

    def text(self, name: str) -> str:
        if not (path := self._file(name)):
            return ""
        try:
            with path.open(encoding="utf-8-sig", errors="replace") as file:
                return file.read(LONGEST_READ)
        except OSError:
            return ""

    def json(self, name: str) -> dict[str, Any]:
        return self._parsed(name, json.loads)

    def toml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, tomllib.loads)

    def yaml(self, name: str) -> dict[str, Any]:
        return self._parsed(name, _read_yaml)

    def tracks_any_in(self, folder: str) -> bool:
        if self._tracked is None:
            return (self.folder / folder).is_dir() and folder not in self.text(".gitignore")
        return any(name.startswith(f"{folder}/") for name in self._tracked)

    def glob(self, *patterns: str) -> list[str]:
        names = {str(path.relative_to(self.folder)) for pattern in patterns for path in self.folder.glob(pattern)}
        return sorted(filter(self.has, names))

    def files(self) -> Iterator[Path]:
        for parent, folders, names in islice(os.walk(self.folder), MOST_FOLDERS):
            own = (name for name in folders if name not in NOT_THE_PROJECTS and not name.startswith("."))
            # Tests first, so that they are reached in a tree too large to walk.
            folders[:] = sorted(own, key=lambda name: (not name.startswith("test"), name))
            yield from filter(self._counts, (Path(parent, name).relative_to(self.folder) for name in sorted(names)))

    def _counts(self, path: Path) -> bool:
        return self._tracked is None or str(path) in self._tracked

    def _file(self, name: str) -> Path | None:
        """A link out of the checkout leads nowhere in the sandbox, so it does here too."""
        try:
            path = (self.folder / name).resolve()
            return path if path.is_relative_to(self.folder) and path.is_file() and self._counts(Path(name)) else None
        except (OSError, RuntimeError):
            return None

    def _parsed(self, name: str, parse: Callable[[str], object]) -> dict[str, Any]:
        try:
            return table(parse(self.text(name)))
        except (ValueError, RecursionError):
            return {}


def _read_yaml(text: str) -> object:
    if not text:  # most such files are not there, and the library is slow to load
        return None
    import yaml

    try:
        return yaml.safe_load(text[:LONGEST_YAML])
    except yaml.YAMLError:
        return None


def table(value: object, *keys: str) -> dict[str, Any]:
    """The mapping under `keys`, or an empty one if anything else is there."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def sequence(value: object) -> list[Any]:
    """For a setting that may be one value or a list of them."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


def chain(*commands: str) -> str:
    return " && ".join(filter(None, commands))
