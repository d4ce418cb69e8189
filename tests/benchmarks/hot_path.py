"""Message in to answer out, launch to first answer, and memory: python -m tests.benchmarks.hot_path

The product runs as its own process with its embedded Postgres (fsync on), against the loopback Bot API and a model
that takes no time. Each figure stands beside a floor measured in the same run, so machines can be compared.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import httpx
import psutil

from tests.crew import ANN
from tests.fakes.model import ModelServer
from tests.fakes.telegram import TelegramServer
from tests.product import Product
from tests.repositories import UserRepository

LAUNCHES = 5
MESSAGES = 30
MEMORY_AFTER = 12
QUIET_SECONDS = 1.1  # or the outbox would pace the answers to one a second
LIBRARIES = "asyncpg, litestar, pgqueuer, piccolo.table, pydantic_ai.models.openai, telegram, uvicorn"
FLOOR = f"import {LIBRARIES}, psutil; print(psutil.Process().memory_full_info().pss)"
TARGETS = {"answer": 55, "launch": 2.4, "memory": 180}


def echo(request):
    return f"Heard {request.last.text.split()[-1]}."


def answer_time(telegram, word, send=None):
    started = time.monotonic()
    telegram.say(ANN, word)
    if send:
        send()
    return telegram.wait_for(ANN, f"Heard {word}.").at - started


def megabytes(product):
    postgres = product.postgres()
    ours = [psutil.Process(product.process.pid), postgres, *postgres.children()]
    return sum(process.memory_full_info().pss for process in ours) / 1e6


def measure_product(folder, telegram, model):
    product, repository = Product(folder), UserRepository(folder / "shop")
    product.use_model(model)
    product.use_telegram(telegram)
    launches = []
    try:
        for number in range(LAUNCHES + 1):
            if number:
                product.stop()
            launches.append(answer_time(telegram, f"launch-{number}", lambda: product.launch(repository.path)))
        answers = []
        for number in range(MESSAGES):
            time.sleep(QUIET_SECONDS)
            answers.append(answer_time(telegram, f"message-{number}"))
            if number + 1 == MEMORY_AFTER:
                memory = [megabytes(product)]
        httpx.get(f"http://127.0.0.1:{product.port()}/healthz", trust_env=False, timeout=30)
        memory.append(megabytes(product))
    finally:
        product.close()
    return answers, launches, memory


async def measure_bare_relay(telegram, model):
    """The three HTTP calls of an answer, with nothing between them."""
    bot, times, offset = f"{telegram.url}/bot{telegram.token}", [], 0
    async with httpx.AsyncClient(trust_env=False) as client:
        for number in range(MESSAGES):
            await asyncio.sleep(QUIET_SECONDS / 4)
            started = time.monotonic()
            telegram.say(ANN, f"bare-{number}")
            (update,) = (await client.post(f"{bot}/getUpdates", json={"offset": offset})).json()["result"]
            offset, messages = update["update_id"] + 1, [{"role": "user", "content": update["message"]["text"]}]
            await client.post(f"{model.url}/chat/completions", json={"model": "scripted", "messages": messages})
            await client.post(f"{bot}/sendMessage", json={"chat_id": ANN, "text": "Heard"})
            times.append(time.monotonic() - started)
    return statistics.median(times)


def measure_bare_imports():
    """The seconds and megabytes of a Python that only imports the libraries."""
    runs = []
    for _ in range(3):
        started = time.monotonic()
        with subprocess.Popen([sys.executable, "-I", "-u", "-c", FLOOR], stdout=subprocess.PIPE) as process:
            size = int(process.stdout.readline())
            runs.append((time.monotonic() - started, size / 1e6))
    return sorted(runs)[1]


def main():
    with tempfile.TemporaryDirectory() as folder, ModelServer(echo) as model:
        with TelegramServer() as telegram:
            answers, launches, memory = measure_product(Path(folder).resolve(), telegram, model)
        with TelegramServer() as telegram:
            relay = asyncio.run(measure_bare_relay(telegram, model))
    import_seconds, import_size = measure_bare_imports()
    slow = statistics.quantiles(answers, n=10)[-1]
    rows = [
        ("message in to answer out, median", statistics.median(answers) * 1000, TARGETS["answer"], relay * 1000, "ms"),
        ("message in to answer out, 90th percentile", slow * 1000, None, relay * 1000, "ms"),
        ("launch to first answer, median", statistics.median(launches[1:]), TARGETS["launch"], import_seconds, "s"),
        ("the very first launch, which makes the cluster", launches[0], None, import_seconds, "s"),
        (f"memory after {MEMORY_AFTER} messages (PSS, with Postgres)", memory[0], TARGETS["memory"], import_size, "MB"),
        (f"after {MESSAGES}, and with the web server loaded", memory[1], None, import_size, "MB"),
    ]
    print(f"{psutil.cpu_count()} cores. Floors: three bare HTTP calls; a Python that only imports the libraries.")
    for name, value, target, floor, unit in rows:
        verdict = f"  target {target}: {'met' if value <= target else 'MISSED'}" if target else ""
        print(f"{name:48} {value:7.2f} {unit:2}  {value / floor:5.2f} x floor ({floor:.2f}){verdict}")


if __name__ == "__main__":
    main()
