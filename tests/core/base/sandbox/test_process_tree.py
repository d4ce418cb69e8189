import asyncio
import subprocess
import sys
import uuid
from contextlib import contextmanager

import psutil
import pytest

from core.base.sandbox.process_tree import ProcessTree
from core.base.sandbox.runner import Command, Runner
from tests.paths import ROOT
from tests.waiting import eventually

OWNER = """
import asyncio, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from core.base.sandbox.command_group import CommandGroup
from core.base.sandbox.runner import Command, Runner
from core.base.sandbox.views import Views

async def main(state):
    runner = await Runner.start(state, use_sandbox=sys.argv[3] == "True")
    command = Command(sys.argv[4], Views(state / "clone", state / "home", writable=(state / "clone",)))
    await (CommandGroup().start(runner, command).ended if sys.argv[5] == "True" else runner.run(command))

asyncio.run(main(Path(sys.argv[2])))
"""


class Sleepers:
    """Processes told apart from all others by how long they sleep."""

    def __init__(self):
        self.seconds = f"120.{uuid.uuid4().int % 10**12}"
        self.plain = f"sleep {self.seconds}"
        self.escaping = f"setsid sleep {self.seconds}"

    def count(self):
        return sum(p.info["cmdline"] == ["sleep", self.seconds] for p in psutil.process_iter(["cmdline"]))

    async def reach(self, count):
        await eventually(lambda: self.count() == count, f"{count} sleepers", seconds=30)


@pytest.fixture
def sleepers():
    return Sleepers()


@contextmanager
def owner(state, sandboxed, script, *, background=False):
    root = ROOT
    with subprocess.Popen(
        [sys.executable, "-I", "-c", OWNER, root, state, str(sandboxed), script, str(background)]
    ) as process:
        try:
            yield
        finally:
            process.kill()


async def test_background_children_neither_delay_nor_outlive_the_command(runner, views, sleepers):
    outcome = await runner.run(Command(f"{sleepers.plain} & {sleepers.escaping} & echo ok", views, seconds=30))
    assert (outcome.ok, outcome.output, sleepers.count()) == (True, "ok\n", 0)


async def test_a_timeout_ends_the_tree_and_keeps_the_output(runner, views, sleepers):
    script = f"trap '' TERM; echo begun; env -i {sleepers.escaping} & {sleepers.plain}"
    outcome = await runner.run(Command(script, views, seconds=1))
    assert (outcome.timed_out, outcome.ok, outcome.output, sleepers.count()) == (True, False, "begun\n", 0)


async def test_cancelling_ends_the_tree(runner, views, sleepers):
    task = asyncio.create_task(runner.run(Command(f"{sleepers.escaping} & {sleepers.plain}", views)))
    await sleepers.reach(2)
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert sleepers.count() == 0


async def test_cancelling_at_any_moment_leaves_nothing(runner, views, state, sleepers):
    for milliseconds in range(0, 40, 2):
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(runner.run(Command(sleepers.plain, views)), milliseconds / 1000)
    await sleepers.reach(0)
    assert not list((state / "running").iterdir())


async def test_nothing_outlives_a_kill_of_our_process(runner, views, state, sleepers):
    with owner(state, runner.sandboxed, f"{sleepers.plain} & {sleepers.plain}"):
        await sleepers.reach(2)
    await sleepers.reach(0)


async def test_a_background_command_and_its_tmp_do_not_outlive_a_kill_either(sandboxed, views, state, sleepers):
    with owner(state, True, f"touch /tmp/note; {sleepers.escaping} &", background=True):
        await sleepers.reach(1)
    await sleepers.reach(0)
    assert list(state.rglob("note"))
    await Runner.start(state, use_sandbox=False)
    assert not list(state.rglob("note"))


async def test_a_start_ends_only_what_escaped_a_dead_owner_of_its_own_state_folder(views, state, tmp_path, sleepers):
    with owner(state, False, f"{sleepers.escaping} & {sleepers.plain}"):
        await sleepers.reach(2)
        await Runner.start(state, use_sandbox=False)
        assert sleepers.count() == 2
    await sleepers.reach(1)
    await Runner.start(tmp_path / "another", use_sandbox=False)
    assert sleepers.count() == 1
    await Runner.start(state, use_sandbox=False)
    await sleepers.reach(0)


async def test_a_tree_has_been_waited_for_although_its_ending_is_cancelled(state):
    tree = ProcessTree(state, contained=False)
    process = await tree.spawn(["/bin/cat"], {}, stdin=subprocess.PIPE)
    ending = asyncio.create_task(tree.end())
    await asyncio.sleep(0)
    while not ending.done():
        ending.cancel()
        await asyncio.sleep(0)
    assert ending.cancelled() and process.returncode is not None
