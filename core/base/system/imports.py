"""Loading large libraries: without the garbage collector's help, and off the event loop."""

import gc
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

_loading = threading.Lock()
_lock = threading.Lock()
_open_blocks = 0


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What is imported lives for ever. Not searching it for garbage, now or later, speeds the start and each answer.

    Blocks may overlap, in one thread or several.
    """
    global _open_blocks
    with _lock:
        _open_blocks += 1
        gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        with _lock:
            _open_blocks -= 1
            if not _open_blocks:
                gc.enable()


def load_in_turn(load: Callable[..., T], *arguments: Any) -> T:
    """For a thread that imports. Two that enter one package by different modules can each find it half loaded."""
    with _loading:
        return load(*arguments)
