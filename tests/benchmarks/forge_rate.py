"""How often a real local model gets small changes through the pipeline.

python -m tests.benchmarks.forge_rate LLAMA_SERVER MODEL.gguf
"""

import asyncio
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import aclosing
from pathlib import Path
from statistics import median

from core.base.engines.providers.server_queue import Queues
from core.base.sandbox.machine import start_machine
from core.base.sandbox.runner import Command
from core.base.sandbox.views import Views
from core.base.system.settings import Settings
from core.work.forge import model_download, pipeline, plans
from core.work.forge.local_model import LocalModel
from core.work.forge.model_download import Installed
from core.work.forge.server import LocalServer

SHOP = """TAX = 20
CURRENCY = "EUR"


def total(prices):
    return sum(prices)


def is_free(price):
    return price < 0


def label(name):
    return name.lower()
"""
AS_BEFORE = {
    "TAX": "TAX == 20",
    "CURRENCY": "CURRENCY == 'EUR'",
    "total": "total([1, 2]) == 3",
    "is_free": "is_free(-1) and not is_free(0)",
    "label": "label('Ab') == 'ab'",
}
TASKS = [
    ("Change TAX to 25.", "TAX", "TAX == 25"),
    ('Change CURRENCY to "USD".', "CURRENCY", "CURRENCY == 'USD'"),
    ("Make label return name.upper().", "label", "label('Ab') == 'AB'"),
    ("Make is_free true for a price of 0 too.", "is_free", "is_free(0) and is_free(-1) and not is_free(1)"),
    ("Make total add TAX to the sum.", "total", "total([1, 2]) == 23"),
    ("Rename the function label to title.", "label", "title('Ab') == 'ab'"),
    ("Make label also strip spaces from the name.", "label", "label(' Ab ') == 'ab'"),
    ("Add the constant LIMIT = 5.", "", "LIMIT == 5"),
    ("Add a function double(x) that returns x * 2.", "", "double(4) == 8"),
    ("Give total a parameter fee, by default 0, that is added.", "", "total([1], 2) == 3"),
]
NEW_FILES = [
    ("A function add(a, b) that returns their sum.", "add(2, 3) == 5"),
    ("A function is_even(n) that returns whether n is even.", "is_even(2) and not is_even(3)"),
]


async def run(local, machine, root, intent, before, conditions):
    root.mkdir()
    if before:
        (root / "shop.py").write_text(before)

    async def checks():
        script = subprocess.list2cmdline(["python3", "-Bc", f"from shop import *; assert {' and '.join(conditions)}"])
        views = Views(cwd=root, home=root.with_name("home"), writable=(root,))
        return "" if (await machine.runner.run(Command(script, views, seconds=20))).ok else "failed"

    plan = plans.read(root, [("shop.py", intent)], 2)
    reply = await local.write(plan, lambda: asyncio.sleep(0))
    return (
        "model" if reply.is_cut_off else (await pipeline.attempt(root, reply.text, checks, plan)).failed_at or "passed"
    )


async def main(scratch, program, weights):
    (home := scratch / "state").mkdir()
    model_download.record(home, Installed(Path(program).absolute(), Path(weights).absolute()))
    machine, outcomes, seconds = await start_machine(Settings(home=home)), Counter(), []
    tasks = [(intent, SHOP, list((AS_BEFORE | {name: now}).values())) for intent, name, now in TASKS]
    async with aclosing(LocalServer()) as server:
        local = LocalModel(machine.settings, server, Queues())
        for number, task in enumerate(tasks + [(intent, "", [now]) for intent, now in NEW_FILES]):
            began = time.monotonic()
            outcomes[outcome := await run(local, machine, scratch / str(number), *task)] += 1
            seconds.append(time.monotonic() - began)
            print(f"{outcome:7} {seconds[-1]:4.0f} s  {task[0]}", flush=True)
    print(dict(outcomes), f"median {median(seconds):.0f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Path(folder).resolve(), *sys.argv[1:]))
