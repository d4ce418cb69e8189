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
FIRST, _, LAST = os.environ.get("KILL_SEEDS", "0-1").partition("-")
RUNS = [("builtin", seed) for seed in range(int(FIRST), int(LAST or FIRST) + 1)] + [("claude", int(FIRST))]


class Ann:
    """Writes now and then, whether or not the product is up, and taps each card until it shows her answer."""

    def __init__(self, telegram):
        self.telegram, self.pings, self._tapped = telegram, [], {}

    def ping(self):
        self.pings.append(f"ping-{len(self.pings)}")
        self.telegram.say(ANN, self.pings[-1])

    def tap_cards(self, life):
        for message in self.telegram.messages(ANN):
            if "Merge" in message.buttons and self._tapped.get(message.id) != life:
                self._tapped[message.id] = life
                self.telegram.press(ANN, message, "Merge")

    def has_everything(self):
        replies = " ".join(message.text for message in self.telegram.messages(ANN) if "Heard" in message.text)
        return set(PING.findall(replies)) == set(self.pings) and all(
            f"Add {wish} is done" in replies for wish in WISHES
        )


@pytest.mark.parametrize(("engine", "seed"), RUNS)
def test_nothing_is_lost_and_nothing_is_merged_twice(product, telegram, model, repository, engine, seed):
    chance, ann = random.Random(seed), Ann(telegram)
    product.use_model(model, engine)
    product.use_telegram(telegram)
    telegram.say(ANN, " and ".join(f"please add {wish}" for wish in WISHES))

    def signs_of_life():
        return len(model.requests) + len(telegram.messages(ANN)) + len(repository.subjects())

    for life in range(MOST_KILLS):
        ann.ping()
        # A kill comes a few steps into a life and a moment after the last of them, or else during the start.
        target = signs_of_life() + chance.choice([0, 1, 2, 3, 4, 5, 6])
        product.launch(repository.path, "--check", CHECK)
        deadline = time.monotonic() + PATIENCE
        while signs_of_life() < target and not ann.has_everything():
            assert time.monotonic() < deadline and product.process.poll() is None
            ann.tap_cards(life)
            time.sleep(0.002)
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
    wait_until(lambda: ann.tap_cards("last") or ann.has_everything(), "every answer")
    assert sorted(repository.subjects()) == ["Add alpha", "Add beta", "First"]
    assert repository.git("status", "--porcelain") == ""
    assert [issue["status"] for issue in product.json("issue", "list")] == ["done", "done"]
    assert product.json("ask", "list") == []
    assert "Traceback" not in (product.home / "pocketcrew.log").read_text()
