"""Errands: what a worker has the main machine do, or the other way round. Question, answer and files are rows."""

import asyncio
import json
import tempfile
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from piccolo.columns import BigInt, Boolean, Bytea, Text

from core.base.jobs.queue import enqueue
from core.base.store.database import OUTAGES, fetch, fetch_value, transaction
from core.base.store.rows import Row
from core.base.system.logs import explain
from core.base.system.refusal import Refusal
from core.base.system.slow_work import require_no_transaction

ERRAND_JOB = "errand"
PART = 4 * 2**20
FIRST_LOOK, LONGEST_LOOK = 0.005, 0.5
STILL_WANTED_SECONDS = 2
ADD_PART = "INSERT INTO errand_part (errand, is_reply, content) VALUES ($1, $2, $3)"
NEXT_PART = "SELECT id, content FROM errand_part WHERE errand = $1 AND is_reply = $2 AND id > $3 ORDER BY id LIMIT 1"
FORGET = "WITH parts AS (DELETE FROM errand_part WHERE errand = $1) DELETE FROM errand WHERE id = $1"
FORGET_OLD = """
    WITH old AS (DELETE FROM errand WHERE created < now() - interval '1 day')
    DELETE FROM errand_part WHERE created < now() - interval '1 day'"""

Handler = Callable[..., Awaitable[Any]]
"""Called with a path and the arguments. The file is what was sent, if any was, and is sent back if one is wanted."""


class Errand(Row):
    name = Text()
    arguments = Text()
    wants_file = Boolean()
    answer = Text()
    """Empty until it has been run."""
    of_worker = BigInt()
    """The worker that is to run it; 0 for the main machine."""


class ErrandPart(Row):
    errand = BigInt()
    is_reply = Boolean()
    content = Bytea()

    rules = ("CREATE INDEX errand_part_of ON errand_part (errand, id)",)


def job_of(worker_id: int) -> str:
    return f"{ERRAND_JOB}-{worker_id}" if worker_id else ERRAND_JOB


async def ask(
    name: str, *, sending: Path | None = None, into: Path | None = None, of_worker: int = 0, **arguments: object
) -> Any:
    """It waits for as long as the other machine is away, and raises the `Refusal` that the handler raised."""
    require_no_transaction("Another machine")
    async with transaction():
        given = json.dumps(arguments)
        errand = await Errand.add(name=name, arguments=given, wants_file=into is not None, of_worker=of_worker)
        if sending:
            await _store(errand, sending, is_reply=False)
        await enqueue(job_of(of_worker), errand.id)
    pause = FIRST_LOOK
    while (answer := await fetch_value("SELECT answer FROM errand WHERE id = $1", errand.id)) == "":
        await asyncio.sleep(pause := min(pause * 1.4, LONGEST_LOOK))
    if into:
        await _load(errand, into, is_reply=True)
    await fetch(FORGET, errand.id)
    outcome = json.loads(answer) if answer else {"refusal": "The other machine did not answer."}
    if "refusal" in outcome:
        raise Refusal(outcome["refusal"])
    return outcome["value"]


async def run(handlers: Mapping[str, Handler], errand_id: int) -> None:
    """After a kill it is run again, so every handler is safe to repeat."""
    if (errand := await Errand.first("SELECT * FROM errand WHERE id = $1 AND answer = ''", errand_id)) is None:
        return
    with tempfile.TemporaryDirectory() as scratch:
        await _load(errand, file := Path(scratch, "file"), is_reply=False)
        try:
            outcome = {"value": await handlers[errand.name](file, **json.loads(errand.arguments))}
        except OUTAGES:
            raise
        except Exception as error:
            outcome = {"refusal": explain(error)}
        if errand.wants_file and "value" in outcome:
            await fetch("DELETE FROM errand_part WHERE errand = $1 AND is_reply", errand.id)
            await _store(errand, file, is_reply=True)
    await errand.change(answer=json.dumps(outcome))


async def run_while_wanted(handlers: Mapping[str, Handler], errand_id: int) -> None:
    """For a long one, which is ended once it has been withdrawn."""
    running = asyncio.create_task(run(handlers, errand_id))
    try:
        while await fetch("SELECT FROM errand WHERE id = $1", errand_id):
            if (await asyncio.wait([running], timeout=STILL_WANTED_SECONDS))[0]:
                return running.result()
    finally:
        running.cancel()
        await asyncio.wait([running])


async def withdraw_from(worker_id: int | None) -> None:
    """Those that it has not answered. With None, all that any worker was ever asked."""
    sql = "DELETE FROM errand WHERE of_worker <> 0 AND ($1::bigint IS NULL OR (of_worker = $1 AND answer = ''))"
    await fetch(sql, worker_id)


async def unanswered(worker_id: int = 0) -> list[int]:
    """Those that a dead machine left behind are forgotten first."""
    await fetch(FORGET_OLD)
    sql = "SELECT id FROM errand WHERE answer = '' AND of_worker = $1 ORDER BY id"
    return [row[0] for row in await fetch(sql, worker_id)]


async def _store(errand: Errand, path: Path, *, is_reply: bool) -> None:
    with path.open("rb") as file:
        while part := await asyncio.to_thread(file.read, PART):
            await fetch(ADD_PART, errand.id, is_reply, part)


async def _load(errand: Errand, path: Path, *, is_reply: bool) -> None:
    with path.open("wb") as file:
        last = 0
        while rows := await fetch(NEXT_PART, errand.id, is_reply, last):
            last, part = rows[0]
            await asyncio.to_thread(file.write, part)
