import json
import stat
from dataclasses import replace

import pytest

from bot.cli import doctor
from core.base.engines import account_discovery, account_sign_in, accounts
from core.base.engines.common.protocol import Account
from core.base.engines.providers import wsl
from core.base.system.refusal import Refusal
from core.control.actions.admin import account_acts
from core.control.actions.admin.account_acts import AccountEdit
from core.team.workspace import people
from core.team.workspace.people import Person
from tests.bot.chat.conversation_waits import button, seen
from tests.conftest import MODEL_KEY
from tests.crew import ANN
from tests.fakes import providers
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast


@pytest.fixture
def ollama(monkeypatch):
    with ModelServer(Cast()) as server:
        providers.as_ollama(server, 4096)
        monkeypatch.setattr(account_discovery, "LOCAL_SERVERS", {"Ollama": server.url})
        yield server


async def test_the_walk_finds_ollama_derives_a_larger_window_and_an_agent_runs_on_it(crew, run, ollama):
    output = await run("account add GPU", 9, "", "", 1, "y")
    assert "9. Ollama" in output and "scripted:latest-32k on Ollama" in output and "32,768 tokens" in output
    assert ollama.requests == []
    await run("agent set ceo --account gpu --effort low")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("Heard ping-1")
    assert (ollama.requests[0].body["model"], ollama.requests[0].body["reasoning_effort"]) == (
        "scripted:latest-32k",
        "low",
    )
    assert "Heard ping-1" in await run("agent conversations ceo --read 1") and crew.model.requests == []


async def test_claude_code_on_a_local_server_is_warned_of_a_window_under_65536(run, office, ollama):
    output = await run(f"account add local --engine claude --url {ollama.url} --model scripted")
    assert "4,096 tokens, and the claude engine needs 65,536" in output
    assert "needs 65,536" in await office.command("/model ceo local")


async def test_a_key_is_kept_in_a_private_file_and_shown_nowhere(crew, run):
    output = await run(f"account add work --provider anthropic --url {crew.model.url} --model scripted", MODEL_KEY)
    assert "anthropic.com/legal/commercial-terms" in output and "personal plan" not in output
    await run("role set builder --account work")
    listed = json.loads(await run("account list --json"))
    assert [(each["name"], each["roles"], each["agents"]) for each in listed] == [
        ("work", ["builder"], []),
        ("builtin", [], ["ceo"]),
    ]
    assert MODEL_KEY not in output + str(listed) + await run("account list") + repr(
        accounts.named(crew.settings, "work")
    )
    assert stat.S_IMODE((crew.settings.home / "accounts/work/account.json").stat().st_mode) == 0o600
    assert "scripted" in await run("account models work")
    with pytest.raises(Refusal, match="in use"):
        await run("account remove work")
    await run("role set builder --engine default")
    await run("account set builtin --fallback work")
    await run("account remove work")
    assert accounts.added(crew.settings.home) == [] and accounts.named(crew.settings, "builtin").fallback == ""
    assert MODEL_KEY not in (crew.settings.home / "accounts/builtin/account.json").read_text()


async def test_each_login_has_its_own_folder_and_teammates_bring_a_warning(crew, run, office, capsys, monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "the-users-own-key")
    with pytest.raises(Refusal, match=r"not signed in.*account login second"):
        await run("account add second --engine claude")
    assert "consumer-terms" in (said := capsys.readouterr().err) and "personal plan" in said
    argv, env = account_sign_in.command(crew.settings, accounts.named(crew.settings, "second"))
    assert argv[1:] == ["auth", "login"] and env["CLAUDE_CONFIG_DIR"] == str(
        crew.settings.home / "accounts/second/login"
    )
    assert "personal plan" not in await office.command("/invite")
    await office.command("/model ceo second")
    assert "personal plan" in await office.command("/invite")


