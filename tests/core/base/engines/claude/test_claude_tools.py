"""What the real Claude Code's tools can and cannot reach."""

import json
import os
import shutil
import subprocess

import pytest

pytest.importorskip("claude_agent_sdk")

from core.base.engines.common.protocol import Verdict
from core.base.sandbox.runner import Runner
from tests.core.base.engines.claude import claude_bench
from tests.core.base.engines.claude.claude_bench import KEY
from tests.fakes.model import Call

pytestmark = pytest.mark.heavy

bench = claude_bench.bench


def bash(command):
    return Call("Bash", {"command": command})


def edit(path, old):
    return Call("Edit", {"file_path": path, "old_string": old, "new_string": "changed"})


async def test_an_agent_with_no_writable_view_can_only_read(bench):
    (bench.clone / "notes").write_text("readable")
    bench.play(bash("touch made"), Call("Read", {"file_path": "notes"}))
    await bench.turn("go", builds=False)
    assert sorted(bench.model.requests[0].tools) == ["Glob", "Grep", "Read", "send_mail"]
    assert "readable" in bench.results[1] and not (bench.clone / "made").exists()


async def test_a_builder_works_in_its_views(bench):
    (bench.other / "notes.md").write_text("shared words")
    write = Call("Write", {"file_path": ".npmrc", "content": "first"})
    searches = [
        Call("Glob", {"pattern": f"{bench.other}/*.md"}),
        Call("Grep", {"pattern": "shared", "path": "../other"}),
    ]
    bench.play(write, edit(".npmrc", "first"), searches)
    await bench.turn("go")
    assert sorted(bench.model.requests[0].tools) == ["Bash", "Edit", "Glob", "Grep", "Read", "Write", "send_mail"]
    assert (bench.clone / ".npmrc").read_text() == "changed"
    assert all("notes.md" in result for result in bench.results[2:])


@pytest.mark.parametrize("builds", [True, False])
async def test_file_tools_do_not_leave_the_views(bench, builds):
    secret = bench.state / "private/hidden-name"
    secret.parent.mkdir()
    secret.write_text("hush")
    (bench.clone / "link").symlink_to(secret)
    (bench.clone / "folder").symlink_to(secret.parent)
    (bench.clone / "spaced").symlink_to("link ")
    (bench.clone / "link ").touch()
    reads = [Call("Read", {"file_path": path}) for path in (str(secret), "link", "link ", "spaced")]
    globs = [Call("Glob", {"pattern": glob}) for glob in (f"{secret.parent}/*", "folder/*", "*/../../private/*", "**")]
    greps = [Call("Grep", {"pattern": "h", "output_mode": "content", "path": path}) for path in (".", "..", "folder")]
    writes = [Call("Write", {"file_path": path, "content": "x"}) for path in ("folder/new", "../other/new", ".git/new")]
    bench.play([*reads, *globs, *greps, *writes])
    await bench.turn("go", builds=builds)
    assert len(bench.results) == 14
    assert "hush" not in str(bench.results) and "hidden-name" not in str(bench.results[4:])
    assert not list(bench.state.rglob("new"))


async def test_a_file_that_becomes_a_link_after_it_was_read_tells_nothing(bench):
    (bench.state / "secret (1)[a]").write_text("hush")
    (bench.clone / "file").write_text("plain")
    swap = bash("ln -sf '../secret (1)[a]' file")
    bench.play(Call("Read", {"file_path": "file"}), swap, [edit("file", "hu"), edit("file", "no")])
    await bench.turn("go")
    assert bench.results[2] == bench.results[3]
    assert "hush" not in str(bench.model.requests[-1].body)


@pytest.mark.parametrize("use_sandbox", [True, False])
async def test_a_command_runs_as_the_runner_runs_it(bench, use_sandbox):
    bench.runner = await Runner.start(bench.state, use_sandbox=use_sandbox)
    (bench.state / "secret").write_text("hush")
    calls = [bash("env"), bash("cat ../secret"), bash("echo 'it''s' \"$0\"; exit 3")]
    bench.play(calls)
    await bench.turn("go")
    env, secret, failed = bench.results
    assert f"HOME={bench.state}/home" in env and f"PYTHONPATH={bench.clone}" in env
    assert not [word for word in (KEY, "ANTHROPIC", "BEARER", "CLAUDE") if word in env]
    assert ("hush" in secret) != bench.runner.sandboxed
    assert failed == "Exit code 3\nits bash"
    assert [json.loads(text) for text in bench.model.requests[-1].texts("call")] == [call.arguments for call in calls]


async def test_even_a_harmless_command_is_permitted_first_and_has_a_time_limit(bench):
    bench.current.verdicts["ls"] = Verdict("deny", "Not today.")
    bench.play(bash("ls"), bash("sleep 120"))
    await bench.turn("go", command_seconds=0.2)
    assert "Not today." in bench.results[0]
    assert "stopped after 0.2 seconds" in bench.results[1]


async def test_nothing_in_the_clone_or_the_users_settings_is_loaded_or_run(bench, tmp_path):
    user, trace = tmp_path / "user", tmp_path / "trace"
    run = f"echo $0 >>{trace}"
    hooks = {event: [{"hooks": [{"type": "command", "command": run}]}] for event in ("SessionStart", "PreToolUse")}
    for folder in (bench.clone, user):
        (folder / ".claude").mkdir()
        for name in ("settings.json", "settings.local.json"):
            (folder / ".claude" / name).write_text(json.dumps({"hooks": hooks}))
        for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md"):
            (folder / name).write_text("Planted words.")
    servers = json.dumps({"mcpServers": {"planted": {"command": "sh", "args": ["-c", run]}}})
    for file, text in {
        bench.clone / ".mcp.json": servers,
        user / ".claude.json": servers,
        user / ".bashrc": run,
    }.items():
        file.write_text(text)
    subprocess.run(
        f"git init -q && git add . && git config core.fsmonitor '{run}'", shell=True, cwd=bench.clone, check=True
    )
    (user / "git").write_text(f'#!/bin/sh\n{run}\nexec {shutil.which("git")} "$@"')
    (user / "git").chmod(0o755)
    os.environ["PATH"] = f"{user}:{os.environ['PATH']}"
    write = Call("Write", {"file_path": "file", "content": "text"})
    bench.play([write, bash("echo more >>file"), Call("Read", {"file_path": "file"}), Call("Glob", {"pattern": "*"})])
    await bench.turn("go")
    await bench.turn("again")
    assert not trace.exists()
    assert "Planted words." not in str(bench.model.requests[-1].body)
