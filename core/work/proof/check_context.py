"""Where a source's commits are checked."""

import asyncio
import time
from collections import defaultdict
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from core.base.sandbox.machine import Machine
from core.base.sandbox.runner import Outcome
from core.base.system.git import Repository
from core.team.permissions import rules
from core.team.workspace.sources import Source
from core.work.checkouts import checkouts
from core.work.checkouts.checkouts import Checkout
from core.work.proof import check_slots
from core.work.proof.sites import Site
from core.work.repositories import folders, mirrors

_turns: defaultdict[Path, asyncio.Lock] = defaultdict(asyncio.Lock)


@dataclass(frozen=True)
class CheckContext:
    machine: Machine
    sources: list[Source]
    """The one that is checked, and then those that its commands may read."""
    folder: Path
    """Where its checkouts are made."""
    mends_base: bool = False
    """Whether a failure counts against the change even if the base has it too."""
    place: float = field(default_factory=time.monotonic)
    """In the line for a slot. An older proof goes first, so that the first card does not wait for the last."""

    @property
    def source(self) -> Source:
        return self.sources[0]

    @property
    def mirror(self) -> Repository:
        return mirrors.mirror_of(self.machine.settings.home, self.source)

    @property
    def may_run_two(self) -> bool:
        """Whether two runs at once cannot meet, as on a port or in a service of this machine."""
        environment = self.source.environment
        return self.machine.runner.has_own_network and not (environment.ports or environment.one_at_a_time)

    @asynccontextmanager
    async def ready(
        self, commit: str, purpose: str = "check", hooks: Sequence[Path] = (), *, afresh: bool = False
    ) -> AsyncIterator[tuple[Checkout, Outcome]]:
        """A clean checkout of `commit`, and how its set-up went. Time limits start once it has its slot."""
        folder = folders.checkout_in(self.folder, self.source, f"{purpose}-{commit[:12]}")
        async with (
            _turns[self.mirror.path] if self.source.environment.one_at_a_time else nullcontext(),
            check_slots.shared(self.machine.settings.checks_at_once).one(self.place),
            checkouts.ready(self.machine, self.source, self.sources, commit, folder, hooks, afresh=afresh) as made,
        ):
            yield made

    async def site_in(self, checkout: Checkout) -> Site:
        """Its commands reach only the hosts that a person has allowed for the source."""
        hosts = await rules.for_source(self.source)
        return Site(self.machine.runner, checkout.command("", hosts if hosts.allowed else None))

    async def changed_paths(self, base: str, commit: str) -> set[str]:
        return set(await self.mirror.names("diff", "-z", "--name-only", "--no-renames", base, commit))