async def test_doctor_tries_each_account(crew, run, ollama):
    await run(f"account add gpu --url {ollama.url} --model scripted")
    with pytest.raises(Refusal, match="saved, but does not work yet"):
        await run(f"account add work --url {crew.model.url} --model scripted --key", "wrong-key")
    with pytest.raises(Refusal, match=r"refused the key.*account login work"):
        await doctor._account("work")(crew.settings)
    with pytest.raises(doctor._Note, match="4,096"):
        await doctor._account("gpu")(crew.settings)
    await run("role set scout --engine codex")
    assert await doctor._further_accounts(crew.settings, ["builtin", "gpu", "work"]) == ["codex"]
    assert "goes on" in await run("account login work", MODEL_KEY)
    await run(f"account set work --url {ollama.url}")
    assert accounts.named(crew.settings, "work").key == ""


async def test_a_bad_account_is_refused_and_nothing_is_kept(crew):
    sound = Account("work", "builtin", url=crew.model.url, model="scripted")
    for values, words in [
        ({"name": "../up"}, "cannot be an account's name"),
        ({"name": "high"}, "cannot be an account's name"),
        ({"name": "claude"}, "already"),
        ({"engine": "steam"}, "engine is one of"),
        ({"url": "localhost"}, "not a server's address"),
        ({"url": "http://127.0.0.1:99999/v1"}, "not a server's address"),
        ({"key": "two\nlines"}, "not a key"),
        ({"window": -5}, "A window has"),
        ({"fallback": "nobody"}, "no account nobody"),
        ({"model": ""}, "needs a model"),
    ]:
        with pytest.raises(Refusal, match=words):
            await account_acts.add(crew.owner, crew.settings, replace(sound, **values))
    assert not (crew.settings.home / "accounts").exists()


async def test_only_those_who_run_the_machine_change_its_accounts(crew, office):
    await people.seat(bob := await Person.add(name="Bob"), crew.workspace, "owner")
    with pytest.raises(Refusal, match="Only those who run"):
        await account_acts.change(bob, crew.settings, "builtin", AccountEdit(at_once=2))
    await people.seat(bob, crew.workspace, "approver")
    with pytest.raises(Refusal, match="owner role"):
        await office.command("/model ceo claude", bob)


async def test_an_account_is_chosen_with_a_button_and_one_that_is_gone_is_said(crew, either):
    await account_acts.add(
        crew.owner, crew.settings, Account("work", "builtin", "", crew.model.url, MODEL_KEY, model="scripted")
    )
    await crew.start()
    either.command(ANN, "/model")
    either.press(ANN, await seen(either, ANN, button("work")), "work")
    await seen(either, ANN, "Its account is work")
    accounts.remove(crew.settings.home, "work")
    either.say(ANN, "ping-1")
    await seen(either, ANN, "There is no account work")
    either.command(ANN, "/model ceo default")
    await seen(either, ANN, "Heard ping-1")


async def test_under_wsl_the_windows_hosts_ollama_is_found_and_followed(crew, run, ollama, monkeypatch, tmp_path):
    def route_to(gateway):
        wsl.ROUTES.write_text(
            f"Iface\tDestination\tGateway\neth0\t00001FAC\t00000000\neth0\t00000000\t{gateway}\t0003\n"
        )

    monkeypatch.setattr(wsl, "RELEASE", tmp_path / "release")
    monkeypatch.setattr(wsl, "ROUTES", tmp_path / "routes")
    wsl.RELEASE.write_text("6.6.87.2-microsoft-standard-WSL2\n")
    route_to("0100007F")
    port = ollama.http.server_port
    monkeypatch.setattr(account_discovery, "LOCAL_SERVERS", {"Ollama": f"{ollama.root}/nothing-here/v1"})
    assert "on Ollama" in await run("account add gpu --provider ollama --model scripted")
    route_to("01001FAC")
    assert accounts.named(crew.settings, "gpu").url == f"http://172.31.0.1:{port}/v1"
