"""`forge setup`, and a real llama-server with a real small model."""

import asyncio
import json
import os
import sys
from pathlib import Path

import psutil
import pytest

from core.work.forge import model_download
from core.work.forge.model_download import Installed
from core.work.forge.runs import ForgeRun
from tests.core.base.edits.block_text import block
from tests.fakes.hub import Hub
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, submit
from tests.fakes.serving import served
from tests.local import llama
from tests.waiting import eventually


def our_servers():
    return [
        each for each in psutil.Process().children(recursive=True) if "llama-server" in each.as_dict(["name"])["name"]
    ]


@pytest.mark.parametrize(
    ("gigabytes", "cores", "size"), [(3.8, 4, "0.5b"), (7.7, 8, "1.5b"), (64, 2, "1.5b"), (15.5, 8, "7b")]
)
def test_the_size_fits_the_machine(gigabytes, cores, size):
    assert model_download.size_for(gigabytes, cores) == size


@pytest.mark.heavy
async def test_setup_downloads_with_progress_and_afterwards_needs_no_hub(tmp_path):
    (files := tmp_path / "files").mkdir()
    (files / "qwen2.5-coder-0.5b-instruct-q4_k_m.gguf").symlink_to(llama.model_file())
    (files / "qwen2.5-coder-0.5b-instruct-fp16.gguf").write_text("not wanted")
    (hub := Hub(files, "Qwen/Qwen2.5-Coder-0.5B-Instruct-GGUF")).may_finish.set()

    async def setup(*arguments):
        argv = Path(sys.executable).with_name("pocketcrew"), "forge", "setup", "--json", *arguments
        process = await asyncio.create_subprocess_exec(*argv, env=os.environ | env, stdout=-1, stderr=-1)
        return [each.decode() for each in await process.communicate()]

    async with served(hub.routes()) as url:
        env = {"HF_ENDPOINT": url, "HF_HUB_CACHE": str(tmp_path / "hub"), "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1"}
        env |= {"POCKETCREW_HOME": str(home := tmp_path / "state"), "no_proxy": "127.0.0.1"}
        env["PATH"] = f"{llama.program().parent}{os.pathsep}{os.environ['PATH']}"
        _, refusal = await setup("--model", str(files / "qwen2.5-coder-0.5b-instruct-fp16.gguf"))
        assert "did not start" in refusal and model_download.installed(home) is None
        said, progress = await setup("--size", "0.5b")
        assert json.loads(said)["model"] == model_download.installed(home).name and "Downloading Qwen/" in progress
        assert not list(tmp_path.glob("hub/**/*fp16*"))
        asked = hub.requests
        assert await setup("--size", "0.5b") == [said, ""] and hub.requests == asked


@pytest.mark.heavy
async def test_a_real_model_runs_the_pipeline_on_a_server_that_starts_on_demand_and_stops_when_idle(crew):
    def after_the_forge(request):
        mend = Call("forge_take_over", {"blocks": block('    return "Hi"\n', '    return "Bye"\n', "part.py")})
        return [mend, submit()] if "forge_take_over" in request.last.text else submit()

    crew.repository.commit({"part.py": 'def part():\n    return "Hi"\n', "check.sh": "grep -q Bye part.py\n"})
    model_download.record(crew.settings.home, Installed(llama.program(), llama.model_file()))
    plan = {"files": [{"path": "part.py", "intent": 'Make part return "Bye".'}], "lines": 1}
    running = []
    crew.cast.builder = in_order(lambda _: running.extend(our_servers()) or Call("forge", plan), after_the_forge)
    await crew.start(forge_idle_seconds="0.1")
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(status="done")
    (run,) = await ForgeRun.objects()
    assert run.outcome in ("local", "escalated") and run.failed_at != "server" and run.output_tokens > 10
    assert "Bye" in (crew.repository.path / "part.py").read_text() and running == []
    await eventually(lambda: not our_servers(), "the idle server to end")
