"""Kills the product at seeded points of a run. KILL_SEEDS=0-99 tries more seeds than the usual few."""

import os
import random
import time
from contextlib import suppress

import psutil
import pytest

from tests.crew import ANN
from tests.fakes.scripts import PING
from tests.repositories import CHECK
from tests.waiting import PATIENCE, wait_until

WISHES = ["alpha", "beta"]
MOST_KILLS = 10
FIRST, _, LAST = os.environ.get("KILL_SEEDS", "0-3").partition("-")
SEEDS = range(int(FIRST), int(LAST or FIRST) + 1)
SET_UPS = [("builtin", "telegram"), ("claude", "telegram"), ("builtin", "discord"), ("builtin", "slack")]


class Ann:
    """Writes now and then, whether or not the product is up, and taps each card until it shows her answer."""

    def __init__(self, chat):
        self.chat, self.pings, self._tapped = chat, [], {}

    def ping(self):
        self.pings.append(f"ping-{len(self.pings)}")
        self.chat.say(ANN, self.pings[-1])

    def tap_cards(self):
        for message in self.chat.messages(ANN):
            if "Merge" in message.buttons and time.monotonic() > self._tapped.get(message.id, 0) + 1:
                self._tapped[message.id] = time.monotonic()
                self.chat.press(ANN, message, "Merge")

    def has_everything(self):
        replies = " ".join(message.text for message in self.chat.messages(ANN) if "Heard" in message.text)
        merged = " ".join(message.text for message in self.chat.messages(ANN) if "✅ Merged into" in message.text)
        return set(PING.findall(replies)) == set(self.pings) and all(f"Add {wish}" in merged for wish in WISHES)


@pytest.mark.parametrize(("seed", "engine", "platform"), [(seed, *SET_UPS[seed % len(SET_UPS)]) for seed in SEEDS])
def test_nothing_is_lost_and_nothing_is_merged_twice(request, product, model, repository, seed, engine, platform):
    chat = request.getfixturevalue(platform)
    chance, ann = random.Random(seed), Ann(chat)
    product.use_model(model, engine)
    getattr(product, f"use_{platform}")(chat)
    chat.say(ANN, " and ".join(f"please add {wish}" for wish in WISHES))

    def signs_of_life():
        return len(model.requests) + len(chat.messages(ANN)) + len(repository.subjects())

    for _ in range(MOST_KILLS):
        ann.ping()
        # A kill comes a few steps into a life and a moment after the last of them, or else during the start.
        target = signs_of_life() + chance.choice([0, 1, 2, 3, 4, 5, 6])
        product.launch(repository.path, "--check", CHECK)
        deadline = time.monotonic() + PATIENCE
        while signs_of_life() < target and not ann.has_everything():
            assert time.monotonic() < deadline and product.process.poll() is None
            ann.tap_cards()
            time.sleep(0.01)
        if chance.random() < 0.5:
            ann.ping()
        time.sleep(chance.choice([0, 0.01, 0.05, 0.3, 1.5]) * chance.random())
        product.kill()
        if chance.random() < 0.3 and (postgres := product.postgres()):
            for process in [postgres, *postgres.children()]:
                with suppress(psutil.NoSuchProcess):
                    process.kill()
        wait_until(lambda: not product.helpers(), "every engine and command to end")

    ann.ping()
    product.up(repository.path, "--check", CHECK)
    wait_until(lambda: ann.tap_cards() or ann.has_everything(), "every answer")
    assert sorted(repository.subjects()) == ["Add alpha", "Add beta", "First"]
    assert repository.git("status", "--porcelain") == ""
    assert [issue["status"] for issue in product.json("issue", "list")] == ["done", "done"]
    assert product.json("ask", "list") == []
    assert "Traceback" not in (product.home / "pocketcrew.log").read_text()
