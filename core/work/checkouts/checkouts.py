"""Sets a checkout up with its source's environment, and tears that down again."""

import asyncio
import logging
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from core.base.sandbox.hosts import AllowList
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command, Outcome
from core.base.sandbox.views import Views
from core.team.permissions import rights
from core.team.workspace.sources import Source
from core.work.checkouts import (
    checkout_env,
    checkout_hosts,
    commit_hooks,
    copied_files,
    package_caches,
    set_up_traces,
    spare_trees,
)
from core.work.checkouts.kept_set_ups import Kept, Shelf
from core.work.repositories import dependency_files, folders, mirrors

log = logging.getLogger(__name__)

NOTHING_TO_DO = Outcome(0, "")

_first_set_ups: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class Checkout:
    machine: Machine
    source: Source
    views: Views

    def command(self, script: str, hosts: AllowList | None = None, *, publish: bool = False) -> Command:
        """With the source's variables and ports. `surroundings.around` says what `publish` does."""
        settings = self.machine.settings
        if hosts is None and (publish or self.source.environment.ports):
            hosts = AllowList()
        # By the new times of its files, `uv run` would take a copy for outdated, and need the network to build again.
        env = {"UV_NO_SYNC": "1"} if self.kept_set_up else {}
        plain = Command(script, self.views, hosts=hosts, seconds=settings.check_seconds, env=env)
        return checkout_env.around(settings.home, self.source, plain, publish=publish)

    @property
    def port(self) -> int:
        """Its $CREW_PORT."""
        return checkout_env.own_ports(self.machine.settings.home, self.views.cwd)[0]

    async def set_up(self, tries: int = 1) -> Outcome:
        """What an earlier set-up made is torn down first, so that a command such as `createdb` can run again."""
        await self.tear_down()
        if self.source.setup and not self.views.home.exists():
            await package_caches.fill(self.machine, self.source, self.views.home)
        self._mark.touch()
        outcome = await self._install(self.source.setup)
        return outcome if outcome.ok or tries == 1 else await self.set_up(tries - 1)

    async def set_up_untouched(self, commit: str, tries: int = 1) -> Outcome:
        """For a checkout of `commit` in which nothing has run. On the target branch, what it makes is kept."""
        if not self.source.setup:
            return await self.set_up()
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        if not await mirror.contains(mirrors.TARGET, commit):
            return await self.set_up_from_kept(commit, tries)
        if self._shelf.is_usable and not await self._shelf.find(commit):
            async with _first_set_ups[mirror.path]:  # those that start together wait for one
                if not await self._shelf.find(commit):
                    return await self._set_up_for_all(commit, tries)
        return await self._copy_of_kept(commit) or await self._set_up_for_the_cache(commit, tries)

    async def set_up_from_kept(self, commit: str, tries: int = 1) -> Outcome:
        """Or else afresh. Nothing of this checkout is kept."""
        return await self._copy_of_kept(commit) or await self.set_up(tries)

    async def fork_to_set_up_first(self, commit: str) -> str:
        """Where `commit` leaves the target branch, if no set-up is kept for that, and one is likely to fit both."""
        if not self._shelf.is_usable or await self._shelf.find(commit):
            return ""
        mirror = mirrors.mirror_of(self.machine.settings.home, self.source)
        fork = await mirror.run("merge-base", commit, mirrors.TARGET, ok=(0, 1))
        if fork in ("", commit) or await self._shelf.find(fork):
            return ""
        changed = await mirror.names("diff", "-z", "--name-only", "--no-renames", fork, commit, "--")
        return "" if any(map(dependency_files.is_one, changed)) else fork

    async def is_still_set_up_for(self, *commits: str) -> bool:
        """Whether it has the kept set-up that each of them would get."""
        if not self.kept_set_up:
            return False
        found = [await self._fitting(commit) for commit in commits]
        return all(kept and kept.name == self.kept_set_up for kept in found)

    @property
    def kept_set_up(self) -> str:
        """The name of the kept one that it has; empty if its set-up is its own alone."""
        return self._mark.read_text() if self.is_set_up else ""

    async def _set_up_for_all(self, commit: str, tries: int) -> Outcome:
        set_up = partial(self._set_up_for_the_cache, commit, tries)
        outcome, trace = await set_up_traces.of(self.views.cwd, self.source.setup, set_up)
        if outcome.ok:
            kept = await self._shelf.keep(commit, trace, outcome)
            self._mark.write_text("" if kept.trace.obstacle else kept.name)
        return outcome

    async def _set_up_for_the_cache(self, commit: str, tries: int) -> Outcome:
        cache = await package_caches.lacking_for(self.machine.settings.home, self.source, commit)
        if cache:
            self.views.home.mkdir(mode=0o700, exist_ok=True)  # so that it starts empty
        outcome = await self.set_up(tries)
        if cache and outcome.ok:
            await package_caches.keep(self.machine, self.source, self.views, cache)
        return outcome

    async def _copy_of_kept(self, commit: str) -> Outcome | None:
        kept = await self._fitting(commit)
        if not (kept and await self._shelf.copy_in(kept)):
            return None
        self._mark.write_text(kept.name)
        return Outcome(0, "", refused=kept.refused)

    async def _fitting(self, commit: str) -> Kept | None:
        kept = await self._shelf.find(commit) if self._shelf.is_usable else None
        return kept if kept and not kept.trace.obstacle else None

    @property
    def _shelf(self) -> Shelf:
        return Shelf(self.machine, self.source, self.views)

    async def tear_down(self) -> Outcome:
        outcome = NOTHING_TO_DO
        if self._mark.exists() and self.views.cwd.is_dir() and rights.may_run_commands(self.machine, self.source):
            outcome = await self._install(self.source.environment.teardown)
        if not outcome.ok:
            log.warning("The tear-down of %s failed in %s: %s", self.source.name, self.views.cwd, outcome.output[-600:])
        self._mark.unlink(missing_ok=True)
        return outcome

    async def clear_away(self, *, is_over: bool = False) -> None:
        """With its home and its ports. `is_over` says that no command runs in it, so that it may serve as a spare."""
        await self.tear_down()
        if is_over:
            spare_trees.give_back(self.machine.settings.home, self.source, self.views.cwd)
        await folders.remove(self.views.cwd.parent)

    @property
    def is_set_up(self) -> bool:
        return self._mark.exists()

    async def _install(self, script: str) -> Outcome:
        if not script:
            return NOTHING_TO_DO
        hosts = await checkout_hosts.for_set_up(self.machine.settings.home, self.source)
        return await self.machine.runner.run(replace(self.command(script, hosts), installs=True))

    @property
    def _mark(self) -> Path:
        return self.views.cwd.with_name(f".{self.views.cwd.name}.set-up")


