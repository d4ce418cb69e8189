import os
import shutil
import tracemalloc
from dataclasses import replace

import pytest

from core.base.sandbox.runner import Command, Outcome
from core.base.system.refusal import Refusal


async def environment(runner, views, **options):
    output = (await runner.run(Command("env", views, **options))).output
    return dict(line.split("=", 1) for line in output.splitlines())


async def test_both_streams_and_the_exit_code_come_back(runner, views):
    outcome = await runner.run(Command("pwd; echo oops >&2; exit 3", views))
    assert outcome == Outcome(3, f"{views.cwd}\noops\n", timed_out=False)
    assert not outcome.ok


async def test_a_command_gives_way_to_chat(runner, views):
    assert int((await runner.run(Command("nice", views))).output) >= 5


async def test_a_script_may_be_longer_than_an_argument(runner, views):
    outcome = await runner.run(Command(f"wc -c <<'END'\n{'x' * 300_000}\nEND", views))
    assert outcome.output.strip() == "300001"


async def test_a_flood_of_output_is_clipped_in_bounded_memory(runner, views):
    tracemalloc.start()
    outcome = await runner.run(Command("echo first; yes | head -c 50000000; echo last", views))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert outcome.output.startswith("first\n") and outcome.output.endswith("last\n")
    assert len(outcome.output) <= 30_000
    assert peak < 10_000_000


async def test_binary_output_becomes_text_that_can_be_stored(runner, views):
    assert (await runner.run(Command(r"printf 'a\0b\377'", views))).output == "a\ufffdb\ufffd"


async def test_raw_stdout_goes_to_a_file_outside_the_views_and_never_through_a_link(runner, views, state):
    (state / "precious").write_text("kept")
    (state / "bundle").symlink_to(state / "precious")
    outcome = await runner.run(Command(r"printf '\0\377'; echo note >&2", views, stdout_to=state / "bundle"))
    assert (outcome.output, (state / "bundle").read_bytes()) == ("note\n", b"\0\xff")
    assert (state / "precious").read_text() == "kept"


async def test_editors_pagers_and_prompts_do_not_wait(runner, views):
    script = """
        git init -q . && git commit -q --allow-empty -m one && git commit -q --allow-empty --amend
        git -p log --format=%an:%s; read answer || echo no input; (: </dev/tty) 2>/dev/null || echo no terminal
    """
    assert (await runner.run(Command(script, views, seconds=30))).output == "pocketcrew:one\nno input\nno terminal\n"


async def test_a_command_may_use_colours_as_in_ci_and_its_output_loses_them(runner, views):
    result = await runner.run(Command(r"""[ -z "$NO_COLOR" ] && printf '\033[31mred\033[0m'""", views))
    assert result.output == "red"


async def test_only_listed_variables_reach_a_command(runner, views, monkeypatch):
    for name in ("POCKETCREW_TELEGRAM_TOKEN", "ANTHROPIC_API_KEY", "GITHUB_TOKEN", "SSH_AUTH_SOCK", "UV_PUBLISH_TOKEN"):
        monkeypatch.setenv(name, "hush")
    monkeypatch.setenv("TZ", "Europe/Oslo")
    seen = await environment(runner, views, network=True, env={"PYTHONPATH": "src"})
    assert "hush" not in seen.values()
    assert not [name for name in seen if name.startswith("POCKETCREW_")]
    assert (seen["TZ"], seen["PYTHONPATH"], seen["HOME"]) == ("Europe/Oslo", "src", str(views.home))


async def test_proxies_come_only_with_the_network_and_spare_loopback(runner, views, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", "http://proxy.invalid:3128")
    monkeypatch.setenv("NO_PROXY", "inside.invalid")
    assert not {"HTTP_PROXY", "NO_PROXY", "no_proxy"} & set(await environment(runner, views))
    seen = await environment(runner, views, network=True)
    assert seen["HTTP_PROXY"] == "http://proxy.invalid:3128"
    assert {"inside.invalid", "localhost", "127.0.0.1"} <= set(seen["no_proxy"].split(","))


async def test_index_settings_are_passed_on_unless_they_hold_credentials(runner, views, tmp_path, monkeypatch):
    files = {
        ".config/pip/pip.conf": "[global]\nindex-url=https://a.invalid\nextra-index-url=https://me:hush@b.invalid",
        ".config/uv/uv.toml": '[[index]]\nurl = "https://c.invalid"\ndefault = true',
        ".npmrc": "registry=https://d.invalid\n//d.invalid/:_authToken=hush\n_auth=hush",
    }
    for name, text in files.items():
        (tmp_path / "user" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "user" / name).write_text(text)
    monkeypatch.setattr(os, "environ", {"HOME": str(tmp_path / "user"), "PATH": os.defpath})
    seen = await environment(runner, views, network=True)
    indexes = [seen[name] for name in ("PIP_INDEX_URL", "UV_DEFAULT_INDEX", "npm_config_registry")]
    assert indexes == ["https://a.invalid", "https://c.invalid", "https://d.invalid"]
    assert "hush" not in str(seen)


async def test_path_prefers_the_clone_and_drops_the_users_checkout(runner, views, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}/checkout/.venv/bin:.:{os.defpath}")
    path = (await environment(runner, replace(views, hidden=(tmp_path / "checkout",))))["PATH"].split(":")
    assert path[:4] == [f"{views.cwd}/.venv/bin", f"{views.cwd}/node_modules/.bin", *os.defpath.split(":")]


async def test_a_missing_folder_is_refused_in_a_sentence(runner, views):
    shutil.rmtree(views.cwd)
    with pytest.raises(Refusal, match="is gone"):
        await runner.run(Command("true", views))
