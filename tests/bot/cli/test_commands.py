"""The short commands, through the real command line, with `up` not running."""

import subprocess
from urllib.parse import quote

import pytest

from tests.product import PROGRAM
from tests.repositories import UserRepository


@pytest.fixture
async def product(product, new_database):
    """On an outside Postgres, which also saves making a cluster for each test."""
    address = await new_database()
    login = f"{address['user']}:{quote(address['password'], safe='')}"
    where = f"host={quote(address['host'])}&port={address['port']}"
    product.settings["DATABASE_URL"] = f"postgresql://{login}@/{address['database']}?{where}"
    return product


@pytest.fixture
def shop(product, repository):
    product.ok("workspace", "create", "shop")
    product.ok("source", "add", repository.path)
    return product


@pytest.mark.parametrize("engine", ["builtin", "claude"])
def test_say_gets_an_answer_without_up(shop, model, engine):
    shop.use_model(model, engine)
    assert shop.ok("say", "please add alpha,", "ping-1").startswith("Heard ping-1\n\nThe rest of the team works only")
    assert shop.json("issue", "list") == [{"number": 1, "title": "Add alpha", "status": "in_progress"}]
    assert not (shop.home / "postgres").exists()


def test_a_pause_holds_messages_until_resume(shop, model):
    shop.use_model(model)
    assert "paused" in shop.ok("pause")
    assert "paused" in shop.ok("say", "ping-1")
    assert model.requests == [] and shop.json("agent", "list")[0]["state"] == "queued"
    shop.ok("resume")
    assert shop.json("say", "ping-2") == {"reply": "Heard ping-1 ping-2"}


def test_a_models_words_cannot_steer_the_terminal(shop, model):
    shop.use_model(model)
    model.script.ceo = lambda request: "\x1b]0;title\x07hello\rbye"
    assert not {"\x1b", "\x07", "\r"} & set(shop.ok("say", "hi"))


def test_workspaces_are_named_coloured_and_chosen(product):
    assert "no workspace yet" in product.refusal("agent", "list")
    assert product.json("workspace", "create", "Shop", "--accent", "F80")["accent"] == "#ff8800"
    assert "already" in product.refusal("workspace", "create", "shop")
    assert "not a colour" in product.refusal("workspace", "create", "blog", "--accent", "reddish")
    product.ok("workspace", "create", "blog")
    assert "Shop, blog with --workspace" in product.refusal("pause")
    product.ok("pause", "--workspace", "BLOG")
    product.ok("workspace", "set", "--workspace", "shop", "--name", "store")
    assert [(w["name"], w["paused"]) for w in product.json("workspace", "list")] == [("store", False), ("blog", True)]


def test_a_sources_commands_are_detected_shown_and_set(shop, tmp_path):
    files = {"Makefile": "test:\n\ttrue\n", "sub/x": ""}
    api = UserRepository(tmp_path / "api", files, branch="trunk")
    assert "check:  make test" in shop.ok("source", "add", api.path / "sub")
    assert "already has" in shop.refusal("source", "add", api.path)
    assert "no branch called nope" in shop.refusal("source", "set", "api", "--branch", "nope")
    shop.ok("source", "set", "api", "--check", "make lint", "--setup", "make deps")
    (docs := tmp_path / "docs").mkdir()
    assert "has no branch" in shop.refusal("source", "add", docs, "--branch", "main")
    assert "state folder" in shop.refusal("source", "add", tmp_path)
    shop.ok("source", "add", docs)
    shop.ok("source", "remove", "shop")
    listed = shop.json("source", "list")
    assert [{key: row[key] for key in ("name", "path", "branch", "setup", "check")} for row in listed] == [
        {"name": "api", "path": str(api.path), "branch": "trunk", "setup": "make deps", "check": "make lint"},
        {"name": "docs", "path": str(docs), "branch": None, "setup": "", "check": ""},
    ]


