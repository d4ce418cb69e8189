import asyncio
import subprocess
import sys

import psutil
import pytest

from core.base.system.helper_process import Worker, WorkerDied
from core.base.system.refusal import Refusal
from tests.waiting import eventually

ECHO = "tests.core.base.system.echo_process"
PARENT = f"""
import asyncio
from core.base.system.helper_process import Worker
async def tell(pid): print(pid, flush=True)
asyncio.run(Worker({ECHO!r}, "It", idle_seconds=60).ask("hang", on_report=tell))
"""


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


async def test_requests_at_once_get_their_own_answers_from_one_process():
    pids = []

    async def note(pid):
        pids.append(pid)

    async with Worker(ECHO, "It", idle_seconds=60) as worker:
        requests = ["é\n" * 100_000, {"a": 1}, None]
        assert await asyncio.gather(*(worker.ask(each, on_report=note) for each in requests)) == requests
        with pytest.raises(Refusal, match=r"^No\.$"):
            await worker.ask("refuse")
        assert pids == [worker.pid] * 3
    assert is_gone(pids[0])


async def test_a_crash_and_a_hang_are_told_and_the_next_request_is_answered():
    async with Worker(ECHO, "It", idle_seconds=60) as worker:
        with pytest.raises(WorkerDied, match="It ended unexpectedly"):
            await worker.ask("crash")
        with pytest.raises(WorkerDied, match="no answer"):
            await worker.ask("hang", patience=0.3)
        assert await worker.ask(1) == 1


async def test_it_ends_when_idle_and_starts_again():
    async with Worker(ECHO, "It", idle_seconds=0.05) as worker:
        await worker.ask(1)
        first = worker.pid
        await eventually(lambda: is_gone(first))
        assert await worker.ask(2) == 2


async def test_it_ends_in_the_middle_of_its_work_when_we_are_killed():
    with subprocess.Popen([sys.executable, "-c", PARENT], stdout=subprocess.PIPE) as parent:
        pid = int(parent.stdout.readline())
        assert not is_gone(pid)
        parent.kill()
    await eventually(lambda: is_gone(pid))


def test_it_has_been_waited_for_when_the_event_loop_closes_while_it_is_being_ended():
    async def leave_it_half_ended():
        worker = Worker(ECHO, "It", idle_seconds=0)
        await worker.ask(1)
        process = worker._process
        while worker.pid:
            await asyncio.sleep(0)
        return process

    assert asyncio.run(leave_it_half_ended()).returncode is not None
