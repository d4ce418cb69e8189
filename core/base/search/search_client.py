"""Asks the searcher, once its copy of a collection has been brought up to date."""

from base64 import b64encode
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from typing import Any

from core.base.search import index_entries, model, search_processes
from core.base.search.queries import Entry, Match, Query, Ranking
from core.base.store.presence_connection import signal
from core.base.system.settings import Settings

PAGE = 500
PATIENCE = 120

Changes = Callable[[int, int], Awaitable[list[Entry]]]
"""Gives the entries above a revision, in its order, up to a number of them."""


async def rank(settings: Settings, owner: int, collection: str, changes: Changes, query: Query) -> Ranking:
    """Call this outside any transaction: the searcher keeps what it is shown."""
    known = model.known(settings)
    shelf = {"shelf": f"{settings.home} {owner} {collection} {known.stamp}", "folder": known.folder}
    while True:
        revision = await _bring_up_to_date(shelf, changes)
        answer = await _ask(do="rank", query=asdict(query), **shelf)
        if answer["revision"] >= revision:  # else it has just been started anew
            break
    if answer["model_changed"]:
        await signal(index_entries.TOPIC, owner)
    unembedded = 0 if known.problem or answer["problem"] else answer["total"] - answer["embedded"]
    return Ranking([Match(*each) for each in answer["matches"]], _note(known, answer), unembedded)


async def _bring_up_to_date(shelf: dict[str, str], changes: Changes) -> int:
    revision: int = await _ask(do="shelve", after=0, entries=[], **shelf)
    while page := await changes(revision, PAGE):
        entries = [
            (*each[:2], b64encode(each.bag).decode(), b64encode(each.vectors).decode(), *each[4:]) for each in page
        ]
        revision = await _ask(do="shelve", after=revision, entries=entries, **shelf)
        if len(page) < PAGE and revision >= page[-1].revision:
            break
    return revision


async def _ask(**request: object) -> Any:
    return await search_processes.searcher().ask(request, patience=PATIENCE)


def _note(known: model.Model, answer: dict[str, Any]) -> str:
    embedded, total = answer["embedded"], answer["total"]
    if problem := known.problem or answer["problem"]:
        return f"By words alone. {problem}" if total else ""
    if embedded == total:
        return ""
    work = "The embedding model was changed, so embeddings are made anew" if answer["model_changed"] else "Embeddings"
    start = "Partly by words alone" if embedded else "By words alone"
    return f"{start}. {work}: {embedded:,} of {total:,} are done. {search_processes.WHO_EMBEDS}"
