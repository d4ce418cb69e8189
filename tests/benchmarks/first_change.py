"""python -m tests.benchmarks.first_change FOLDER: a trivial change to each repository in FOLDER, with no flag.

Each is cloned, given to a new `pocketcrew up`, and asked in Telegram for one new text file, which a scripted model
writes. It counts if the first card is the merge card, and that says that the checks ran and that all passed.
"""

import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.crew import ANN
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.fakes.telegram import TelegramServer
from tests.product import Product
from tests.waiting import wait_until

PATIENCE = 1500
PASSED = re.compile(r"^✅ (Checks passed|[\d,]+ tests? pass)", re.MULTILINE)


def has_passed(card):
    return "Merge #1" in card and bool(PASSED.search(card)) and "also without this change:" not in card


def first_card(repository, folder):
    """The text of the first card, and how `up` described the source."""
    clone = folder / repository.name
    subprocess.run(["git", "clone", "--quiet", repository.resolve(), clone], check=True)
    subprocess.run(["git", "-C", clone, "remote", "remove", "origin"], check=True)
    product = Product(folder)
    product.settings |= {"EMBEDDING_MODEL": "none", "GITHUB_TOKEN": "none", "KEEP_AWAKE": "false"}
    with ModelServer(Cast()) as model, TelegramServer() as telegram:
        product.use_model(model)
        product.use_telegram(telegram)
        try:
            product.launch(clone)
            wait_until(lambda: "Ready" in product.output or product.process.poll() is not None, "`up`", PATIENCE)
            assert "Ready" in product.output, product.output
            telegram.say(ANN, "please add alpha")
            cards = wait_until(lambda: [each for each in telegram.messages(ANN) if each.buttons], "a card", PATIENCE)
            return cards[0].text, "\n".join(line for line in product.output.splitlines() if line.startswith("    "))
        except AssertionError as error:
            return str(error), ""
        finally:
            if product.process.poll() is None:
                product.stop()
            product.close()


def main(folder):
    repositories, passes = sorted(each for each in folder.iterdir() if each.is_dir()), 0
    for repository in repositories:
        began = time.monotonic()
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            card, commands = first_card(repository, Path(scratch))
        passes += has_passed(card)
        verdict = "passed" if has_passed(card) else "MISSED"
        print(f"== {repository.name}: {verdict}, {time.monotonic() - began:.0f} s\n{commands}\n{card}\n", flush=True)
    print(f"{passes} of {len(repositories)} got a card whose checks ran and passed, with no other card before it.")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
