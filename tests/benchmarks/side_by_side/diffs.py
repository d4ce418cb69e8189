"""How much `up` grows over four reads of a large change's diff page, and how chat fares meanwhile."""

import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx

from tests.benchmarks.side_by_side.contenders import Pocketcrew
from tests.benchmarks.side_by_side.crowd import run_sql
from tests.benchmarks.side_by_side.figures import Figure

SIZES, FILES, READS, QUIET_SECONDS = (10, 40), 20, 4, 1.2
LINE = "    total_{:07} = price_of(product) * count  # in cents\n"


def measure():
    for megabytes in SIZES:
        with Pocketcrew(EMBEDDING_MODEL="none") as crew:
            yield from _read_a_change(crew, megabytes)


def _read_a_change(crew, megabytes):
    crew.seconds_to_first_answer()
    crew.settle_in()
    _submit(crew, megabytes)
    token = crew.product.json("web", "token", "create", "benchmark")["token"]
    root, headers = f"http://127.0.0.1:{crew.port()}/w/1/issues/1", {"Authorization": f"Bearer {token}"}
    with httpx.Client(headers=headers, trust_env=False, timeout=600) as client, ThreadPoolExecutor() as pool:
        client.get(root).raise_for_status()  # which loads the web app
        idle = [_status(crew) for _ in range(5)]
        status = Path(f"/proc/{crew.process.pid}/status")
        status.with_name("clear_refs").write_text("5")  # forgets the peak so far
        before, started = _megabytes(status, "VmRSS"), time.monotonic()
        pages = [client.get(f"{root}/diff").raise_for_status() for _ in range(READS)]
        seconds, growth = (time.monotonic() - started) / READS, _megabytes(status, "VmHWM") - before
        assert "price_of" in pages[-1].text
        busy = []
        for _ in range(5):
            time.sleep(QUIET_SECONDS)
            reading = pool.submit(client.get, f"{root}/diff")
            time.sleep(seconds / 4)
            busy.append(_status(crew, quiet=0))
            reading.result()
    yield Figure(f"peak growth over {READS} reads of a {megabytes} MB change", "MB", {"up": growth}, None, 50)
    times = {"during a read": statistics.median(busy), "idle": statistics.median(idle), "the read": seconds * 1000}
    yield Figure("/status, median of 5", "ms", times, times["idle"], 5)


def _submit(crew, megabytes):
    """The commit is put into the mirror, and named on an issue, as a builder's is."""
    count = megabytes * 10**6 // len(LINE.format(0)) // FILES
    files = {
        f"big{each}.py": "".join(map(LINE.format, range(each * count, (each + 1) * count))) for each in range(FILES)
    }
    crew.repository.git("switch", "--quiet", "-c", "large")
    crew.repository.commit(files | {"a.py": "".join(map(LINE.format, range(1000)))})
    crew.repository.git("push", "--quiet", str(crew.product.home / "mirrors/1.git"), "large")
    crew.product.ok("issue", "create", "Large")
    run_sql(crew, [f"UPDATE issue SET source = 1, commit = '{crew.repository.git('rev-parse', 'HEAD')}'"])


def _status(crew, quiet=QUIET_SECONDS):
    time.sleep(quiet)
    return crew.milliseconds_to_status()


def _megabytes(status, name):
    return next(int(line.split()[1]) for line in status.read_text().splitlines() if line.startswith(name)) / 1000
