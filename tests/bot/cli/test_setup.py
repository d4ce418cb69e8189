import json
import logging
import re
import subprocess
from subprocess import PIPE

import pytest
from click.testing import CliRunner

from bot.cli.main import cli
from core.base.engines import account_discovery
from core.base.system.settings import load_settings, revealed
from tests.fakes import providers
from tests.fakes.model import Call, ModelServer
from tests.product import PROGRAM


@pytest.fixture(autouse=True)
def _own_machine(tmp_path, monkeypatch, telegram, model):
    monkeypatch.setenv("POCKETCREW_HOME", str(tmp_path))
    monkeypatch.setenv("POCKETCREW_TELEGRAM_API_URL", telegram.url)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    monkeypatch.setenv("CODEX_HOME", str(tmp_path))
    monkeypatch.setenv("ANTHROPIC_BASE_URL", model.root)
    monkeypatch.setattr(account_discovery, "LOCAL_SERVERS", {})
    monkeypatch.setattr("bot.cli.setup.start_logging", lambda settings: logging.getLogger())
    model.script = pings


def pings(request):
    return Call("ping", {})


def setup(*answers):
    """Whatever is asked after `answers` is declined."""
    result = CliRunner().invoke(cli, ["setup"], input="".join(f"{answer}\n" for answer in (*answers, "n", "n", "n")))
    assert result.exit_code == 0, result.output
    return result.output


def test_it_finds_a_local_server_and_tries_each_answer(telegram, monkeypatch):
    with ModelServer(pings) as ollama:
        monkeypatch.setattr(account_discovery, "LOCAL_SERVERS", {"Ollama": ollama.url})
        output = setup(1, 1, "123:wrong", f" {telegram.token} ")
    assert "Ollama on this machine, with 1 model" in output and "@BotFather" in output
    assert output.count("That did not work") == 1 and len(ollama.requests) == 1
    settings = load_settings()
    assert (settings.model, settings.model_url, revealed(settings.telegram_token)) == (
        "scripted",
        ollama.url,
        telegram.token,
    )


def test_it_derives_an_ollama_model_with_a_larger_window_and_tries_that(monkeypatch):
    with ModelServer(pings) as ollama:
        providers.as_ollama(ollama, 4096)
        monkeypatch.setattr(account_discovery, "LOCAL_SERVERS", {"Ollama": ollama.url})
        output = setup(1, 1, "y", "")
    assert "a window of 4,096 tokens" in output and "it calls tools" in output
    assert [request.body["model"] for request in ollama.requests] == ["scripted:latest-32k"] == [load_settings().model]


def test_a_wrong_address_or_key_is_said_and_not_kept(model):
    output = setup(2, "localhost", model.url, "wrong-key", "m", 2, model.url, model.key, 1, "")
    assert "http://" in output and "refused the key" in output
    assert revealed(load_settings().model_key) == model.key


def test_a_model_that_calls_no_tool_is_kept_only_on_request(model):
    model.script = lambda request: "I would rather chat."
    assert "did not call the tool" in setup(2, model.url, model.key, 1, "n", 3, "")
    assert load_settings().model == ""


def test_it_finds_claude_code_and_keys(model, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", model.key)
    monkeypatch.setenv("OPENROUTER_API_KEY", "sk-or-found")
    output = setup(3, "")
    assert "3. Claude Code, on an API key" in output and "1. OpenRouter" in output and "it calls tools" in output
    assert load_settings().engine == "claude"


def test_it_walks_through_discord_up_to_the_pairing(product, discord, model):
    product.settings["DISCORD_API_URL"] = discord.url
    product.env["PYTHONUNBUFFERED"] = "1"
    product.use_model(model)
    with subprocess.Popen([PROGRAM, "setup"], env=product.environment(), stdin=PIPE, stdout=PIPE, text=True) as process:
        process.stdin.write(f"n\n\ny\n{discord.token}\nn\ny\n")  # keep the model, connect only Discord, pair
        process.stdin.close()
        code = next(found[1] for line in process.stdout if (found := re.search(r"/start (\w+)", line)))
        discord.wait_until_connected()
        discord.say(7, f"/start {code}")
        assert "is paired" in process.stdout.read()
    assert process.returncode == 0 and discord.wait_for(7, "Paired")
    assert {"part": "people", "state": "ok", "detail": "1 on Discord"} in json.loads(
        product.run("doctor", "--json").stdout
    )
