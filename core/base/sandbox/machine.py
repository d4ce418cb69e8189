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


async def start_machine(settings: Settings) -> Machine:
    limits = Limits(settings.command_memory_mb, settings.command_processes, settings.command_disk_mb)
    runner = await Runner.start(settings.home, use_sandbox=settings.permissions != "trust", limits=limits)
    return Machine(settings, runner)
