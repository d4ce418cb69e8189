"""What a source's clones get beside its files, and how its commits are made. Only an owner sets any of it."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import TypeAdapter

from core.base.sandbox.socket_bridge import PORT as PROXY_PORT
from core.base.system.refusal import Refusal

MOST_ENTRIES = 100
LONGEST_ENTRY = 10_000
_PREFIX = re.compile(r"(?!.*\.\.|.*\.lock/)(\w[\w.-]*/)*(\w[\w.-]*)?", re.ASCII)


@dataclass(frozen=True)
class Environment:
    files: tuple[str, ...] = ()
    """Untracked files to copy into each clone, as patterns like those of a .gitignore."""
    variables: Mapping[str, str] = field(default_factory=dict, repr=False)
    teardown: str = ""
    ports: tuple[int, ...] = ()
    """Those of this machine's loopback that commands may reach."""
    path_checks: Mapping[str, str] = field(default_factory=dict)
    """By pattern, the check that takes the place of the source's own for those files."""
    extra_checks: Mapping[str, str] = field(default_factory=dict)
    """The commands for "lint", "types" and "build" that were detected beside the check. Only detection sets them."""
    only_in_ci: tuple[str, ...] = ()
    """What detection found that CI runs and the checks do not."""
    part: str = ""
    """The folder of the repository that the team was given, if that was not its root."""
    junit: str = ""
    """The JUnit file that the check writes, as a path or a pattern in the checkout."""
    one_at_a_time: bool = False
    commit_hooks: bool = True
    branch_prefix: str = "pocketcrew/"
    squash: bool = True

    def dump(self) -> str:
        return _SHAPE.dump_json(self).decode()

    def changed(self, given: Mapping[str, Any]) -> "Environment":
        """Lists come as the lines that a person wrote, and replace what was there. None leaves a setting alone."""
        read = {name: _READERS[name](value) for name, value in given.items() if value is not None}
        return replace(self, **read)


def load(text: str) -> Environment:
    return _SHAPE.validate_json(text) if text else Environment()


def lines(given: list[str]) -> tuple[str, ...]:
    kept = tuple(dict.fromkeys(filter(None, (line.strip() for line in given))))
    if len(kept) > MOST_ENTRIES or any(len(line) > LONGEST_ENTRY or not line.isprintable() for line in kept):
        raise Refusal(
            f"A list takes {MOST_ENTRIES} entries at most, each one line of up to {LONGEST_ENTRY:,} characters."
        )
    return kept


def _pairs(given: list[str], key: str, form: str) -> dict[str, str]:
    found = {}
    for line in lines(given):
        if not (match := re.fullmatch(rf"({key})\s*=\s*(.*)", line)):
            raise Refusal(f"{line.partition('=')[0][:80]!r} cannot be read: write it as {form}.")
        found[match[1].strip()] = match[2]
    return found


def _variables(given: list[str]) -> dict[str, str]:
    found = _pairs(given, "[A-Za-z_][A-Za-z0-9_]*", "NAME=value")
    if ours := [name for name in found if name.startswith("CREW_") or name in ("HOME", "PATH")]:
        raise Refusal(f"{ours[0]} is set by pocketcrew, and cannot be changed.")
    return found


def _ports(given: list[str]) -> tuple[int, ...]:
    words = " ".join(lines(given)).replace(",", " ").split()
    for word in lines(words):
        if not (re.fullmatch("[0-9]{4,5}", word) and 1024 <= int(word) <= 65535) or int(word) == PROXY_PORT:
            raise Refusal(f"{word[:40]!r} is not a port that can be opened: give one from 1024 to 65535, such as 5432.")
    return tuple(sorted(set(map(int, words))))


def _prefix(given: str) -> str:
    if len(given) > 60 or not _PREFIX.fullmatch(given.strip()):
        raise Refusal(f"{given[:80]!r} cannot begin a branch's name: write it as crew/ or ann-.")
    return given.strip()


def _junit(given: str) -> str:
    path = given.strip()
    parts = path.split("/")
    is_inside = not path.startswith(("/", "~")) and ".." not in parts
    if len(path) > 500 or not path.isprintable() or not is_inside or any("**" in part != "**" for part in parts):
        raise Refusal(f"{given[:80]!r} cannot name a JUnit file: give a path in the repository, such as reports/*.xml.")
    return path


_SHAPE = TypeAdapter(Environment)
_READERS: dict[str, Any] = {
    "files": lines,
    "variables": _variables,
    "teardown": str.strip,
    "ports": _ports,
    "path_checks": lambda given: _pairs(given, "[^=]+", "PATH=COMMAND, such as docs/=make docs"),
    "junit": _junit,
    "one_at_a_time": bool,
    "commit_hooks": bool,
    "branch_prefix": _prefix,
    "squash": bool,
}
