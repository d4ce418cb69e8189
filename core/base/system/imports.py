"""Loading large libraries without the garbage collector's help."""

import gc
import threading
from collections.abc import Iterator
from contextlib import contextmanager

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
