"""What a service manager is asked to run, and what we ask of one."""

import hashlib
import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from core.base.system.logs import SERVICE_LOG
from core.base.system.refusal import Refusal
from core.base.system.settings import usual_state_folder

PROGRAM = Path(sys.executable).with_name("pocketcrew")
RESTART_SECONDS = 10
AFTER_DRAINING_SECONDS = 60
"""For interrupting the turns that are left, and for Postgres to stop."""


@dataclass(frozen=True)
class Job:
    home: Path
    command: str
    """`up` or `worker`."""
    drain_seconds: float
    program: Path = PROGRAM

    def __post_init__(self) -> None:
        for path in (self.home, self.program):
            if re.search(r"[\x00-\x1f\x7f\ud800-\udfff]", str(path)):
                raise Refusal(f"{str(path)!a} cannot be named in a service's file: use a path of plain characters.")

    @property
    def argv(self) -> list[str]:
        return [str(self.program), "service", "run", self.command]

    @property
    def log(self) -> Path:
        return self.home / SERVICE_LOG

    @property
    def stop_seconds(self) -> int:
        return round(self.drain_seconds) + AFTER_DRAINING_SECONDS


class Keeper(Protocol):
    """systemd or launchd, for the service of one state folder."""

    file: Path

    def require(self) -> None:
        """Raise a `Refusal` if it cannot be reached."""

    def start(self, job: Job) -> None:
        """Now, and from each login on. It is not running when this is called."""

    def stop(self) -> None:
        """Return once it has ended."""

    def remove(self) -> None: ...

    def pid(self) -> int | None: ...

    def outlive_logout(self) -> None:
        """Raise a `Refusal` that says why it will not."""


def name_for(home: Path) -> str:
    """Each state folder has a service of its own."""
    is_usual = home == usual_state_folder().resolve()
    return "pocketcrew" if is_usual else f"pocketcrew-{hashlib.sha256(bytes(home)).hexdigest()[:8]}"


def call(*argv: str) -> str:
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, text=True, errors="replace")
    except FileNotFoundError:
        raise Refusal(f"There is no {argv[0]} here.") from None
    if done.returncode:
        reason = (done.stderr or done.stdout).strip().rstrip(".") or f"status {done.returncode}"
        raise Refusal(f"{argv[0]} failed: {reason}.")
    return done.stdout.strip()
