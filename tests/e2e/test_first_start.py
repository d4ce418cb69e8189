"""The first minutes: a chat in the browser with no bot, a second folder, and packages that are not there."""

import os
import pty
import re
import subprocess
import sys

import httpx
import pytest

from core.base.search import model as embedding_model
from core.base.speech.transcriber import Hints, Transcriber
from core.base.system import optional_packages
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from tests.product import PROGRAM
from tests.repositories import UserRepository
from tests.waiting import PATIENCE


def at_a_terminal(product, *arguments, typed):
    ours, theirs = pty.openpty()
    os.write(ours, typed.encode())
    streams = {"stdin": theirs, "stdout": theirs, "stderr": subprocess.PIPE}
    done = subprocess.run([PROGRAM, *map(str, arguments)], env=product.environment(), timeout=PATIENCE, **streams)
    os.close(theirs)
    os.close(ours)
    return done


def test_with_no_bot_up_offers_the_web_chat_and_takes_on_a_second_folder(product, model, repository, tmp_path):
    product.use_model(model)
    product.up(repository.path)
    link = httpx.URL(re.search(r"http\S+page=chat", product.output)[0])
    root = f"http://{link.netloc.decode()}"
    with httpx.Client(headers={"Origin": root}, trust_env=False, timeout=PATIENCE) as browser:
        entered = browser.post(f"{root}/sign-in", data=dict(link.params)).json()
    assert entered["address"] == "/w/1/chat" and entered["session"]

    bank = UserRepository(tmp_path / "my bank").path
    assert f"`pocketcrew source add '{bank}'`" in product.refusal("up", bank)
    advice = f"`pocketcrew workspace create own && pocketcrew source add '{bank}' --workspace own --check 'make it'`"
    assert advice in product.refusal("up", bank, "--workspace", "own", "--check", "make it")
    assert b"Nothing was added" in at_a_terminal(product, "up", bank, typed="n\n").stderr
    assert at_a_terminal(product, "up", bank, "--check", "true", typed="\n").returncode == 0
    assert [each["path"] for each in product.json("source", "list")] == [str(repository.path), str(bank)]
    assert product.ok("say", "ping-1") == "Heard ping-1\n"

    product.stop()
    moved = bank.rename(tmp_path / "moved")
    bank.mkdir()  # as an editor that was open there leaves it
    repository.write({".git/index": "cut short"})
    product.up()
    assert "remove .git/index" in product.output
    assert f"is no longer at {bank}" in product.output
    assert f"has moved to {moved}" in product.ok("source", "add", moved)
    assert [each["path"] for each in product.json("source", "list")] == [str(repository.path), str(moved)]


async def test_without_onnxruntime_voice_notes_and_search_say_what_is_missing(tmp_path, monkeypatch, embeddings):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    settings = Settings(home=tmp_path)
    assert "without onnxruntime" in embedding_model.known(settings).problem and not embedding_model.is_wanted(settings)
    with pytest.raises(Refusal, match="Voice notes cannot work without onnxruntime"):
        await Transcriber(settings).transcribe(tmp_path / "note.ogg", Hints())


def test_claude_code_is_fetched_only_into_the_environment_that_start_made(tmp_path, monkeypatch):
    (tmp_path / "deploy").mkdir()
    (tmp_path / "deploy/environment.sh").write_text('install_packages() { touch "$pc_root/$1"; }')
    monkeypatch.setattr(optional_packages, "ROOT", tmp_path)
    monkeypatch.setattr(optional_packages, "has_claude", (tmp_path / "claude").exists)
    with pytest.raises(Refusal, match=r"pocketcrew\[claude\]"):
        optional_packages.obtain_claude()
    monkeypatch.setattr(sys, "prefix", str(tmp_path / ".venv"))
    optional_packages.obtain_claude()
    assert optional_packages.has_claude()
