"""A patch from git, a piece at a time, since a change may be larger than we want to hold."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from core.base.system import text_files
from core.base.system.git import Repository
from core.base.system.text import well_formed
from core.base.system.text_length import Ends

Pieces = AsyncGenerator[str, None]


async def read(repository: Repository, *arguments: str) -> Pieces:
    """Each file in its own encoding. A piece ends with a line, unless that is longer than a piece."""
    held = ""
    async with aclosing(repository.pieces(*arguments)) as pieces:
        async for piece in pieces:
            cut = piece.rfind("\n") + 1 or len(piece)
            text, held = held + piece[:cut], piece[cut:]
            yield await _readable(text)
    yield await _readable(held)


async def joined(pieces: Pieces, longest: int) -> str:
    """Its start and its end, if it is longer."""
    ends = Ends(longest)
    async with aclosing(pieces):
        async for piece in pieces:
            ends.add(piece)
    return ends.text().removesuffix("\n")


async def _readable(text: str) -> str:
    return text if text.isascii() else well_formed(await asyncio.to_thread(text_files.readable_patch, text))
