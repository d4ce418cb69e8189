"""Commands of one turn: their /tmp, and those that run in the background."""

import socket
import sys
from pathlib import Path

import psutil
import pytest

from core.base.sandbox.command_group import MOST_IN_BACKGROUND, CommandGroup
from core.base.sandbox.command_limits import Limits
from core.base.sandbox.hosts import AllowList
from core.base.sandbox.runner import Command, Runner
from core.base.system.refusal import Refusal
from tests.waiting import eventually

PYTHON = Path(sys.executable).resolve()


@pytest.fixture
async def group():
    yield (group := CommandGroup())
    await group.close()


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def command(views):
    return lambda script: Command(script, views, hosts=AllowList(), seconds=60)


def serve(port):
    return f"{PYTHON} -um http.server -b 127.0.0.1 {port}"


def get(port):
    return f"curl -sSf localhost:{port}/page"


async def test_later_commands_reach_a_server_until_it_is_stopped_and_again_once_it_is_restarted(
    runner, group, command, views, port
):
    (views.cwd / "page").write_text("the page")
    for script in (serve(port), f"{serve(port)} &"):
        server = group.start(runner, command(script))
        await server.settle(60)
        assert server.ports() == [port]
        assert (await group.run(runner, command(get(port)))).output == "the page"
        assert "GET /page" in await server.new_output(60) and await server.new_output(0) == ""
        await server.stop()
        assert not (await group.run(runner, command(get(port)))).ok


async def test_a_server_that_is_slow_to_listen_is_reached_by_what_already_runs(sandboxed, group, command, views, port):
    (views.cwd / "page").write_text("the page")
    waiting = f"until {get(port)} 2>/dev/null; do touch /tmp/go; sleep 0.05; done"
    client = group.start(sandboxed, command(waiting))
    group.start(sandboxed, command(f"until [ -e /tmp/go -a -e /tmp/both ]; do sleep 0.05; done; {serve(port)}"))
    assert (await group.run(sandboxed, command(f"touch /tmp/both; {waiting}"))).output == "the page"
    assert (await client.ended).output == "the page"


async def test_no_other_group_has_its_server_or_its_tmp_and_both_go_with_it(sandboxed, group, command, state, port):
    other = CommandGroup()
    await other.start(sandboxed, command(f"echo kept > /tmp/note; {serve(port)}")).settle(60)
    assert (await other.run(sandboxed, command("cat /tmp/note"))).output == "kept\n"
    assert not (await group.run(sandboxed, command(f"cat /tmp/note || curl -s localhost:{port}"))).ok
    await other.close()
    assert not list(state.rglob("note"))
    await eventually(
        lambda: not [p for p in psutil.process_iter(["cmdline"]) if str(port) in (p.info["cmdline"] or [])]
    )


async def test_it_has_the_proxy_and_the_limits_of_any_command(state, sandboxed, group, command):
    limited = await Runner.start(state, limits=Limits(disk_mb=5))
    greedy = group.start(limited, command("curl -s http://barred.example; head -c 50M /dev/zero > /tmp/big; sleep 60"))
    await eventually(greedy.newly_refused)
    assert greedy.newly_refused() == {}
    await group.run(limited, command("until [ -s /tmp/big ]; do sleep 0.05; done"))
    assert all(each.stat().st_size <= 5 * 2**20 for each in state.rglob("big"))


async def test_only_a_few_run_at_once(sandboxed, group, command):
    started = [group.start(sandboxed, command("sleep 600")) for _ in range(MOST_IN_BACKGROUND)]
    with pytest.raises(Refusal, match="Stop one of 1, 2, 3, 4"):
        group.start(sandboxed, command("true"))
    await started[0].stop()
    assert (await group.start(sandboxed, command("exit 3")).ended).code == 3
