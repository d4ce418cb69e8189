"""On a full disk nothing can be stored, so nothing is taken from chat or asked of a model until there is room."""

import asyncio
import errno
import logging
import shutil
from pathlib import Path

from core.team.workspace import events, threads, workspaces

log = logging.getLogger(__name__)

LOOK_SECONDS = 5
FULL, ENOUGH, LOW, AMPLE = (megabytes * 10**6 for megabytes in (5, 30, 200, 1000))
LOW_NEWS = (
    "The disk of pocketcrew's machine has {} MB left. When it is full I stop answering until there is room, and your "
    "messages wait. `pocketcrew doctor` there shows what I use."
)


async def watch(home: Path) -> None:
    """Tells people while it still can, and raises `OSError` once the disk is full."""
    is_told = False
    while True:
        await asyncio.sleep(LOOK_SECONDS)
        if (free := _free(home)) < FULL:
            raise OSError(errno.ENOSPC, "The disk is full", str(home))
        if free < LOW and not is_told:
            for workspace in await workspaces.every():
                await events.emit(await threads.home(workspace.id), "notice", LOW_NEWS.format(free // 10**6))
        is_told = free < (AMPLE if is_told else LOW)


def is_short(home: Path) -> bool:
    return home.is_dir() and _free(home) < ENOUGH


async def wait(home: Path) -> None:
    """Returns at once if there is room."""
    if is_short(home):
        log.warning("The disk that holds %s is full. Nothing is lost, and work goes on as soon as it has room.", home)
    while is_short(home):
        await asyncio.sleep(1)


def _free(home: Path) -> int:
    """Some file systems tell no size at all."""
    total, _, free = shutil.disk_usage(home)
    return free if total else AMPLE
