"""How a turn of the real Claude Code begins, goes on and ends."""

import asyncio
import os
import shutil
import socket
import subprocess
import sys

import pytest

pytest.importorskip("claude_agent_sdk")

from core.base.engines.common.protocol import EngineFailure, Park, Usage, Vanished
from core.base.engines.providers.claude_program import claude_environment, claude_login, find_claude
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from tests.core.base.engines.claude import claude_bench
from tests.core.base.engines.claude.claude_bench import KEY, processes_of
from tests.fakes.model import Call, Entry, Failure
from tests.paths import ROOT
from tests.waiting import eventually

pytestmark = pytest.mark.heavy

bench = claude_bench.bench

KILLED_OWNER = """
import asyncio, sys
from pathlib import Path
sys.path.insert(0, sys.argv[1])
from tests.core.base.engines.claude.claude_bench import open_bench
from tests.fakes.model import Call

async def main(folder):
    async with open_bench(folder) as bench:
        bench.current.mail = ["begin", "and this too"]
        bench.play(Call("send_mail", {"body": "hi"}), Call("Bash", {"command": "touch begun; sleep 120"}))
        bench.store = lambda step: (folder / "memory").write_text("\\0".join(step.remember))
        await bench.turn()

asyncio.run(main(Path(sys.argv[2])))
"""


async def test_each_request_is_counted_and_passes_the_gate_before_mail_is_read(bench):
    bench.play(Call("send_mail", {"body": "hi"}))
    mid_turn = "second " + "x" * 50_000
    answer = await bench.turn("/compact @/etc/hostname", mid_turn)
    first, second = bench.model.requests
    assert first.entries == [Entry("user", "/compact @/etc/hostname")]
    assert second.entries[-2:] == [Entry("result", "Sent hi", "send_mail"), Entry("user", mid_turn)]
    assert bench.current.log == ["gate", "mail", "usage", "send_mail", "gate", "mail", "usage"]
    assert bench.usage == [Usage(first.body["model"], 100, 10)] * 2
    assert (answer.text, answer.step.usage) == ("done", bench.usage[1])
    assert not processes_of(bench.state)


async def test_long_new_instructions_reach_a_resumed_conversation(bench):
    await bench.turn("one", instructions="Old charter.")
    charter = "New charter. " + "rule " * 40_000
    await bench.turn("two", instructions=charter)
    request = bench.model.requests[-1]
    assert request.texts("user") == ["one", "two"]
    assert charter.strip() in request.system and "Old charter." not in request.system


async def test_a_vanished_conversation_is_reported_before_mail_is_read(bench, tmp_path):
    await bench.turn("one")
    shutil.rmtree(tmp_path / "user/.claude/projects")
    with pytest.raises(Vanished):
        await bench.turn("two")
    assert bench.current.mail == ["two"]


async def test_a_five_megabyte_answer_is_read_whole(bench):
    bench.play("word " * 1_000_000 + "end")
    assert len((await bench.turn("talk")).text) == 5_000_003


async def test_a_closed_gate_stops_the_next_request_and_leaves_mail_unread(bench):
    async def pass_gate():
        if bench.model.requests:
            raise Refusal("Paused.")

    bench.current.pass_gate = pass_gate
    bench.play(Call("Bash", {"command": "echo kept"}))
    with pytest.raises(Refusal, match="Paused"):
        await bench.turn("go", "later")
    assert (len(bench.model.requests), bench.current.mail, processes_of(bench.state)) == (1, ["later"], [])
    del bench.current.pass_gate
    await bench.turn()
    assert bench.results == ["kept"]


async def test_a_parked_command_ends_the_process_and_runs_when_repeated(bench):
    touch = Call("Bash", {"command": "touch made"})
    bench.current.verdicts["touch made"] = None
    bench.play([touch, Call("send_mail", {"body": "too soon"})], touch)
    with pytest.raises(Park):
        await bench.turn("go")
    assert not processes_of(bench.state) and not (bench.clone / "made").exists()
    bench.current.verdicts.clear()
    await bench.turn("allowed")
    assert bench.model.requests[1].last == Entry("user", "allowed")
    assert "has not run" in bench.results[0]
    assert (bench.clone / "made").exists() and "send_mail" not in bench.current.log


