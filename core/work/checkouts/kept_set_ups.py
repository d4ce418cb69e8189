"""What a set-up of the untouched target branch made, kept so that other checkouts can start with a copy of it.

So nothing that a builder's code has written is ever in it. A copy stands for a checkout's own set-up only where
`set_up_rules.py` finds that nothing which it depended on differs.
"""

import asyncio
import hashlib
import json
import logging
import secrets
import shlex
import sys
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pydantic import TypeAdapter

from core.base.sandbox import package_indexes, toolchains
from core.base.sandbox.hosts import Obstacle
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Outcome
from core.base.sandbox.views import Views
from core.base.system import atomic_files
from core.base.system.git import GitFailure, Repository
from core.team.permissions import rules
from core.team.workspace.sources import Source
from core.work.checkouts import copied_files, own_paths, package_caches, set_up_rules
from core.work.checkouts.package_caches import COPY
from core.work.checkouts.set_up_rules import Difference
from core.work.checkouts.set_up_traces import Trace
from core.work.repositories import folders, mirrors

log = logging.getLogger(__name__)

MOST_KEPT = 2
"""Open issues still stand on the commits before a manifest was changed."""
LONGEST_KEPT_SECONDS = 24 * 3600
"""What no lock file pins moves on."""
RECORD = "record.json"

_locks: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class Kept:
    name: str
    commit: str
    conditions: str
    """A digest of all that it depended on beside the commit."""
    made_at: float
    own_path: str
    trace: Trace
    refused: dict[str, Obstacle]


_SHAPE = TypeAdapter(Kept)


