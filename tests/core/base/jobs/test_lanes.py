import asyncio

import pytest

from core.base.jobs import queue
from core.base.jobs.lanes import Lanes
from core.base.store.database import transaction
from core.base.store.presence_connection import be_present
from tests.waiting import eventually


async def test_nudges_during_a_run_become_one_more_run():
    runs, may_end = [], asyncio.Event()

    async def work(key):
        runs.append(key)
        await may_end.wait()

    async with Lanes(work) as lanes:
        lanes.nudge(1)
        await eventually(lambda: runs == [1])
        for key in (1, 1, 1, 2):
            lanes.nudge(key)
        await eventually(lambda: runs == [1, 2])
        may_end.set()
        await eventually(lambda: len(runs) > 2)
    assert runs == [1, 2, 1]


async def test_work_that_raises_is_logged_and_tried_again(caplog):
    runs = []

    async def work(key):
        runs.append(key)
        if len(runs) == 1:
            raise KeyError("oops")

    async with Lanes(work) as lanes:
        lanes.nudge(1)
        await eventually(lambda: len(runs) == 2)
    assert "oops" in caplog.text


async def test_a_job_rolls_back_with_its_transaction(store):
    nudged = []
    with pytest.raises(KeyError):
        async with transaction():
            await queue.enqueue("job", 1)
            raise KeyError
    await queue.enqueue("job", 2)
    async with be_present() as presence:
        serving = asyncio.create_task(queue.serve(presence, {"job": nudged.append}))
        await eventually(lambda: nudged)
        serving.cancel()
        await asyncio.wait([serving])
    assert nudged == [2]