async def test_a_team_tool_can_park_the_turn(bench):
    async def call_tool(call):
        raise Park

    bench.current.call_tool = call_tool
    bench.play(Call("send_mail", {"body": "hi"}))
    with pytest.raises(Park):
        await bench.turn("go")
    assert len(bench.model.requests) == 1


async def test_cancelling_during_a_command_leaves_no_process(bench):
    bench.play(Call("Bash", {"command": "sleep 120 & touch begun; sleep 120"}))
    turn = asyncio.create_task(bench.turn("go"))
    await eventually((bench.clone / "begun").exists)
    turn.cancel()
    with pytest.raises(asyncio.CancelledError):
        await turn
    assert not processes_of(bench.state)


async def test_a_kill_during_a_command_leaves_no_process_and_the_model_is_told(bench, tmp_path):
    with subprocess.Popen([sys.executable, "-I", "-c", KILLED_OWNER, ROOT, tmp_path]) as owner:
        try:
            await eventually((bench.clone / "begun").exists)
        finally:
            owner.kill()
    await eventually(lambda: not processes_of(bench.state), seconds=10)
    bench.memory = (tmp_path / "memory").read_text().split("\0")
    await bench.turn("go on")
    *earlier, prompt = bench.model.requests[-1].texts("user")
    assert earlier[:2] == ["begin", "and this too"]
    assert "interrupted" in prompt and "touch begun; sleep 120" in prompt
    assert len(bench.memory) == 1


async def test_a_crash_of_claude_is_a_passing_failure(bench):
    def crash(request):
        for process in processes_of(bench.state):
            process.kill()
        return "unheard"

    bench.model.script = crash
    with pytest.raises(EngineFailure, match="stopped unexpectedly") as failure:
        await bench.turn("go")
    assert failure.value.passing


@pytest.mark.parametrize(
    ("status", "words", "passing"),
    [(401, "not signed in", False), (400, "hidden", False), (429, "throttled", True), (529, "overloaded", True)],
)
async def test_a_refusal_of_the_model_is_one_sentence_with_no_key(bench, status, words, passing):
    def refuse(request):
        raise Failure(status, f"No good: {KEY}")

    bench.model.script = refuse
    with pytest.raises(EngineFailure, match=words) as failure:
        await bench.turn("go")
    assert failure.value.passing == passing
    assert KEY not in str(failure.value) and not bench.usage


async def test_an_unreachable_model_fails_soon(bench):
    with socket.socket() as closed, pytest.raises(EngineFailure, match="cannot reach") as failure:
        closed.bind(("127.0.0.1", 0))
        os.environ["ANTHROPIC_BASE_URL"] = f"http://127.0.0.1:{closed.getsockname()[1]}"
        await asyncio.wait_for(bench.turn("go"), 45)
    assert failure.value.passing


@pytest.mark.parametrize(("program", "words"), [("/nowhere/claude", "was not found"), ("false", "did not start")])
async def test_a_wrong_program_is_explained_before_mail_is_read(bench, program, words):
    with pytest.raises(EngineFailure, match=f"{words}.*POCKETCREW_CLAUDE_PATH"):
        await bench.turn("go", claude_path=program)
    assert bench.current.mail == ["go"]


async def test_the_login_is_reported_without_a_model_call(bench):
    del os.environ["ANTHROPIC_API_KEY"]
    assert find_claude(Settings(home=bench.state)).name == "claude"
    assert await claude_login(Settings(home=bench.state)) is None
    assert await claude_login(Settings(home=bench.state, claude_key=KEY)) == "an API key"
    assert not bench.model.requests


async def test_claude_gets_its_own_account_and_no_other_secret(bench):
    os.environ.update(dict.fromkeys(["POCKETCREW_TELEGRAM_TOKEN", "GITHUB_TOKEN", "AWS_SECRET_ACCESS_KEY"], "hush"))
    os.environ["CLAUDE_CONFIG_DIR"] = "/second/account"
    env = claude_environment(Settings(home=bench.state, claude_key="chosen"))
    assert "hush" not in env.values()
    assert (env["ANTHROPIC_API_KEY"], env["CLAUDE_CONFIG_DIR"]) == ("chosen", "/second/account")
