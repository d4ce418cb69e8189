"""The settings of test runners, linters and type checkers, in one form whichever file they are kept in."""

import configparser
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass

import yaml

from core.work.proof.inspection import syntax_trees as trees
from core.work.proof.inspection.changed_files import bytes_of
from core.work.proof.inspection.file_roles import name_of
from core.work.proof.inspection.syntax_trees import field, parts, text

MOST_SETTINGS = 20_000

_TOOLS = {
    **{name: name for name in ("pytest", "jest", "vitest", "mocha", "ava", "playwright", "tap", "borp", "ruff")},
    **{name: name for name in ("mypy", "pyright", "flake8", "pylint", "eslint", "prettier", "biome", "oxlint")},
    **dict.fromkeys(("coverage", "nyc", "c8"), "coverage"),
    "vite": "vitest",
    "tsconfig": "tsc",
    "standard": "standard",
    "cargo": "cargo:test",
    "golangci": "golangci-lint",
}
_SHARED_FILES = ("pyproject.toml", "setup.cfg", "tox.ini", "package.json")
_Entry = tuple[tuple[str, ...], str]


@dataclass(frozen=True)
class Setting:
    """One value. A list is as many settings."""

    path: str
    tool: str
    keys: tuple[str, ...]
    value: str

    @property
    def key(self) -> str:
        """The last one, in a spelling that all formats share."""
        return re.sub(r"[-_]", "", self.keys[-1]).lower()


def read(path: str, content: str) -> list[Setting]:
    """Raises ValueError for a file that cannot be read."""
    name, found = name_of(path), []
    try:
        for count, (keys, value) in enumerate(_entries(name, content)):
            if count > MOST_SETTINGS:  # YAML's aliases can make a small file endless
                raise ValueError(path)
            sections = keys[1:] if keys[:1] == ("tool",) else keys
            tool = _tool(sections[0] if name in _SHARED_FILES and sections else name)
            if tool and any(re.search(r"(?i)^(collect)?coverage", key) for key in keys):
                tool = "coverage"
            if tool and keys:
                found.append(Setting(path, tool, keys, value))
    except (configparser.Error, yaml.YAMLError, RecursionError) as error:
        raise ValueError(path) from error
    return found


def _tool(name: str) -> str:
    word = re.split(r"[-.:]", name.lower().removeprefix("tool:").lstrip("."))[0]
    return _TOOLS.get(word) or _TOOLS.get(re.sub(r"(rc|config|ignore)$", "", word), "")


def _entries(name: str, content: str) -> Iterator[_Entry]:
    if name.endswith("ignore"):
        return ((("ignores",), line.strip()) for line in content.splitlines() if re.match(r"[^#!\s]", line))
    if name.endswith(".opts"):
        return iter([(("addopts",), content)])
    if name.endswith(".toml"):
        return _flattened(tomllib.loads(content), ())
    if re.search(r"\.(ini|cfg|flake8|coveragerc)$|pylintrc", name):
        return _of_ini(content)
    if re.search(r"\.[cm]?[jt]s$", name):
        return _of_script(content)
    if re.search(r"\.jsonc?$", name) or content.lstrip().startswith(("{", "/")):
        return _of_script(f"({content}\n)")
    return _flattened(yaml.safe_load(content), ()) if _tool(name) else iter(())


def _flattened(value: object, keys: tuple[str, ...]) -> Iterator[_Entry]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _flattened(each, (*keys, str(key)))
    elif isinstance(value, list):
        for each in [" ".join(map(str, value))] if keys[-1:] == ("addopts",) else value:
            yield from _flattened(each, keys)
    else:
        yield keys, str(value).lower() if isinstance(value, bool) else str(value)


def _of_ini(content: str) -> Iterator[_Entry]:
    parser = configparser.ConfigParser(interpolation=None, strict=False, inline_comment_prefixes=("#",))
    parser.read_string(content)
    for section in parser.sections():
        for key, value in parser.items(section):
            for each in [value] if key == "addopts" else re.findall(r"[^\s,]+", value):
                yield (section, key), each.lower() if each in ("True", "False") else each


def _of_script(content: str) -> Iterator[_Entry]:
    """JSON with comments is read as one too. Only values that are written out count."""
    for pair in trees.walk(trees.parse("settings.ts", bytes_of(content))):
        if pair.type == "pair" and (value := field(pair, "value")):
            owners = [pair, *(parent for parent, _ in trees.ancestors(pair) if parent.type == "pair")]
            keys = tuple(text(field(owner, "key")).strip("\"'") for owner in owners[::-1])
            for each in parts(value) if value.type == "array" else [value]:
                if each.type in trees.STRINGS:
                    yield keys, trees.string_value(each).replace("\\\\", "\\")
                elif each.type in ("number", "true", "false", "regex", "unary_expression"):
                    yield keys, text(each).strip("/")
