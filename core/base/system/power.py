"""Keeps a machine that is on mains power from idle sleep, since a sleeping bot hears nothing."""

import asyncio
import logging
import shutil
import subprocess
import sys
from asyncio.subprocess import DEVNULL, PIPE
from contextlib import suppress

from core.base.system.child_exit import reap

log = logging.getLogger(__name__)

LOOK_SECONDS = 30
RETRY_SECONDS = 600
_INHIBIT = ("systemd-inhibit", "--who=pocketcrew", "--why=The team is listening for messages")
# GNOME and KDE suspend by their own timers, which only a lock on sleep stops. Polkit may grant only the one on idle.
_HOLDERS: dict[str, list[tuple[str, ...]]] = {
    "linux": [(*_INHIBIT, "--what=idle:sleep"), (*_INHIBIT, "--what=idle")],
    "darwin": [("caffeinate", "-i")],
}
_BY_HAND = "if this machine sleeps when idle, turn that off in its power settings"
_LID = "A laptop sleeps when its lid is closed, and then the team hears nothing. Leave it open and on mains power"
_WITH_IT_CLOSED = {
    "linux": "set HandleLidSwitchExternalPower=ignore in /etc/systemd/logind.conf (on Windows, in Power Options)",
    "darwin": "keep a display connected",
}


async def keep_awake() -> None:
    """Runs until it is cancelled, where the system has a way to."""
    while holders := _holders():
        if not await asyncio.to_thread(is_on_mains):
            await asyncio.sleep(LOOK_SECONDS)
            continue
        for argv in holders:
            if await _hold_while_on_mains(argv):
                break
        else:
            await asyncio.sleep(RETRY_SECONDS)


def hindrance() -> str:
    """Why the machine may fall asleep all the same; empty if the system grants all that is asked."""
    if not (holders := _holders()):
        return f"Nothing here can keep it awake: {_BY_HAND}."
    tried = subprocess.run([*holders[0], "true"], stdin=DEVNULL, capture_output=True, text=True, errors="replace")
    return f"{holders[0][0]} was refused ({tried.stderr.strip()}): {_BY_HAND}." if tried.returncode else ""


def is_on_mains() -> bool:
    import psutil

    with suppress(OSError):  # a container may have no folder of power supplies
        return not (battery := psutil.sensors_battery()) or battery.power_plugged is not False
    return True


def lid_warning() -> str:
    """Empty on a machine with no battery."""
    import psutil

    with suppress(OSError):
        if psutil.sensors_battery() and sys.platform in _WITH_IT_CLOSED:
            return f"{_LID}, or {_WITH_IT_CLOSED[sys.platform]}."
    return ""


def _holders() -> list[tuple[str, ...]]:
    return [argv for argv in _HOLDERS.get(sys.platform, []) if shutil.which(argv[0])]


async def _hold_while_on_mains(argv: tuple[str, ...]) -> bool:
    """False if the system refused. The hold lasts as long as `cat`, which ends when we do, however we end."""
    holder = await asyncio.create_subprocess_exec(
        *argv, "cat", stdin=PIPE, stdout=DEVNULL, stderr=PIPE, start_new_session=True
    )
    assert holder.stderr
    try:
        while await asyncio.to_thread(is_on_mains):
            with suppress(TimeoutError):
                async with asyncio.timeout(LOOK_SECONDS):
                    await holder.wait()
                said = (await holder.stderr.read()).decode(errors="replace").strip()
                log.info("%s does not keep the machine awake: %s", argv[0], said)
                return False
        return True
    finally:
        with suppress(ProcessLookupError):
            holder.terminate()
        await reap(holder)