@asynccontextmanager
async def ready(
    machine: Machine,
    source: Source,
    sources: list[Source],
    commit: str,
    folder: Path,
    hooks: Sequence[Path] = (),
    *,
    afresh: bool = False,
) -> AsyncIterator[tuple[Checkout, Outcome]]:
    """A clean checkout of `commit`, with the copied files, and a home and ports of its own, and how its set-up went.

    `folder` comes from `folders.checkout`; afterwards it is torn down, and removed with its parent. Ask
    `permissions.for_source_commands` first. To serve from it, run `checkout.command(script, publish=True)` and connect
    to 127.0.0.1 at `checkout.port`. `afresh` runs the set-up although a kept one would fit.
    """
    home = machine.settings.home
    checkout = Checkout(machine, source, folders.views(home, sources, own=source, cwd=folder, write=True))
    await checkout.clear_away()  # what a kill left
    await spare_trees.check_out(home, source, commit, folder)
    await copied_files.put_in(home, source, folder)
    await commit_hooks.copy_into(home, source, folder, hooks)
    try:
        if not afresh and (fork := await checkout.fork_to_set_up_first(commit)):
            beside = folders.checkout_in(folder.parents[1], source, f"{folder.parent.name}-fork")
            async with ready(machine, source, sources, fork, beside):
                pass
        yield checkout, await (checkout.set_up() if afresh else checkout.set_up_untouched(commit))
    finally:
        await asyncio.shield(checkout.clear_away(is_over=True))
