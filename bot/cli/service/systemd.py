"""A systemd user unit."""

import os
from pathlib import Path

import platformdirs

from bot.cli.service.job import RESTART_SECONDS, Job, call, name_for
from core.base.engines.providers import wsl
from core.base.system.refusal import Refusal

UNIT = """\
# Written by `pocketcrew service install`. Put changes in a drop-in, with `systemctl --user edit`.
[Unit]
Description=pocketcrew {command}
StartLimitIntervalSec=0

[Service]
Environment={home}
# Through sh, since systemd takes no quote or backslash in a program's own path.
ExecStart=/bin/sh -c 'exec "$$0" "$$@"' {argv}
StandardOutput=append:{log}
StandardError=inherit
Restart=always
RestartSec={restart}
# SIGTERM is for the main process alone, which needs Postgres and the engines while it drains.
KillMode=mixed
TimeoutStopSec={stop}
# A build that runs out of memory must not take the team with it.
OOMPolicy=continue
# Each command gets a control group of its own beneath the unit's, which holds it to its limits.
Delegate=memory pids

[Install]
WantedBy=default.target
"""
ON_WSL = "Put systemd=true under [boot] in /etc/wsl.conf, run `wsl --shutdown` in PowerShell, and try again."
ELSEWHERE = "Log in as this user, and not through su or sudo; with no systemd, have your init run `pocketcrew up`."


class Systemd:
    def __init__(self, home: Path) -> None:
        self._unit = f"{name_for(home)}.service"
        self.file = platformdirs.user_config_path("systemd") / "user" / self._unit

    def require(self) -> None:
        try:
            _systemctl("show", "--property=Version")
        except Refusal as refusal:
            raise Refusal(f"{refusal} {ON_WSL if wsl.is_inside() else ELSEWHERE}") from None

    def start(self, job: Job) -> None:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        self.file.write_text(unit(job), encoding="utf-8")
        _systemctl("enable", str(self.file))  # by its path, as systemd may have another XDG_CONFIG_HOME than we do
        _systemctl("start", self._unit)

    def stop(self) -> None:
        if self._shown("LoadState") != "not-found":
            _systemctl("stop", self._unit)

    def remove(self) -> None:
        if self._shown("LoadState") != "not-found":
            _systemctl("disable", self._unit)
        self.file.unlink(missing_ok=True)
        _systemctl("daemon-reload")

    def pid(self) -> int | None:
        return int(self._shown("MainPID") or 0) or None

    def outlive_logout(self) -> None:
        user = str(os.getuid())
        try:
            call("loginctl", "--no-ask-password", "enable-linger", user)
        except Refusal as refusal:
            if not _lingers(user):
                fix = f"`sudo loginctl enable-linger {user}`"
                raise Refusal(f"It stops when you log out, until you run {fix}. {refusal}") from None

    def _shown(self, name: str) -> str:
        return _systemctl("show", f"--property={name}", "--value", self._unit)


def unit(job: Job) -> str:
    return UNIT.format(
        command=job.command,
        home=_quoted(f"POCKETCREW_HOME={job.home}"),
        argv=" ".join(_quoted(word).replace("$", "$$") for word in job.argv),
        log=str(job.log).replace("%", "%%"),
        restart=RESTART_SECONDS,
        stop=job.stop_seconds,
    )


def _quoted(word: str) -> str:
    return '"' + word.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'


def _lingers(user: str) -> bool:
    try:
        return call("loginctl", "show-user", "--property=Linger", "--value", user) == "yes"
    except Refusal:
        return False


def _systemctl(*arguments: str) -> str:
    return call("systemctl", "--user", *arguments)
