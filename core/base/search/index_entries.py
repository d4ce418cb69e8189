"""Makes what is stored for a text, away from the event loop: its bag of terms, and its vectors."""

import asyncio
from base64 import b64decode
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass

from core.base.search import bags, search_processes
from core.base.search.model import Model
from core.base.system.helper_process import Worker
from core.base.system.slow_work import require_no_transaction

TOPIC = "unembedded"
"""Signalled with the id of a collection's owner when it has something to embed."""
LITTLE_TEXT = 50_000
BATCH = 16

Progress = Callable[[str, int, int], None]
"""Gets what is being embedded, how many are done, and how many there are."""


@dataclass(frozen=True)
class Unembedded:
    id: int
    revision: int
    texts: list[str]
    """Its headline, and at least one passage."""


@dataclass(frozen=True)
class Backlog:
    """What a collection has that the model with some stamp has not embedded."""

    name: str
    ids: Callable[[str], Awaitable[list[int]]]
    read: Callable[[Sequence[int]], Awaitable[list[Unembedded]]]
    store: Callable[[list[Unembedded], list[bytes], str], Awaitable[None]]
    """Passes over what has been revised since it was read."""


async def count(texts: list[list[str]]) -> list[bytes]:
    """A bag for each. A thread would hold the interpreter's lock against chat, so much text goes to a process."""
    require_no_transaction("The indexer")
    if sum(len(text) for fields in texts for text in fields) <= LITTLE_TEXT:
        return await asyncio.to_thread(lambda: [bags.pack(fields) for fields in texts])
    return [b64decode(bag) for bag in await search_processes.counter().ask({"do": "count", "texts": texts})]


async def embed(
    model: Model, backlog: Backlog, ids: Sequence[int], by: Worker, progress: Progress | None = None
) -> None:
    """Each batch is stored as it is done, so a kill loses little."""
    for start in range(0, len(ids), BATCH):
        if progress:
            progress(backlog.name, start, len(ids))
        batch = await backlog.read(ids[start : start + BATCH])
        stamp, vectors = await by.ask({"do": "embed", "folder": model.folder, "texts": [each.texts for each in batch]})
        await backlog.store(batch, [b64decode(each) for each in vectors], stamp)
    if progress:
        progress(backlog.name, len(ids), len(ids))
