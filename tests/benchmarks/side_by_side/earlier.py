"""An answer, a launch and memory, beside another checkout of pocketcrew. The two take turns."""

import os
import statistics
import time

from tests.benchmarks.side_by_side.contenders import Pocketcrew
from tests.benchmarks.side_by_side.figures import Figure
from tests.benchmarks.side_by_side.race import QUIET_SECONDS, SETTLE_SECONDS

PROGRAM_VARIABLE = "EARLIER_POCKETCREW"
MESSAGES = 40


def measure():
    with Pocketcrew() as ours, Pocketcrew(os.environ[PROGRAM_VARIABLE]) as earlier:
        both = {"now": ours, "earlier": earlier}
        for each in both.values():
            each.seconds_to_first_answer()
            each.settle_in()
            each.stop()
        for each in both.values():
            each.seconds_to_first_answer()
        time.sleep(SETTLE_SECONDS)
        rounds = [[_answer(each) for each in both.values()] for _ in range(MESSAGES)]
        memory = {name: each.megabytes() for name, each in both.items()}
    times, cpu = (
        {name: statistics.median(each[at][which] for each in rounds) for at, name in enumerate(both)}
        for which in (0, 1)
    )
    yield Figure(f"message in to answer out, median of {MESSAGES}", "ms", times, times["earlier"], 0.9)
    yield Figure("its CPU time, with Postgres's", "ms", cpu, cpu["earlier"])
    yield Figure("memory after them", "MB", memory, memory["earlier"])


def _answer(contender):
    """Its milliseconds by the clock, and of CPU."""
    processes = contender.processes()
    before = contender.cpu_seconds(processes)
    seconds = contender.seconds_to_answer()
    used = contender.cpu_seconds(processes) - before
    time.sleep(QUIET_SECONDS)
    return seconds * 1000, used * 1000
