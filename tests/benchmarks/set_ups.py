"""How often a real repository's set-up runs for each merged change.

python -m tests.benchmarks.set_ups FOLDER --setup CMD --check CMD --edit FILE... [--beside PROGRAM]

Each FILE gets a new last line, in a change of its own. All are open together, so all but the first are rebased and
checked again when they merge. The set-up counts itself by a request to a server on loopback.
"""

import shlex
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import click

from tests.crew import ANN
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast, for_each_mail, run, submit
from tests.fakes.site import Site
from tests.fakes.telegram import TelegramServer
from tests.product import PROGRAM, Product
from tests.waiting import wait_until

PATIENCE = 1800


def clone_of(repository, folder):
    subprocess.run(["git", "clone", "--quiet", repository, folder], check=True)
    for words in (["remote", "remove", "origin"], ["config", "user.name", "Ann"], ["config", "user.email", "a@b.c"]):
        subprocess.run(["git", *words], cwd=folder, check=True)
    return folder


def merge_all(product, telegram, count):
    def card_of(number):
        return telegram.wait_for(ANN, lambda each: f"#{number} " in each.text and "Merge" in each.buttons, PATIENCE)

    def is_merged(number):
        return f"line{number}" in subprocess.check_output(["git", "log", "-1"], cwd=product.folder / "clone", text=True)

    numbers = range(1, count + 1)
    for number in numbers:
        telegram.say(ANN, f"please add line{number}")
        card_of(number)
    for number in numbers:
        telegram.press(ANN, card_of(number), "Merge")
        wait_until(partial(is_merged, number), f"#{number} to be merged", PATIENCE)


def count_for(program, repository, setup, check, edits):
    cast, scripts = Cast(), [f"echo >> {shlex.quote(name)}" for name in edits]
    cast.builder = for_each_mail(*([lambda request, each=each: run(request, each), submit()] for each in scripts))
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(cast) as model,
        TelegramServer() as telegram,
        Site() as site,
    ):
        product = Product(Path(folder), program=program)
        product.settings["EMBEDDING_MODEL"] = "none"
        product.use_model(model)
        product.use_telegram(telegram)
        try:
            counted = f"curl -sf {site.url} && {setup}"
            product.up(clone_of(repository, Path(folder, "clone")), "--setup", counted, "--check", check)
            product.ok("source", "set", "--port", site.http.server_port)
            merge_all(product, telegram, len(edits))
        finally:
            product.close()
        return len(site.visits)


@click.command()
@click.argument("repository", type=click.Path(exists=True, path_type=Path))
@click.option("--setup", required=True)
@click.option("--check", required=True)
@click.option("--edit", "edits", multiple=True, required=True)
@click.option("--beside", help="The `pocketcrew` of another version.")
def main(repository, setup, check, edits, beside):
    for program in filter(None, [PROGRAM, beside]):
        count = count_for(program, repository, setup, check, edits)
        print(f"{program}: {count} set-ups for {len(edits)} changes, {count / len(edits):.2f} for each", flush=True)


if __name__ == "__main__":
    main()