@dataclass(frozen=True)
class Shelf:
    """A source's kept set-ups, as one checkout meets them."""

    machine: Machine
    source: Source
    views: Views

    @property
    def is_usable(self) -> bool:
        """Not for a set-up that acts outside its checkout. With no sandbox, one that a person wrote may, unseen."""
        environment = self.source.environment
        is_own = any("CREW_" in value for value in environment.variables.values())
        is_seen = self.machine.runner.has_own_network or not self.source.setup_given
        acts_outside = environment.teardown or environment.one_at_a_time or is_own or not is_seen
        return bool(self.source.setup) and sys.platform == "linux" and not acts_outside

    @property
    def folder(self) -> Path:
        return folders.kept_set_ups(self.machine.settings.home, self.source)

    async def find(self, commit: str) -> Kept | None:
        """The newest that fits. It may be one whose trace has an obstacle, and which has no files."""
        conditions = await self._conditions()
        for kept in await asyncio.to_thread(_newest_first, self.folder):
            is_fresh = 0 <= time.time() - kept.made_at < LONGEST_KEPT_SECONDS
            if is_fresh and kept.conditions == conditions and await self._fits(kept, commit):
                return kept
        return None

    async def keep(self, commit: str, trace: Trace, outcome: Outcome) -> Kept:
        """Nothing but the set-up has run in the checkout, which is of the target branch."""
        own_path = own_paths.of(self.machine.settings.home, self.views.cwd)
        kept = Kept(secrets.token_hex(8), commit, await self._conditions(), time.time(), own_path, trace, {})
        folder = self.folder / kept.name
        async with _locks[self.folder]:
            newest = [each.name for each in await asyncio.to_thread(_newest_first, self.folder)][: MOST_KEPT - 1]
            for old in [each for each in self.folder.glob("*") if each.name not in newest]:
                (old / RECORD).unlink(missing_ok=True)
                await folders.remove(old)
            folder.mkdir(parents=True)
            obstacle = trace.obstacle or await self._store(trace, own_path, folder / "files")
            kept = replace(kept, trace=replace(trace, obstacle=obstacle), refused=dict(outcome.refused))
            await _write(folder, kept, self.source)
        return kept

    async def copy_in(self, kept: Kept) -> bool:
        """If it fails, part may have been copied, over which a set-up can run."""
        files = self.folder / kept.name / "files"
        own = self.views.cwd.with_name(f".{self.views.cwd.name}.own-paths")
        here = own_paths.of(self.machine.settings.home, self.views.cwd)
        parts = (own, files / "rest")
        script = " && ".join(
            f"{COPY} {shlex.quote(str(part))}/tree/. . && {COPY} {shlex.quote(str(part))}/home/. ~" for part in parts
        )
        async with _locks[self.folder]:
            if not files.is_dir():
                return False
            await folders.remove(own)
            await asyncio.to_thread(own_paths.rewrite, files / "with-path", own, kept.own_path, here)
            views = replace(self.views, readable=(*self.views.readable, *parts))
            is_copied = await package_caches.copied(self.machine, script, views)
        await folders.remove(own)
        return is_copied

    async def _store(self, trace: Trace, own_path: str, files: Path) -> str:
        """Returns an obstacle, if there is one. The runner copies, since a set-up may have left links."""
        rest = files / "rest"
        (rest / "tree").mkdir(parents=True)
        (rest / "home").mkdir()
        there = shlex.quote(str(rest))
        script = f"{COPY} ~/. {there}/home"
        if trace.made:
            names = f"printf '%s\\0' {shlex.join(sorted(trace.made))}"
            script += f" && {names} | xargs -0 {COPY} --parents -t {there}/tree --"
        if not await package_caches.copied(self.machine, script, replace(self.views, writable=(self.views.cwd, rest))):
            return "what it made could not be copied"
        return await asyncio.to_thread(own_paths.set_apart, rest, files / "with-path", own_path)

    async def _fits(self, kept: Kept, commit: str) -> bool:
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        try:
            raw = await mirror.names("diff", "-z", "--raw", "--no-renames", kept.commit, commit, "--")
        except GitFailure:  # the mirror has been made anew
            return False
        found = [Difference(path, *facts[1:].split()[:2]) for facts, path in zip(raw[::2], raw[1::2], strict=True)]
        return not await asyncio.to_thread(any, (set_up_rules.matters(kept.trace, each) for each in found))

    async def _conditions(self) -> str:
        source, home = self.source, self.machine.settings.home
        others = [each for each in self.views.readable if each.parent == folders.mirror(home, source).parent]
        others = [each for each in others if each != folders.mirror(home, source)]
        facts = (
            (source.setup, source.name, source.environment.ports, sorted(source.environment.variables.items())),
            (str(home), self.machine.runner.sandboxed, sorted(package_indexes.index_variables().items())),
            await rules.allow_list(source.workspace, source.id),
            await asyncio.to_thread(toolchains.versions),
            copied_files.digest_for(self.views.cwd),
            [mirrors.tip_on_disk(Repository(each)) for each in others],
        )
        return hashlib.sha256(ascii(facts).encode()).hexdigest()


async def distrust(home: Path, source: Source, name: str) -> None:
    """A check has failed with a copy of it, and passed with a set-up of its own."""
    shelf = folders.kept_set_ups(home, source)
    async with _locks[shelf]:
        for kept in await asyncio.to_thread(_newest_first, shelf):
            if kept.name == name:
                trace = replace(kept.trace, obstacle="a check has failed with a copy, and then passed without")
                await _write(shelf / name, replace(kept, trace=trace), source)


async def _write(folder: Path, kept: Kept, source: Source) -> None:
    atomic_files.write(folder / RECORD, json.dumps(asdict(kept), default=sorted))
    if kept.trace.obstacle:
        log.info("Each checkout of %s runs the set-up by itself: %s.", source.name, kept.trace.obstacle)
        await folders.remove(folder / "files")


def _newest_first(shelf: Path) -> list[Kept]:
    found = []
    for record in shelf.glob(f"*/{RECORD}"):
        with suppress(OSError, ValueError):
            found.append(_SHAPE.validate_python(json.loads(record.read_text())))
    return sorted(found, key=lambda each: -each.made_at)
