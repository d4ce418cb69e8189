"""A repository of 50,000 files: the time from a request to its merge card, and the disk that the open issue takes.

python -m tests.benchmarks.large_repository [--beside PROGRAM] [--rounds 3] [--with-test]
"""

import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import click
import psutil

from tests.crew import ANN
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast, for_each_mail, submit, write
from tests.fakes.telegram import TelegramServer
from tests.product import PROGRAM, Product
from tests.repositories import UserRepository

PATIENCE = 900
TEST = "import unittest\n\nimport shop\n\n\nclass Shop(unittest.TestCase):\n    def test_{0}(self):\n        {1}\n"
FIX = {"shop.py": "PRICE = 2\n", "test_price.py": TEST.format("price", "assert shop.PRICE == 2")}


def large(folder, count, *, with_test):
    files = {f"part{n // 1000}/m{n // 50}/f{n}.dat": f"This is file {n}.\n" * 20 for n in range(count)}
    if with_test:
        files |= {"shop.py": "PRICE = 1\n", "test_shop.py": TEST.format("shop", "assert shop.PRICE")}
    repository = UserRepository(folder, files={})
    repository.write(files | {".gitignore": "__pycache__\n"})
    repository.git("add", "--all")
    repository.git("-c", "gc.auto=0", "commit", "--quiet", "-m", "First")
    repository.git("gc", "--quiet")
    return repository


def megabytes(home):
    """Less the database, whose size follows the search index."""
    sizes = subprocess.run(["du", "-sk", *home.iterdir()], capture_output=True, text=True).stdout.splitlines()
    return sum(int(line.split()[0]) for line in sizes if not line.endswith("/postgres")) * 1024 / 10**6


def cpu_seconds(product):
    """With those of the commands that have ended."""
    return sum(psutil.Process(product.process.pid).cpu_times()[:4])


def until_calm(product):
    """It has indexed the repository, and removed what it no longer needs."""
    top = psutil.Process(product.process.pid)
    while True:
        before = cpu_seconds(product)
        time.sleep(2)
        if cpu_seconds(product) - before < 0.1 and all(each.status() == "sleeping" for each in top.children(True)):
            return


def one_issue(program, folder, repository, *, with_test):
    folder.mkdir()
    product, cast = Product(folder, program=program), Cast()
    change = FIX if with_test else {"alpha.txt": "alpha\n"}
    edits = [lambda request, file=file: write(request, *file) for file in change.items()]
    cast.builder = for_each_mail([*edits, submit()])
    product.settings["EMBEDDING_MODEL"] = "none"
    with ModelServer(cast) as model, TelegramServer() as telegram:
        product.use_model(model)
        product.use_telegram(telegram)
        try:
            product.up(repository.path, "--setup", "", "--check", "python3 -m unittest" if with_test else "ls part0")
            telegram.say(ANN, "hello")
            telegram.wait_for(ANN, "Heard", PATIENCE)
            until_calm(product)
            disk, cpu, began = megabytes(product.home), cpu_seconds(product), time.monotonic()
            telegram.say(ANN, "please add alpha")
            telegram.wait_for(ANN, lambda message: "Merge" in message.buttons, PATIENCE)
            seconds = time.monotonic() - began
            until_calm(product)
            return seconds, cpu_seconds(product) - cpu, megabytes(product.home) - disk
        finally:
            product.close()


@click.command()
@click.option("--beside", help="The `pocketcrew` of another version.")
@click.option("--rounds", default=3)
@click.option("--files", default=50_000)
@click.option("--with-test", is_flag=True, help="The change is a fix with a test, so that all of the proof is run.")
def main(beside, rounds, files, with_test):
    found = {program: [] for program in filter(None, [beside, PROGRAM])}
    with tempfile.TemporaryDirectory() as scratch:
        repository = large(Path(scratch, "large"), files, with_test=with_test)
        for number, program in enumerate([*found] * rounds):
            found[program].append(one_issue(program, Path(scratch, str(number)), repository, with_test=with_test))
            print("{}: {:.1f} s, {:.1f} CPU s, {:.0f} MB".format(program, *found[program][-1]), flush=True)
    if beside:
        theirs, ours = ([statistics.median(column) for column in zip(*rows, strict=True)] for rows in found.values())
        ratios = (mine / other for mine, other in zip(ours, theirs, strict=True))
        print("Medians, to the other's: time {:.2f}, CPU {:.2f}, disk {:.3f}".format(*ratios))


if __name__ == "__main__":
    main()
