"""Launch, answer time, memory and the first request. The contenders take turns, so noise falls on all."""

import statistics
import time
from contextlib import ExitStack

from tests.benchmarks.side_by_side.contenders import PEERS, Pocketcrew
from tests.benchmarks.side_by_side.far_ends import size_of
from tests.benchmarks.side_by_side.figures import Figure

LAUNCHES = 7
MESSAGES = 24
MEMORY_AFTER = 12
SETTLE_SECONDS = 10
QUIET_SECONDS = 1
"""Between any two messages, and so three for each contender: no rate limit or leftover work is measured."""


def measure():
    with ExitStack() as stack:
        contenders = [stack.enter_context(kind()) for kind in (Pocketcrew, *PEERS)]
        first = {each.name: _launch(each, is_first=True) for each in contenders}
        requests = {each.name: size_of(next(r for r in each.model.requests if r.tools)) for each in contenders}
        yield _beside_the_best("the first request, tools included", "bytes", requests, 1 / 4)
        yield _beside_the_best("the very first launch, on an empty state folder", "s", first, None)
        launches = [{each.name: _launch(each) for each in contenders} for _ in range(LAUNCHES)]
        yield _beside_the_best(f"launch to first answer, median of {LAUNCHES}", "s", _medians(launches), 1)
        yield from _converse(contenders)


def _launch(contender, is_first=False):
    seconds = contender.seconds_to_first_answer()
    if is_first:
        contender.settle_in()
    contender.stop()
    return seconds


def _converse(contenders):
    for each in contenders:
        each.seconds_to_first_answer()
    time.sleep(SETTLE_SECONDS)
    rounds = []
    for number in range(1, MESSAGES + 1):
        rounds.append({each.name: milliseconds_to_answer(each) for each in contenders})
        if number == MEMORY_AFTER:
            memory = {each.name: each.megabytes() for each in contenders}
    yield _beside_the_best(f"message in to answer out, median of {MESSAGES}", "ms", _medians(rounds), 1 / 5)
    yield Figure(f"memory after {MEMORY_AFTER} messages, PSS of every process", "MB", memory, memory["hermes"], 1)


def milliseconds_to_answer(contender):
    seconds = contender.seconds_to_answer()
    time.sleep(QUIET_SECONDS)
    return seconds * 1000


def _medians(rounds):
    return {name: statistics.median(each[name] for each in rounds) for name in rounds[0]}


def _beside_the_best(measure, unit, values, target):
    return Figure(measure, unit, values, min(values[peer.name] for peer in PEERS), target)
