"""An answer in a workspace with a long past, beside one in an empty workspace."""

import asyncio
import statistics
import time

from core.base.store.cluster import Cluster
from core.base.store.database import connected, fetch
from tests.benchmarks.side_by_side.contenders import Pocketcrew
from tests.benchmarks.side_by_side.figures import Figure
from tests.benchmarks.side_by_side.race import MESSAGES, SETTLE_SECONDS, milliseconds_to_answer

AGENTS, MAILS, ISSUES = 1000, 100_000, 10_000
TURNS = MAILS // 2
# Half of the turns are the CEO's. They are ten minutes apart, up to now, and each has read two mails and replied.
PAST = (
    f"""INSERT INTO agent (workspace, name, role, superior, permanent, thread, seat)
        SELECT ceo.workspace, 'hand-' || n, role.id, ceo.id, true, ceo.thread, 0.5
        FROM generate_series(1, {AGENTS}) AS n, agent AS ceo, role
        WHERE role.name = 'builder' AND ceo.name = 'ceo'""",
    f"""INSERT INTO issue (workspace, number, title, description, source, thread, manager, status, closed)
        SELECT ceo.workspace, n + (SELECT count(*) FROM issue), 'Issue ' || n, repeat('What was asked for. ', 25),
            source.id, ceo.thread, ceo.id,
            CASE WHEN n % 2 = 0 THEN 'done' ELSE 'todo' END, CASE WHEN n % 2 = 0 THEN now() - n * interval '1 hour' END
        FROM generate_series(1, {ISSUES}) AS n, agent AS ceo, source WHERE ceo.name = 'ceo'""",
    f"""INSERT INTO turn (agent, thread, holder, engine, account, outcome, created, active, ended)
        SELECT CASE WHEN n % 2 = 0 THEN ceo.id ELSE ceo.id + 1 + n / 2 % {AGENTS} END, ceo.thread, 0, 'builtin',
            'builtin', 'answered', moment, moment + interval '5 s', moment + interval '5 s'
        FROM agent AS ceo, generate_series(1, {TURNS}) AS n,
            LATERAL (SELECT now() - ({TURNS} + 1 - n) * interval '10 minutes' AS moment) AS its
        WHERE ceo.name = 'ceo' ORDER BY n""",
    """INSERT INTO mail (recipient, thread, kind, body, wakes, handled, turn, created)
        SELECT agent, thread, 'message', repeat('What was said. ', 20), true, true, id, created
        FROM turn, generate_series(1, 2) WHERE holder = 0""",
    """INSERT INTO model_call (turn, created, engine, model, input_tokens, output_tokens)
        SELECT id, active, engine, 'scripted', 5000, 100 FROM turn WHERE holder = 0""",
    """INSERT INTO event (thread, kind, text, turn, claimed, created)
        SELECT thread, 'reply', 'What was answered.', id, true, ended FROM turn WHERE holder = 0""",
)


def measure():
    """With no embedding model, or the issues would be embedded while one of the two is timed."""
    with Pocketcrew(EMBEDDING_MODEL="none") as crowded, Pocketcrew(EMBEDDING_MODEL="none") as empty:
        for each in (crowded, empty):
            each.seconds_to_first_answer()
        give_a_past(crowded)
        time.sleep(SETTLE_SECONDS)
        rounds = [[milliseconds_to_answer(each) for each in (crowded, empty)] for _ in range(MESSAGES)]
    times = dict(zip(("crowded", "empty"), map(statistics.median, zip(*rounds, strict=True)), strict=True))
    measure = f"an answer with {AGENTS:,} dormant agents, {MAILS:,} mails and {ISSUES:,} issues, median of {MESSAGES}"
    yield Figure(measure, "ms", times, times["empty"], 1.5)


def give_a_past(contender):
    run_sql(contender, [*PAST, "VACUUM ANALYZE"])  # as autovacuum would have, over such a past


def run_sql(contender, statements):
    async def write(address):
        async with connected(address):
            for statement in statements:
                await fetch(statement)

    cluster = Cluster(contender.product.home)
    try:
        asyncio.run(write(cluster.join()))
    finally:
        cluster.leave()
