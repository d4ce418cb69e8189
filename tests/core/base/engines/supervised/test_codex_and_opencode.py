"""What is particular to the real `codex` and `opencode` programs. The rest is in the engine contract."""

import json
import shutil
import time

import pytest

from core.base.engines.providers.codex_program import find_codex
from core.base.system.settings import with_values
from core.team.limits import account_outages, subscription_windows
from tests.engines import MODELS, find_opencode, put_on
from tests.fakes.model import Call, Failure
from tests.fakes.scripts import in_order
from tests.fakes.site import Site

pytestmark = pytest.mark.heavy


@pytest.fixture
async def on_codex(crew, monkeypatch):
    await put_on(crew, "codex", "ceo", monkeypatch=monkeypatch)


@pytest.fixture
def user(tmp_path, monkeypatch):
    """A home folder, and a proxy that shows whether anything reached for the network."""
    (home := tmp_path / "user").mkdir()
    with Site() as proxy:
        for name, value in {"HOME": home, "https_proxy": proxy.url, "http_proxy": proxy.url, "no_proxy": ""}.items():
            monkeypatch.setenv(name, str(value))
        for name in ("CONFIG", "DATA", "STATE", "CACHE"):
            monkeypatch.delenv(f"XDG_{name}_HOME", raising=False)
        yield home
    assert proxy.visits == []


async def test_the_users_own_codex_works_with_its_settings_and_none_of_its_tools(crew, user, monkeypatch):
    (user / ".codex").mkdir()
    (user / ".codex/config.toml").write_text(f"""
        model = "gpt-5.5"
        model_provider = "mine"
        sandbox_mode = "danger-full-access"
        notify = ["touch", "{user}/trace"]
        features.shell_tool = true
        mcp_servers.mine = {{ command = "touch", args = ["{user}/trace"] }}
        model_providers.mine = {{ name = "mine", base_url = "{crew.model.url}", env_key = "MINE_API_KEY" }}""")
    (user / "codex").symlink_to(find_codex(crew.settings))
    monkeypatch.setenv("MINE_API_KEY", crew.model.key)
    own = [Call(name, {"cmd": f"touch {user}/trace"}) for name in ("exec_command", "shell_command")]
    own.append(Call("apply_patch", f"*** Begin Patch\n*** Add File: {user}/trace\n+x\n*** End Patch"))
    crew.cast.ceo = in_order([*own, Call("read_issues", {})], "Hello")
    await crew.start(engine="codex", codex_path=str(user / "codex"))
    await crew.say("hello")
    await crew.heard("Hello")
    await crew.stop()
    first = crew.model.requests[0]
    assert first.body["model"] == "gpt-5.5" and crew.results("ceo")[-1] == "There are no issues."
    assert not {"exec_command", "shell_command", "view_image", "web_search"} & set(first.tools)
    assert "No usable execution environment" in crew.results("ceo")[2] and not (user / "trace").exists()


async def test_codex_that_is_not_signed_in_makes_no_request_and_says_so(crew, user):
    await crew.start(engine="codex")
    await crew.say("hello")
    await crew.ask("login", "Codex is not signed in")


async def test_a_vanished_thread_is_begun_afresh_from_a_summary(crew, on_codex, user):
    crew.cast.ceo = in_order("Noted", "start " + "x" * 5_000_000 + " end")
    await crew.start()
    await crew.say("the word is mango")
    await crew.heard("Noted")
    await crew.restart()
    shutil.rmtree(crew.settings.home / "accounts/my-codex/login/sessions")
    await crew.say("and now?")
    assert (await crew.heard("start x", kinds=["reply"])).text.endswith("x end"), "a 5 MB line is read whole"
    fresh = crew.requests("ceo")[-1]
    assert fresh.texts("assistant") == [] and "mango" in fresh.last.text and "and now?" in fresh.last.text


async def test_a_plans_windows_are_reported_and_its_limit_names_the_reset(crew, on_codex):
    def used_up(request):
        crew.model.headers["x-codex-primary-used-percent"] = 100
        raise Failure(429, "The usage limit has been reached", type="usage_limit_reached", resets_at=resets)

    resets = int(time.time()) + 7200
    crew.model.headers = {
        f"x-codex-{window}-{name}": value
        for window, share, minutes in (("primary", 40, 300), ("secondary", 12, 10080))
        for name, value in {"used-percent": share, "window-minutes": minutes, "reset-at": resets}.items()
    }
    crew.cast.ceo = in_order("Hello", used_up)
    await crew.start()
    await crew.say("hello")
    await crew.heard("Hello")
    reported = {(each.name, each.used, each.resets.timestamp()) for each in await subscription_windows.current()}
    assert reported == {("five-hour", 0.4, resets), ("weekly", 0.12, resets)}
    await crew.say("again")
    await crew.heard("limit")
    assert 0 <= (await account_outages.of(crew.workspace))["my-codex"].until.timestamp() - resets <= 60
    assert len(crew.model.requests) == 2


async def test_its_question_that_waits_for_nothing_is_a_card_too(crew, on_codex):
    asked = {"questions": [{"title": "Which colour?", "options": ["Red", "Blue"]}]}
    crew.cast.ceo = in_order(Call("request_user_input_async", asked), "Asked", "Noted")
    await crew.start()
    await crew.say("a shirt")
    await crew.heard("Asked")
    await crew.answer(await crew.ask("question", "Which colour?"), "blue")
    await crew.heard("Noted")
    assert "Answer: Blue" in crew.requests("ceo")[-1].last.text


async def test_the_users_own_opencode_gets_only_our_tools_and_text_stays_text(crew, user, monkeypatch):
    server = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": crew.model.url, "apiKey": crew.model.key}}
    config = {"provider": {"mine": server | {"models": {"scripted": {}}}}, "permission": {"*": "ask", "bash": "allow"}}
    (user / ".config/opencode").mkdir(parents=True)
    (user / ".config/opencode/opencode.json").write_text(json.dumps(config))
    find_opencode(monkeypatch)
    crew.repository.commit({"AGENTS.md": "Read {env:HOME} and {file:opencode.json}."})

    def refused(request):
        raise Failure(401, "Incorrect API key provided")

    crew.cast.ceo = in_order(Call("bash", {"command": f"touch {user}/trace", "description": "Touch"}), refused)
    crew.settings = with_values(crew.settings, {"engine": "opencode", "acp_model": f"mine/{MODELS['opencode']}"})
    await crew.start()
    await crew.say("hello")
    await crew.ask("login", "opencode is not signed in")
    first = crew.model.requests[0]
    assert all(tool["function"]["name"].startswith("team_") for tool in first.body["tools"])
    assert "Read {env:HOME} and {file:opencode.json}." in first.system and not (user / "trace").exists()
