"""The state folder is on a small disk of its own, which really fills."""

import re
import secrets
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from tests.crew import ANN
from tests.fakes.scripts import in_order, run, submit
from tests.waiting import PATIENCE, wait_until


def on_a_small_disk(product, *, megabytes):
    product.home.mkdir()
    product.wrapper = ["bwrap", "--dev-bind", "/", "/", "--size", str(megabytes << 20), "--tmpfs", product.home]


def fill(path):
    with suppress(OSError), path.open("ab", buffering=0) as file:
        while True:
            file.write(bytes(1 << 20))


@pytest.mark.skipif(sys.platform != "linux", reason="The disk is a tmpfs.")
def test_what_comes_while_the_disk_is_full_is_handled_once_when_there_is_room(
    product, telegram, discord, model, repository
):
    product.use_model(model)
    product.use_telegram(telegram)
    product.use_discord(discord)
    on_a_small_disk(product, megabytes=120)
    product.wrapper += ["--unshare-pid", "--die-with-parent", "--proc", "/proc"]
    product.up(repository.path)
    (up,) = psutil.Process(product.process.pid).children()[0].children()
    filler = Path(f"/proc/{up.pid}/root{product.home}/filler")
    discord.say(ANN, "ping-1")
    discord.wait_for(ANN, "Heard ping-1")

    fill(filler)
    for number in range(2, 12):
        (telegram if number % 2 else discord).say(ANN, f"ping-{number} {secrets.token_hex(900)}")
    product.printed("is full. Nothing is lost")
    next(each for each in up.children() if each.name() == "postgres").kill()
    telegram.say(ANN, "ping-12")
    discord.say(ANN, "ping-13")
    filler.unlink()

    def heard():
        answers = [each.text for each in telegram.messages(ANN) + discord.messages(ANN) if "Heard" in each.text]
        return sorted(int(number) for number in re.findall(r"ping-(\d+)", " ".join(answers)))

    wait_until(lambda: len(set(heard())) == 13, "every message to be answered")
    assert heard() == list(range(1, 14)) and "Traceback" not in product.output
    telegram.wait_for(ANN, "MB left")


@pytest.mark.skipif(sys.platform != "linux", reason="The disk is a tmpfs.")
@pytest.mark.parametrize("runaway", ["yes > big", "for n in $(seq 999); do fallocate -l 5M /tmp/$n; done; sleep 600"])
def test_a_builder_cannot_fill_the_disk(product, telegram, model, repository, runaway, request):
    product.use_model(model)
    product.use_telegram(telegram)
    on_a_small_disk(product, megabytes=200)
    model.script.builder = in_order(lambda r: run(r, runaway), lambda r: [run(r, "echo 1 > alpha.txt"), submit()])
    product.up(repository.path)
    # With processes of its own the wrapper would allow no sandbox inside it, so `up` must take its Postgres along.
    (up,) = psutil.Process(product.process.pid).children()
    request.addfinalizer(lambda: (up.terminate(), product.process.wait(PATIENCE)))
    telegram.say(ANN, "please add alpha")
    assert "1 file, +1" in telegram.wait_for(ANN, "Merge #1").text
    told = next(each for each in model.requests if each.texts("result", "run_command"))
    assert "its share of the disk" in told.texts("result", "run_command")[0]
    assert "Nothing is lost" not in product.output, "neither the disk nor Postgres gave out"
