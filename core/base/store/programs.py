"""Running one of Postgres's programs on a data folder, as an account that it accepts.

Postgres refuses to run as root, and another account cannot walk down to a folder in root's home. So root opens
the folder and the program names it as /proc/self/fd/N. That takes no namespace or capability, loosens no folder,
and gives the account that one folder only.
"""

import os
import pwd
import subprocess
from collections.abc import Sequence
from contextlib import ExitStack
from io import FileIO
from pathlib import Path
from typing import IO, Any

from core.base.store import locks
from core.base.system.refusal import Refusal

ENVIRONMENT = {"PATH": "/usr/bin:/bin", "LC_ALL": "C", "TZ": "UTC"}
OPEN_FILES = Path("/proc/self/fd")


def launch(
    command: Sequence[str | Path], data: Path, *, alive: Path, log: Path, stdin: IO[bytes] | None = None
) -> subprocess.Popen[bytes]:
    """Start `command` on `data`. The lock `alive` stays held until it and all its children have ended."""
    with ExitStack() as stack:
        handed = [stack.enter_context(locks.hold(alive)).fileno()]
        output: FileIO = stack.enter_context(locks.open_private(log))
        identity: dict[str, Any] = {}
        if os.geteuid() == 0:
            identity = _hand_over(data, stdin)
            handed.append(os.open(data, os.O_RDONLY))
            stack.callback(os.close, handed[-1])
            data = OPEN_FILES / str(handed[-1])
        return subprocess.Popen(
            [command[0], "-D", data, *command[1:]],
            stdin=stdin or subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd="/",
            env=ENVIRONMENT,
            umask=0o077,
            pass_fds=handed,
            start_new_session=True,
            **identity,
        )


def _hand_over(data: Path, stdin: IO[bytes] | None) -> dict[str, Any]:
    """Give `data` to an unprivileged account, unless one has it already, and say how to become that account."""
    try:
        OPEN_FILES.stat()
        if data.stat().st_uid == 0:
            account = _account()
            # The folder itself goes last, so that an interrupted handover is done again.
            for path in (*data.rglob("*"), data):
                os.chown(path, account.pw_uid, account.pw_gid, follow_symlinks=False)
        owner = data.stat()
        if stdin:
            os.fchown(stdin.fileno(), owner.st_uid, owner.st_gid)
    except (OSError, KeyError):
        raise Refusal(
            f"Postgres does not run as root, and {data} cannot be handed to another account here: "
            "run pocketcrew as a plain user (in Docker, with --user), or set POCKETCREW_DATABASE_URL."
        ) from None
    return {"user": owner.st_uid, "group": owner.st_gid, "extra_groups": []}


def _account() -> pwd.struct_passwd:
    try:
        return pwd.getpwnam("postgres")
    except KeyError:
        return pwd.getpwnam("nobody")


def failure(log: Path, since: int) -> Refusal:
    """The cause that a program gave in `log` after the offset `since`."""
    with log.open("rb") as file:
        file.seek(since)
        lines = [line.strip() for line in file.read().decode(errors="replace").splitlines() if line.strip()]
    causes = [line.partition(mark)[2] for line in lines for mark in ("FATAL:", "PANIC:", "error:") if mark in line]
    cause = (causes or lines[:1] or ["it ended without a word"])[0].strip().rstrip(".")
    return Refusal(f"Postgres did not start: {cause} (its log is {log}).")
