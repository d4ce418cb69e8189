"""Keeps installs quick although every checkout has a home folder of its own.

A source has one kept cache. It is what the set-up of the untouched target branch left in an empty home, and each new
home starts as a copy of it. So nothing that a builder's code has written is ever in it.
"""

import asyncio
import hashlib
import logging
import shlex
import sys
from collections import defaultdict
from pathlib import Path

from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.team.workspace.sources import Source
from core.work.repositories import dependency_files, folders, mirrors

log = logging.getLogger(__name__)

_OF_TOOLS = (
    *("pip", "uv", "uv-python", "pypoetry/artifacts", "pypoetry/cache", "pdm", "rattler", "pnpm", "yarn", "Yarn"),
    *("node", "node-gyp", "deno", "composer", "prisma", "ms-playwright", "Cypress", "puppeteer", "go-build"),
)
KEPT = (
    *(f"{folder}/{tool}" for folder in (".cache", "Library/Caches") for tool in _OF_TOOLS),
    *(".npm/_cacache", ".npm/_npx", ".npm/_prebuilds", "pnpm-store", ".yarn/berry/cache", ".bun/install/cache"),
    *(".cargo/registry", ".cargo/git", "go/pkg", ".m2/repository", ".m2/wrapper", ".gradle/caches", ".gradle/wrapper"),
    *(".conda/pkgs", ".bundle/cache", ".composer/cache", ".nuget/packages", ".hex/packages", ".pub-cache"),
)
"""Downloads, and never settings."""

# Where the file system can, the copy shares its blocks until one is written.
COPY = "cp -Rpc" if sys.platform == "darwin" else "cp -a --reflink=auto"

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


async def lacking_for(home: Path, source: Source, commit: str) -> str:
    """The name of the cache that a set-up of this commit of the target branch is to make; empty if it is to make none.

    One of an older commit does not take the place of a newer.
    """
    mirror = mirrors.mirror_of(home, source)
    if folders.caches(home, source).exists() and commit != mirrors.tip_on_disk(mirror):
        return ""
    files = await dependency_files.listed(mirror, commit, source.setup)
    made_from = ascii((source.setup, sorted(source.environment.variables.items()), sorted(files.items())))
    name = f"packages-{hashlib.sha256(made_from.encode()).hexdigest()[:16]}"
    return "" if (folders.caches(home, source) / name).is_dir() else name


async def keep(machine: Machine, source: Source, views: Views, name: str) -> None:
    """In place of the last. Nothing but the set-up has run in the home of `views`."""
    folder = folders.caches(machine.settings.home, source)
    draft = folder / "draft"
    present = [each for each in KEPT if (views.home / each).is_dir()]
    script = " && ".join(
        shlex.join(["mkdir", "-p", str(Path(each).parent)]) + f" && {COPY} ~/{each}/. {each}" for each in present
    )
    async with _locks[folder]:
        if (folder / name).is_dir():
            return
        await folders.remove(folder)
        draft.mkdir(parents=True)
        if not present or await copied(machine, script, Views(draft, views.home, writable=(draft,))):
            draft.rename(folder / name)
        await folders.remove(draft)


async def fill(machine: Machine, source: Source, home: Path) -> None:
    """Make `home`, which is not there yet. Half a cache would be worse than none."""
    folder = folders.caches(machine.settings.home, source)
    draft = home.with_name(f"{home.name}-draft")
    async with _locks[folder]:
        kept = next((each for each in folder.glob("packages-*") if any(each.iterdir())), None)
        await folders.remove(draft)
        if kept and await copied(machine, f"{COPY} ./. ~", Views(kept, draft, readable=(kept,))):
            draft.rename(home)
        await folders.remove(draft)


async def copied(machine: Machine, script: str, views: Views) -> bool:
    """By the runner, since a set-up may have left links there, and a cache may be too large for the disk."""
    outcome = await machine.runner.run(Command(script, views, seconds=machine.settings.check_seconds))
    if not outcome.ok:
        log.warning("A package cache was not copied: %s", outcome.output[-600:])
    return outcome.ok
