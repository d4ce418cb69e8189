"""What one set-up read and made in its checkout. `set_up_rules.py` tells from that which commits it also fits."""

import asyncio
import os
import re
import stat
from collections.abc import Awaitable, Callable, Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from core.base.sandbox.runner import Outcome
from core.base.system import opened_files

LARGEST_SCRIPT = 500_000
MOST_SCRIPTS = 300
_OF_THE_COMMIT = re.compile(r"(?:^|/)\.git/(?:index|objects/info/alternates|refs/.*)$")
_GIT_SETTINGS = ".git/config"


@dataclass(frozen=True)
class Trace:
    """Paths are from the top of the checkout, which is "." itself."""

    folders: frozenset[str] = frozenset()
    listed: frozenset[str] = frozenset()
    read: frozenset[str] = frozenset()
    made: frozenset[str] = frozenset()
    """New files and folders, without what is inside those."""
    words: frozenset[str] = frozenset()
    """Of the command and of what it read. Among them are the names of files that it may have looked for in vain."""
    obstacle: str = ""
    """Why a copy of what it made cannot stand for it."""


class _Stamp(NamedTuple):
    mode: int
    content: tuple[int, int, int]
    touched: int


async def of(folder: Path, script: str, set_up: Callable[[], Awaitable[Outcome]]) -> tuple[Outcome, Trace]:
    before = await asyncio.to_thread(lambda: dict(_stamps(folder, lambda name: True)))
    folders = frozenset({".", *(name for name, stamp in before.items() if stat.S_ISDIR(stamp.mode))})
    async with opened_files.within(folder, folders) as opened:
        outcome = await set_up()
    after = await asyncio.to_thread(lambda: dict(_stamps(folder, folders.__contains__)))
    files = before.keys() - folders
    changed = {name for name in files if name not in after or before[name][:2] != after[name][:2]}
    linked = {name for name in files - changed if before[name].touched != after[name].touched}
    read = (opened.files & files) | linked
    own_read = frozenset(name for name in read if not name.startswith(".git/"))
    words = await asyncio.to_thread(_words, folder, script, own_read - changed)
    made = (after.keys() - before.keys()) | (changed & {_GIT_SETTINGS})
    obstacle = ""
    if not opened.is_whole:
        obstacle = "what it reads could not be watched"
    elif outcome.wrote_to_a_service:
        obstacle = "it changes something in a service"
    elif changed - made:
        obstacle = f"it changes {min(changed - made)}"
    elif any(map(_OF_THE_COMMIT.search, read)):
        obstacle = "it asks git about the commit"
    elif any(word.startswith("CREW_") for word in words):
        obstacle = "it uses the checkout's own name or ports"
    return outcome, Trace(folders, frozenset(opened.folders & folders), own_read, frozenset(made), words, obstacle)


def _stamps(top: Path, enters: Callable[[str], bool]) -> Iterator[tuple[str, _Stamp]]:
    left = [""]
    while left:
        parent = left.pop()
        for entry in list(os.scandir(top / parent)):
            facts, name = entry.stat(follow_symlinks=False), parent + entry.name
            yield name, _Stamp(facts.st_mode, (facts.st_ino, facts.st_size, facts.st_mtime_ns), facts.st_ctime_ns)
            if stat.S_ISDIR(facts.st_mode) and enters(name):
                left.append(f"{name}/")


def _words(top: Path, script: str, read: frozenset[str]) -> frozenset[str]:
    texts = [script]
    for name in sorted(filter(_may_name_files, read), key=lambda each: (each.count("/"), each))[:MOST_SCRIPTS]:
        if not (top / name).is_symlink():
            with (top / name).open(errors="replace") as file:
                texts.append(file.read(LARGEST_SCRIPT))
    return frozenset(word.rstrip(".") for text in texts for word in re.findall(r"[\w.-]+", text))


def _may_name_files(name: str) -> bool:
    return not re.search(r"\block\b|shrinkwrap", PurePosixPath(name).name) and not is_prose(name)


def is_prose(name: str) -> bool:
    """Such as what a package's description is made of."""
    return bool(re.match(r"README|LICEN[CS]E|COPYING|NOTICE|AUTHORS|CHANGE|HISTORY", PurePosixPath(name).name))
