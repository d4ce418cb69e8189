"""Loading large libraries cheaply."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def lasting_imports() -> Iterator[None]:
    """What is imported lives for ever. Not searching it for garbage, now or later, speeds the start and each answer."""
    gc.disable()
    try:
        yield
        gc.freeze()
    finally:
        gc.enable()
