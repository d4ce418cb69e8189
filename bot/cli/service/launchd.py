"""A launchd agent."""

import os
import plistlib
import re
import time
from pathlib import Path

from bot.cli.service.job import RESTART_SECONDS, Job, call, name_for
from core.base.system.refusal import Refusal

GONE_SECONDS = 3600
"""launchd kills it long before."""


class Launchd:
    def __init__(self, home: Path) -> None:
        self._label, self._domain = f"local.{name_for(home)}", f"gui/{os.getuid()}"
        self._target = f"{self._domain}/{self._label}"
        self.file = Path.home() / "Library/LaunchAgents" / f"{self._label}.plist"

    def require(self) -> None:
        try:
            call("launchctl", "print", self._domain)
        except Refusal as refusal:
            raise Refusal(f"{refusal} Log in at this Mac's own screen first: the service runs in that login.") from None

    def start(self, job: Job) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_bytes(agent(self._label, job))
        self.file.chmod(0o644)  # launchd refuses one that others may write
        call("launchctl", "enable", self._target)
        call("launchctl", "bootstrap", self._domain, str(self.file))

    def stop(self) -> None:
        """`bootout` may return, or even fail, while the job is still draining."""
        deadline, pid = time.monotonic() + GONE_SECONDS, self.pid()
        try:
            call("launchctl", "bootout", self._target)
        except Refusal as refusal:
            if not (pid and "in progress" in str(refusal)) and self._printed():
                raise
        while self._printed() and time.monotonic() < deadline:
            time.sleep(0.2)

    def remove(self) -> None:
        self.file.unlink(missing_ok=True)

    def pid(self) -> int | None:
        found = re.search(r"^\s*pid = (\d+)$", self._printed(), re.MULTILINE)
        return int(found[1]) if found else None

    def outlive_logout(self) -> None:
        raise Refusal("On macOS it stops when you log out: lock the screen instead.")

    def _printed(self) -> str:
        """Empty if it is not loaded."""
        try:
            return call("launchctl", "print", self._target)
        except Refusal:
            return ""


def agent(label: str, job: Job) -> bytes:
    return plistlib.dumps(
        {
            "Label": label,
            "ProgramArguments": job.argv,
            "EnvironmentVariables": {"POCKETCREW_HOME": str(job.home)},
            "StandardOutPath": str(job.log),
            "StandardErrorPath": str(job.log),
            "RunAtLoad": True,
            "KeepAlive": True,
            "ThrottleInterval": RESTART_SECONDS,
            "ExitTimeOut": job.stop_seconds,
            "ProcessType": "Interactive",  # any other has its builds throttled
            "SoftResourceLimits": {"NumberOfFiles": 10240},  # launchd's own is 256
        }
    )
