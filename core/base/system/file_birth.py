"""When a file was made. Its other times do not tell a new file from one that was moved, or had its mode changed."""

import ctypes
import os
import struct

_statx = getattr(ctypes.CDLL(None), "statx", None)
_NO_FOLLOW, _BIRTH = 0x100, 0x800
_STATX = struct.Struct("=I76xqI164x")
"""Which facts it has, and the birth's seconds and nanoseconds."""


def of(name: str, folder: int, facts: os.stat_result) -> float:
    """`folder` is a descriptor. Where the file system keeps no such time, it is that of the last change."""
    answer = ctypes.create_string_buffer(_STATX.size)
    if _statx and _statx(folder, os.fsencode(name), _NO_FOLLOW, _BIRTH, answer) == 0:  # Python has it on macOS only
        known, seconds, nanoseconds = _STATX.unpack(answer.raw)
        if known & _BIRTH:
            return float(seconds + nanoseconds / 1e9)
    return float(getattr(facts, "st_birthtime", facts.st_ctime))
