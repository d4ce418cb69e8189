import asyncio
import itertools
import os
import threading

import asyncpg
import pytest

from core.base.store.cluster import Cluster
from core.base.store.database import connected
from core.base.store.migrating import migrate
from core.base.system.settings import Settings
from core.team import people
from tests.crew import ANN, Crew
from tests.fakes.model import ModelServer
from tests.fakes.scripts import Cast
from tests.fakes.telegram import TelegramServer
from tests.product import Product
from tests.repositories import UserRepository

MODEL_KEY = "sk-model-key-that-must-stay-secret"
_database_numbers = itertools.count()


@pytest.fixture(autouse=True)
def _no_real_accounts(monkeypatch):
    for name in list(os.environ):
        if name.startswith(("POCKETCREW_", "ANTHROPIC_", "CLAUDE_", "OPENAI_", "OPENROUTER_")):
            monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgres(tmp_path_factory):
    """One cluster for all the tests that run in this process, with a migrated database to copy."""
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    address = cluster.join()

    async def prepare():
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
        await execute(postgres, f"CREATE DATABASE {name} TEMPLATE {template}")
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
async def crew(store, model, repository, tmp_path):
    """Arranged, and not yet started."""
    settings = Settings(home=tmp_path / "state", model="scripted", model_url=model.url, model_key=MODEL_KEY)
    settings.home.mkdir()
    crew = Crew(settings, model, repository)
    await crew.arrange()
    yield crew
    await crew.stop()


@pytest.fixture
async def chat(telegram, crew):
    """Telegram, with Ann as the crew's listed owner."""
    crew.telegram = telegram
    telegram.open_chat(ANN)
    await people.admit_only_listed("telegram", [str(ANN)])
    return telegram


@pytest.fixture
def product(tmp_path):
    product = Product(tmp_path)
    yield product
    product.close()
    if product.process:
        print(product.output)
