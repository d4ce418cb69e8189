"""What work on this machine needs."""

from dataclasses import dataclass

from core.base.sandbox.command_limits import Limits
from core.base.sandbox.runner import Runner
from core.base.system import worker_home
from core.base.system.settings import Settings


@dataclass(frozen=True)
class Machine:
    settings: Settings
    runner: Runner

    @property
    def worker(self) -> int | None:
        """None on the main machine."""
        return worker_home.worker_of(self.settings.home)

    @property
    def is_trusted(self) -> bool:
        return self.settings.permissions == "trust"

    @property
    def runs_sources_unasked(self) -> bool:
        """Whether a source's set-up and checks need nobody's yes."""
        return self.is_trusted or self.runner.sandboxed

    @property
    def runs_agents_unasked(self) -> bool:
        """Whether an agent's own commands need nobody's yes."""
        return self.runs_sources_unasked and self.settings.permissions != "ask"


async def start_machine(settings: Settings) -> Machine:
    limits = Limits(settings.command_memory_mb, settings.command_processes, settings.command_disk_mb)
    runner = await Runner.start(settings.home, use_sandbox=settings.permissions != "trust", limits=limits)
    return Machine(settings, runner)
