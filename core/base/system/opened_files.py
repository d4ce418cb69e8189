"""Which of a folder's files are opened while something runs, as Linux tells it."""

import asyncio
import threading
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from asyncinotify import Inotify


@dataclass
class Opened:
    """By their paths from the top folder, which is "." itself."""

    files: set[str] = field(default_factory=set)
    folders: set[str] = field(default_factory=set)
    """They are opened to be listed."""
    is_whole: bool = True
    """False if the kernel could not watch them all, or lost some events."""


@asynccontextmanager
async def within(top: Path, folders: Iterable[str]) -> AsyncIterator[Opened]:
    """It is filled in when the block ends. Only what lies directly in one of `folders` is seen."""
    opened, is_over = Opened(), threading.Event()
    try:
        watches = await asyncio.to_thread(_watch, top, folders)
    except OSError:
        watches = None
    if watches is None:
        yield Opened(is_whole=False)
        return
    # A thread of its own, since the loop's few must not all wait on long commands.
    listener = threading.Thread(target=_listen, args=(watches, top, opened, is_over), daemon=True)
    listener.start()
    try:
        yield opened
    finally:
        is_over.set()
        await asyncio.to_thread(listener.join)


def _watch(top: Path, folders: Iterable[str]) -> "Inotify":
    from asyncinotify import Inotify, Mask

    watches = Inotify(cache_size=500, sync_timeout=0.02)
    try:
        for folder in folders:
            watches.add_watch(top / folder, Mask.OPEN)
    except OSError:
        watches.close()
        raise
    return watches


def _listen(watches: "Inotify", top: Path, opened: Opened, is_over: threading.Event) -> None:
    from asyncinotify import Mask

    opened.is_whole, has_lost_some, is_last_round = False, False, False
    with watches:
        while not is_last_round:
            is_last_round = is_over.is_set()
            while event := watches.sync_get():
                has_lost_some = has_lost_some or Mask.Q_OVERFLOW in event.mask
                if event.path and Mask.OPEN in event.mask:
                    names = opened.folders if Mask.ISDIR in event.mask else opened.files
                    names.add(str(event.path.relative_to(top)))
    opened.is_whole = not has_lost_some
