"""Sets a checkout up with its source's environment, and tears that down again."""

import asyncio
import logging
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from core.base.sandbox.hosts import AllowList
from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Command, Outcome
from core.base.sandbox.views import Views
from core.team.permissions import rights
from core.team.workspace.sources import Source
from core.work.checkouts import checkout_env, checkout_hosts, commit_hooks, copied_files, package_caches
from core.work.repositories import folders, mirrors

log = logging.getLogger(__name__)

NOTHING_TO_DO = Outcome(0, "")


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
        plain = Command(script, self.views, hosts=hosts, seconds=settings.check_seconds)
        return checkout_env.around(settings.home, self.source, plain, publish=publish)

    @property
    def port(self) -> int:
        """Its $CREW_PORT."""
        return checkout_env.own_ports(self.machine.settings.home, self.views.cwd)[0]

    async def set_up(self) -> Outcome:
        """What an earlier set-up made is torn down first, so that a command such as `createdb` can run again."""
        await self.tear_down()
        if self.source.setup and not self.views.home.exists():
            await package_caches.fill(self.machine, self.source, self.views.home)
        self._mark.touch()
        return await self._install(self.source.setup)

    async def tear_down(self) -> Outcome:
        outcome = NOTHING_TO_DO
        if self._mark.exists() and self.views.cwd.is_dir() and rights.may_run_commands(self.machine, self.source):
            outcome = await self._install(self.source.environment.teardown)
        if not outcome.ok:
            log.warning("The tear-down of %s failed in %s: %s", self.source.name, self.views.cwd, outcome.output[-600:])
        self._mark.unlink(missing_ok=True)
        return outcome

    async def clear_away(self) -> None:
        """With its home and its ports."""
        await self.tear_down()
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
    machine: Machine, source: Source, sources: list[Source], commit: str, folder: Path, hooks: Sequence[Path] = ()
) -> AsyncIterator[tuple[Checkout, Outcome]]:
    """A clean checkout of `commit`, with the copied files, and a home and ports of its own, and how its set-up went.

    `folder` comes from `folders.checkout`; afterwards it is torn down, and removed with its parent. Ask
    `permissions.for_source_commands` first. To serve from it, run `checkout.command(script, publish=True)` and connect
    to 127.0.0.1 at `checkout.port`.
    """
    home = machine.settings.home
    checkout = Checkout(machine, source, folders.views(home, sources, own=source, cwd=folder, write=True))
    await checkout.clear_away()  # what a kill left
    await mirrors.check_out(home, source, commit, folder)
    await copied_files.put_in(home, source, folder)
    commit_hooks.copy_into(folder, hooks)
    try:
        yield checkout, await _set_up(checkout, commit)
    finally:
        await asyncio.shield(checkout.clear_away())


async def _set_up(checkout: Checkout, commit: str) -> Outcome:
    """A source that has no package cache yet gets it from the first clean checkout of its target branch."""
    machine, source = checkout.machine, checkout.source
    is_first = not folders.caches(machine.settings.home, source).exists()
    cache = await package_caches.lacking_for(machine.settings.home, source, commit) if is_first else ""
    outcome = await checkout.set_up()
    if cache and outcome.ok:
        await package_caches.keep(machine, source, checkout.views, cache)
    return outcome
