"""The worker's side. Each request loads only the libraries that it needs."""

import os
from base64 import b64decode, b64encode
from concurrent.futures import ThreadPoolExecutor
from functools import lru_cache, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from core.base.search import bags
from core.base.search.queries import Entry, Field, Query
from core.base.system.helper_process import serve
from core.base.system.refusal import Refusal

if TYPE_CHECKING:
    from core.base.search.embedder import Embedder
    from core.base.search.shelf import Shelf

MOST_THREADS = 8


def count(texts: list[list[str]]) -> list[str]:
    return [b64encode(bags.pack(fields)).decode() for fields in texts]


def obtain(name: str, folder: str) -> tuple[str, str]:
    from core.base.search.embedder import find

    if Path(name).expanduser().is_dir() or not folder:
        folder = str(find(name))
    return folder, _embedder(folder).stamp


def embed(threads: ThreadPoolExecutor, folder: str, texts: list[list[str]]) -> tuple[str, list[str]]:
    model = _embedder(folder)
    return model.stamp, [b64encode(vectors).decode() for vectors in threads.map(model.packed, texts)]


def shelve(shelf: str, folder: str, after: int, entries: list[list[Any]]) -> int:
    """Takes what changed `after` a revision, unless the shelf is at another. Returns the revision that it is at."""
    held = _shelf(shelf, folder)
    if held.revision == after:
        held.take(Entry(a, b, b64decode(bag), b64decode(vectors), *rest) for a, b, bag, vectors, *rest in entries)
    return held.revision


def rank(shelf: str, folder: str, query: dict[str, Any]) -> dict[str, object]:
    held, (model, problem) = _shelf(shelf, folder), _model_or_problem(folder)
    query["fields"] = [Field(*values) for values in query["fields"]]
    asked = Query(**query)
    embedded, total = held.tally()
    vectors = {text: model.embed(text) for text in set(asked.meaning)} if model and embedded else {}
    return {
        "matches": held.rank(asked, (vectors[asked.meaning[0]], vectors[asked.meaning[1]]) if vectors else None),
        "revision": held.revision,
        "embedded": embedded,
        "total": total,
        "model_changed": bool(held.of_another_model),
        "problem": problem,
    }


@lru_cache(maxsize=8)
def _shelf(name: str, folder: str) -> "Shelf":
    from core.base.search.shelf import Shelf

    model, _ = _model_or_problem(folder)
    return Shelf(model.stamp, model.dimensions) if model else Shelf("", 1)


@lru_cache(maxsize=2)
def _model_or_problem(folder: str) -> "tuple[Embedder | None, str]":
    try:
        return _embedder(folder) if folder else None, ""
    except Refusal as refusal:
        return None, str(refusal)


@lru_cache(maxsize=1)
def _embedder(folder: str) -> "Embedder":
    from core.base.search.embedder import Embedder

    return Embedder(Path(folder))


def main(threads: int) -> None:
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # its idle threads spin, and a search is over before they help
    acts: dict[str, Any] = {act.__name__: act for act in (count, obtain, shelve, rank)}
    acts["embed"] = partial(embed, ThreadPoolExecutor(threads))
    serve(lambda request, report: acts[request.pop("do")](**request))


if __name__ == "__main__":
    main(threads=min(os.cpu_count() or 1, MOST_THREADS))