def test_doctor_tries_each_part_without_a_model_request(shop, model, telegram):
    shop.use_model(model)
    shop.use_telegram(telegram)
    states = {finding["part"]: finding["state"] for finding in shop.json("doctor")}
    assert {states[part] for part in ("git", "sandbox", "model", "Telegram", "Postgres", "people")} == {"ok"}
    assert (states["sources"], states["disk"]) == ("note", "ok") and model.requests == []
    shop.settings |= {"MODEL_KEY": "a-wrong-model-key", "TELEGRAM_TOKEN": "123:a-wrong-bot-token"}
    done = shop.run("doctor")
    assert (done.returncode, done.stderr) == (1, "Not working: model, Telegram.\n")
    assert "refused the key" in done.stdout and "a-wrong" not in done.stdout


def test_people_are_listed_and_an_unknown_one_is_refused(shop):
    assert shop.json("people", "list") == []
    assert "Nobody here is called Bob" in shop.refusal("people", "set", "Bob", "remove")
    assert "not a role" in shop.refusal("people", "set", "Bob", "boss")
    assert shop.json("people", "terminal") == {"number": 1, "name": "the owner (at the terminal)"}
    assert "nobody has paired yet" in shop.refusal("people", "terminal", "Bob")


def test_the_wiki_from_the_terminal_with_an_index_that_was_killed(shop, repository, tmp_path):
    repository.commit({f"m{n:03}.py": f"import m{n + 1:03}\n" for n in range(300)})
    with subprocess.Popen([PROGRAM, "kb", "index"], env=shop.environment(), stderr=subprocess.PIPE) as killed:
        assert b"50 of 304" in killed.stderr.readline()
        killed.kill()

    (synced,) = shop.json("kb", "index")

    assert synced["files"] == 304 and synced["read"] <= 254
    assert shop.json("kb", "backlinks", "m001.py") == ["shop layout", "shop/m000.py"]
    assert "Files written" in shop.ok("kb", "export", tmp_path / "vault")
    shop.ok("kb", "write", "Plan", typed="Start with [[m000.py]]. #next\r\n")
    assert "now at revision 1" in shop.run("kb", "write", "Plan", "--revision", "0", typed="Stale.").stderr
    assert (tmp_path / "vault/wiki/Plan.md").read_text() == "Start with [[wiki/shop/m000.py|m000.py]]. #next\n"


def test_a_sources_environment_is_set_shown_without_its_secrets_and_cleared(shop):
    given = ("--copy", ".env", "--env", "KEY=secret", "--port", "5433", "--host", "https://api.example.com/v1")
    shown = shop.ok("source", "set", *given, "--check-for", "docs/=make docs", "--no-squash")
    assert "variables: KEY=…" in shown and "hosts: api.example.com" in shown and "squash: no" in shown
    cleared = shop.json("source", "set", "--host", "", "--env", "")
    assert (cleared["hosts"], cleared["variables"], cleared["ports"], cleared["squash"]) == ([], [], ["5433"], False)


def test_a_source_shows_what_runs_beside_its_check_until_a_person_sets_that(shop, repository):
    workflow = "on: push\njobs: {ci: {steps: [{run: npm run lint}, {run: npm run e2e}]}}"
    scripts = '{"scripts": {"test": "jest", "lint": "eslint .", "e2e": "cypress run"}}'
    repository.commit({"package.json": scripts, ".github/workflows/ci.yml": workflow})
    shop.ok("source", "remove", "shop")
    shop.ok("source", "add", repository.path, "--junit", "out/*.xml")

    shown = shop.ok("source", "show")
    assert "lint:   npm run lint\n    only your CI runs: npm run e2e\n" in shown and "junit: out/*.xml" in shown
    given = shop.json("source", "set", "--check", "npm test")
    assert (given["extra_checks"], given["only_in_ci"]) == ({}, ["npm run lint", "npm run e2e"])
