import asyncio
import itertools
import os
import sys
import threading
from pathlib import Path

import asyncpg
import pytest

from core.base.sandbox import runner
from core.base.store.cluster import Cluster
from core.base.store.database import connected
from core.base.store.schema_upgrade import migrate
from core.base.system.settings import Settings
from core.base.system.telemetry import OPT_OUTS
from core.team.workspace import people
from tests.acting import Office
from tests.clock import Clock
from tests.crew import ANN, Crew
from tests.fakes.discord import DiscordServer
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.fakes.slack import SlackServer
from tests.fakes.slack_world import account
from tests.fakes.telegram import TelegramServer
from tests.product import Product, warm_cli
from tests.repositories import UserRepository

pytest_plugins = [
    "tests.code_hosts",
    "tests.fakes.registry",
    "tests.hubs",
    "tests.local.fixtures",
    "tests.quick",
    "tests.speech.fixtures",
    "tests.webview.fixtures",
]

MODEL_KEY = "sk-model-key-that-must-stay-secret"
_database_numbers = itertools.count()
_passed_self_tests = []
os.environ.update(OPT_OUTS)


@pytest.fixture(autouse=True)
def _no_real_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("POCKETCREW_", "ANTHROPIC_", "CLAUDE_", "OPENAI_", "OPENROUTER_", "CODEX_", "OPENCODE_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("POCKETCREW_EMBEDDING_MODEL", "none")
    monkeypatch.setenv("POCKETCREW_GITHUB_TOKEN", "none")
    monkeypatch.setenv("POCKETCREW_KEEP_AWAKE", "false")


@pytest.fixture
def embeddings(_no_real_accounts, monkeypatch):
    """The default embedding model, for real, which is downloaded once. Name this before `crew`."""
    monkeypatch.delenv("POCKETCREW_EMBEDDING_MODEL")


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """One cluster for all the tests that run in this process, with a migrated database to copy."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    address = cluster.join()

    async def prepare():
        await execute(address, "ALTER SYSTEM SET fsync = off")  # the tests that kill Postgres have one of their own
        await execute(address, "SELECT pg_reload_conf()")
        await execute(address, "CREATE DATABASE migrated")
        async with connected(address | {"database": "migrated"}):
            await migrate()

    asyncio.run(prepare())
    yield address
    cluster.leave()


async def execute(address, sql):
    connection = await asyncpg.connect(**address)
    await connection.execute(sql)
    await connection.close()


@pytest.fixture
async def new_database(postgres):
    made = []

    async def make(template="migrated"):
        made.append(name := f"test_{next(_database_numbers)}")
        await execute(postgres, f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
        return postgres | {"database": name}

    yield make
    for name in made:
        await execute(postgres, f"DROP DATABASE {name} WITH (FORCE)")


@pytest.fixture
async def store(new_database):
    async with connected(await new_database()):
        yield


@pytest.fixture
def model():
    with ModelServer(Cast(), key=MODEL_KEY) as server:
        yield server
    assert server.refused == []


@pytest.fixture
def telegram():
    with TelegramServer() as server:
        yield server
    assert [each for each in server.refused if "not modified" not in str(each)] == []


@pytest.fixture
def repository(tmp_path):
    return UserRepository(tmp_path / "shop")


@pytest.fixture
def hold():
    """An event for a script to wait on. It is set at the end, so that no server thread is left waiting."""
    event = threading.Event()
    yield event
    event.set()


@pytest.fixture
def _one_self_test(monkeypatch):
    """The sandbox proves itself once in this process. Its own tests, and each `up`, prove it every time."""
    try_to_escape = runner.try_to_escape

    async def only_once(state, sandbox):
        if not _passed_self_tests:
            outcome = await try_to_escape(state, sandbox)
            if not outcome.ok:
                return outcome
            _passed_self_tests.append(outcome)
        return _passed_self_tests[0]

    monkeypatch.setattr(runner, "try_to_escape", only_once)


@pytest.fixture
async def crew(store, model, repository, tmp_path, _one_self_test):
    """Arranged, and not yet started."""
    settings = Settings(home=tmp_path / "state", model="scripted", model_url=model.url, model_key=MODEL_KEY)
    settings.home.mkdir()
    crew = Crew(settings, model, repository)
    await crew.arrange()
    yield crew
    await crew.stop()


@pytest.fixture
def office(crew):
    return Office(crew)


@pytest.fixture
def discord():
    with DiscordServer() as server:
        yield server
    assert server.refused == []


@pytest.fixture
def slack():
    with SlackServer() as server:
        yield server
    assert server.refused == []


async def with_ann_as_owner(crew, name, server):
    crew.connect(name, server)
    server.open_chat(ANN)
    await people.admit_only_listed(name, [account(ANN) if name == "slack" else str(ANN)])
    return server


@pytest.fixture
async def chat(telegram, crew):
    return await with_ann_as_owner(crew, "telegram", telegram)


@pytest.fixture(params=["telegram", "discord"])
async def either(request, telegram, discord, slack, crew):
    """Each platform in turn, with Ann as the crew's listed owner. `on_slack_too` adds the third."""
    server = await with_ann_as_owner(crew, request.param, request.getfixturevalue(request.param))
    server.name = request.param
    return server


@pytest.fixture(scope="session")
def _warm_cli():
    with warm_cli() as prefix:
        yield prefix


@pytest.fixture
def product(tmp_path, _warm_cli):
    product = Product(tmp_path, _warm_cli)
    yield product
    product.close()
    if product.process:
        print(product.output)


@pytest.fixture
def unpaced(monkeypatch):
    """For tests that are not about rates, against servers that do not enforce them."""
    for adapter in ("bot.telegram.adapter.Telegram", "bot.discord.adapter.Discord", "bot.slack.adapter.Slack"):
        monkeypatch.setattr(f"{adapter}.rates", lambda self, chat: ())


@pytest.fixture
def clock(monkeypatch):
    return Clock(monkeypatch)


@pytest.fixture
def own_python(monkeypatch):
    """Commands find the tests' own Python, with its packages."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
