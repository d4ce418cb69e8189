"""What the state folder takes up."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

PARTS = {
    "issues": "clones",
    "checks": "clones",
    "spares": "clones",
    "mirrors": "mirrors",
    "repositories": "mirrors",
    "sources": "reading copies",
    "caches": "package caches",
    "homes": "package caches",
    "postgres": "the store",
}
REST = "the rest"


def use(home: Path) -> dict[str, int]:
    """Bytes by part. A file with several links counts once."""
    sizes, seen = dict.fromkeys([*PARTS.values(), REST], 0), set()
    for parent, _, names in os.walk(home):
        part = PARTS.get(next(iter(Path(parent).relative_to(home).parts), ""), REST)
        for name in names:
            with suppress(OSError):
                facts = Path(parent, name).lstat()
                sizes[part] += facts.st_blocks * 512 if facts.st_ino not in seen else 0
                seen |= {facts.st_ino} if facts.st_nlink > 1 else set()
    return sizes


def describe(home: Path) -> str:
    sizes = use(home)
    parts = ", ".join(f"{name} {_size(size)}" for name, size in sizes.items() if size)
    return f"{_size(sum(sizes.values()))} ({parts}); {_size(shutil.disk_usage(home).free)} free"


def _size(count: int) -> str:
    return f"{count / 10**9:.1f} GB" if count >= 10**9 else f"{count / 10**6:.1f} MB"
