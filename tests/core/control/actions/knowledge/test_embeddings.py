"""Embeddings, with the real default model."""

import asyncio
import json
import os
import shutil
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from core.base.search import model, search_processes
from core.base.store.presence_connection import be_present
from core.base.system.settings import with_values
from core.control.actions.knowledge import embedding_acts
from core.knowledge.index import documents
from tests.core.knowledge.index.shop import FILES, document, paths, search, stock
from tests.waiting import eventually

IN_OTHER_WORDS = "delivery of packages"


def use_model(crew, name):
    crew.settings = with_values(crew.settings, {"embedding_model": str(name)})


def another_model(original, folder):
    """Its words are shuffled, so its vectors mean nothing beside the original's."""
    shutil.copytree(original, folder)
    tokenizer = json.loads((folder / "tokenizer.json").read_text())
    vocabulary = tokenizer["model"]["vocab"]
    tokenizer["model"]["vocab"] = {
        word: n if n < 2000 else len(vocabulary) + 1999 - n for word, n in vocabulary.items()
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


async def test_meaning_is_found_once_it_is_embedded_and_a_changed_model_starts_afresh(embeddings, crew, tmp_path):
    await stock(crew)
    assert (await search(crew, IN_OTHER_WORDS)).note.startswith("By words alone. The embedding model has yet to")
    told = []
    assert await embedding_acts.fill_in(crew.settings, crew.workspace, lambda *news: told.append(news)) == ""
    assert told == [("pages and files", 0, 3), ("pages and files", 3, 3)]
    found = await search(crew, IN_OTHER_WORDS)
    assert (found.hits[0].path, found.note) == ("docs/shipping.md", "")

    await stock(crew, FILES | {"new.py": "refund"})
    assert (await search(crew, "refund")).note.startswith("Partly by words alone. Embeddings: 3 of 4 are done.")

    use_model(crew, another_model(model.known(crew.settings).folder, tmp_path / "another"))
    assert "was changed" in (await search(crew, IN_OTHER_WORDS)).note
    await model.obtain(crew.settings, search_processes.embedder(), insist=True)
    found = await search(crew, IN_OTHER_WORDS)
    assert found.hits == [] and "was changed" in found.note and "0 of 4" in found.note
    await embedding_acts.fill_in(crew.settings, crew.workspace)
    assert (await search(crew, "refund")).note == ""


async def test_under_up_embeddings_fill_in_behind_at_low_priority_and_the_embedder_ends(embeddings, crew, monkeypatch):
    monkeypatch.setattr(embedding_acts, "SETTLE_SECONDS", 0)
    monkeypatch.setattr(embedding_acts, "WORTH_TELLING", 1)
    await stock(crew)
    told, priorities = [], set()

    def tell(text):
        told.append(text)
        priorities.add(os.getpriority(os.PRIO_PROCESS, search_processes.background_embedder().pid))

    async with be_present() as presence:
        job = asyncio.create_task(embedding_acts.keep_filled(crew.settings, presence, tell))
        await eventually(lambda: "Embedding pages and files for search: 3 of 3." in told)
        await documents.put(crew.workspace, [document(None, "Pets", "Dogs and cats are welcome in the office.")])
        await eventually(lambda: "Embedding pages and files for search: 1 of 1." in told)
        assert (await paths(crew, "animals at work"))[0] == "Pets"
        await eventually(lambda: search_processes.background_embedder().pid is None)
        job.cancel()
        await asyncio.wait([job])
    assert priorities == {19}


async def test_vectors_of_a_text_that_changed_meanwhile_are_not_kept(crew):
    await stock(crew)
    backlog = documents.backlog(crew.workspace)
    batch = await backlog.read(await backlog.ids("stamp"))
    await stock(crew, {"shop/money.py": "changed"})
    await backlog.store(batch, [b"\1\1"] * 3, "stamp")
    assert [each.texts[0] for each in await backlog.read(await backlog.ids("stamp"))] == ["shop money py: changed"]


@pytest.mark.parametrize(
    ("files", "cause"), [(["tokenizer.json"], "no model.onnx"), (["tokenizer.json", "model.onnx"], "cannot be used")]
)
async def test_a_folder_that_is_no_model_is_named_and_words_go_on_working(crew, tmp_path, files, cause):
    for name in files:
        Path(tmp_path, name).write_text("nonsense")
    use_model(crew, tmp_path)
    await stock(crew)
    assert cause in await embedding_acts.fill_in(crew.settings, crew.workspace)
    found = await search(crew, "refund")
    assert found.hits[0].path == "shop/money.py" and cause in found.note


async def test_a_hub_that_fails_is_not_asked_again_by_searches(embeddings, crew, tmp_path, monkeypatch):
    asked = []

    class Hub(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(403)

    with HTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, args=(0.02,)).start()
        try:
            monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
            monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))
            monkeypatch.setenv("NO_PROXY", "127.0.0.1")
            await stock(crew)
            assert "the hub answered 403" in await embedding_acts.fill_in(crew.settings, crew.workspace)
            before = len(asked)
            await embedding_acts.fill(crew.settings, [], search_processes.embedder(), None, insist=False)
            found = await search(crew, "refund")
            assert found.hits and "could not be downloaded" in found.note and len(asked) == before
        finally:
            hub.shutdown()
