"""Looks at a file, a log or a process, and says what is new since the look whose `state` it is given."""

import difflib
import hashlib
import os
import stat
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import psutil
from pydantic_core import SchemaError, SchemaValidator, core_schema

from core.base.system.refusal import Refusal
from core.base.system.text import well_formed

MOST_FILES = 10_000
LEFT_OUT = {".git", "node_modules", ".venv", "__pycache__"}
MOST_BYTES = 2**20
MOST_LINES = 20
LONGEST_PATTERN = 500


@dataclass(frozen=True)
class Observation:
    state: Any
    """JSON. A probe that is given None only takes note of how things stand."""
    news: str = ""


@lru_cache(maxsize=256)
def matcher(pattern: str) -> Callable[[str], bool]:
    """Rust's engine, which pydantic brings, takes linear time on any pattern. Python's could hang the process."""
    try:
        if len(pattern) > LONGEST_PATTERN:
            raise Refusal(f"A pattern takes at most {LONGEST_PATTERN} characters.")
        validator = SchemaValidator(
            core_schema.str_schema(pattern=f"(?i){well_formed(pattern)}", regex_engine="rust-regex")
        )
    except SchemaError as error:
        reason = str(error).rpartition("error: ")[2].strip()
        raise Refusal(f"{pattern[:80]!r} is not a regular expression that can be used: {reason}.") from None
    return lambda line: validator.isinstance_python(well_formed(line))


def file(path: Path, state: Any) -> Observation:
    """Or a folder, with all that is in it. It need not exist yet."""
    try:
        exists, is_folder = path.exists(), path.is_dir()
    except OSError as error:
        raise Refusal(f"{path} cannot be looked at: {error.strerror}.") from None
    digest, newest = hashlib.sha256(), (0, "")
    for count, (name, facts) in enumerate(_entries(path)):
        if count == MOST_FILES:
            raise Refusal(f"{path} holds over {MOST_FILES:,} files: watch a smaller folder.")
        digest.update(ascii((name, facts.st_size, facts.st_mtime_ns)).encode())
        newest = max(newest, (facts.st_mtime_ns, name))
    present = digest.hexdigest() if exists else ""
    news = "It is gone." if not present else f"The newest file is {newest[1]}." if is_folder else "It was written."
    return Observation(present, news if state not in (None, present) else "")


def called_nearly_as(path: Path) -> str:
    """The name of something beside it, if any is close."""
    with suppress(OSError):
        beside = [each.name for each in path.parent.iterdir()][:MOST_FILES]
        return "".join(difflib.get_close_matches(path.name, beside, n=1, cutoff=0.75))
    return ""


def log(path: Path, pattern: str, state: Any) -> Observation:
    """Whole lines only. A log that was rotated or cut is read from its start."""
    try:
        with os.fdopen(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOFOLLOW), "rb") as opened:
            if not stat.S_ISREG((facts := os.fstat(opened.fileno())).st_mode):
                raise Refusal(f"{path} is not a plain file, and so cannot be read as a log.")
            inode, offset = state or (facts.st_ino, facts.st_size)
            opened.seek(offset := offset if inode == facts.st_ino and offset <= facts.st_size else 0)
            data = opened.read(MOST_BYTES)
    except FileNotFoundError:
        return Observation([0, 0])
    except OSError as error:
        raise Refusal(f"{path} cannot be read as a log: {error.strerror}.") from None
    whole = data[: data.rfind(b"\n") + 1] or (data if len(data) == MOST_BYTES else b"")
    return Observation([facts.st_ino, offset + len(whole)], matching(pattern, whole.decode(errors="replace")))


def matching(pattern: str, text: str) -> str:
    found = [line for line in text.splitlines() if line.strip() and matcher(pattern)(line)]
    return "\n".join(
        found[:MOST_LINES] + ([f"and {len(found) - MOST_LINES:,} more"] if len(found) > MOST_LINES else [])
    )


def process(name: str, state: Any) -> Observation:
    """By its id or its name. Each is known by its start as well, since ids are used again."""
    if state is None:
        if not (found := [[each.pid, each.create_time()] for each in _called(name)]):
            raise Refusal(f"No process has the id or name {name[:80]}.")
        return Observation(found)
    alive = [each for each in state if _is_alive(*each)]
    return Observation(alive, "It has ended." if state and not alive else "")


def _entries(path: Path) -> Iterator[tuple[str, os.stat_result]]:
    paths = [] if path.is_dir() else [path]
    for folder, folders, names in os.walk(path):
        folders[:] = sorted(set(folders) - LEFT_OUT)
        paths += [Path(folder, name) for name in sorted(names)]
        if len(paths) > MOST_FILES:
            break
    for each in paths:
        with suppress(OSError):
            yield str(each.relative_to(path)), each.lstat()


def _called(name: str) -> list[psutil.Process]:
    return [each for each in psutil.process_iter(["name"]) if name in (str(each.pid), each.info["name"])]


def _is_alive(pid: int, started: float) -> bool:
    try:
        found = psutil.Process(pid)
        return abs(found.create_time() - started) < 2 and found.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False
