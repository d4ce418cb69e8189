"""What work on this machine needs."""

from dataclasses import dataclass

from core.base.system.runner import Runner
from core.base.system.settings import Settings


@dataclass(frozen=True)
class Machine:
    settings: Settings
    runner: Runner


async def start_machine(settings: Settings) -> Machine:
    return Machine(settings, await Runner.start(settings.home, use_sandbox=settings.permissions != "trust"))
