"""The names that a source defines and uses most, from a sample of its mirror."""

import asyncio
import re
from collections import Counter
from pathlib import Path

from core.base.system.git import Repository
from core.team.workspace.sources import Source
from core.work.repositories import mirrors

MOST_FILES = 150
LARGEST_FILE = 60_000
MOST_NAMES = 20

_CODE = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|swift|rb|php|cs|c|h|cc|cpp|hpp|scala|exs?|dart|lua|vue)$")
_NOT_OWN = re.compile(r"(?:^|/)(?:vendor|node_modules|third_party|dist|tests?)/")
_DEFINED = re.compile(
    r"\b(?:def|class|function|func|fn|fun|struct|interface|trait|enum|type|const) +([A-Za-z]\w{3,23})\b"
)
_NAME = re.compile(r"[A-Za-z]\w+")
_COMPOUND = re.compile(r"[a-z][A-Z]|[a-z]_[a-z]")

_known: dict[Path, tuple[str, list[str]]] = {}


async def common_in(home: Path, source: Source) -> list[str]:
    """The commonest first. They are counted again only when the branch has moved."""
    if not source.branch:
        return []
    mirror = mirrors.mirror_of(home, source)
    tip = (mirror.path.is_dir() and await mirror.resolve(mirrors.TARGET)) or await mirrors.sync(home, source)
    if _known.get(mirror.path, ("",))[0] != tip:
        _known[mirror.path] = tip, await asyncio.to_thread(_rank, await _sample(mirror, tip))
    return _known[mirror.path][1]


async def _sample(mirror: Repository, tip: str) -> list[str]:
    """The text of files from all over the tree."""
    paths = [path for path in await mirror.names("ls-tree", "-r", "-z", "--name-only", tip) if _is_own_code(path)]
    if not (spread := paths[:: len(paths) // MOST_FILES + 1]):
        return []
    entries = [entry.split() for entry in await mirror.names("ls-tree", "-l", "-z", tip, "--", *spread)]
    blobs = [blob for _, kind, blob, size, *_ in entries if kind == "blob" and int(size) <= LARGEST_FILE]
    return (await mirror.run("cat-file", "--batch=\x1e", stdin="".join(f"{blob}\n" for blob in blobs))).split("\x1e")


def _is_own_code(path: str) -> bool:
    return bool(_CODE.search(path)) and not _NOT_OWN.search(path)


def _rank(files: list[str]) -> list[str]:
    """By the number of files that use them. Whisper knows plain words already, so those count for less."""
    defined = {name for text in files for name in _DEFINED.findall(text)}
    uses = Counter(name for text in files for name in defined.intersection(_NAME.findall(text)))
    return sorted(uses, key=lambda name: (-uses[name] * (8 if _COMPOUND.search(name) else 1), name))[:MOST_NAMES]
