import pytest

from bot.telegram.adapter import Telegram
from bot.telegram.poll_loop import Pace
from tests.fakes.telegram import TelegramServer


@pytest.fixture
def server():
    with TelegramServer() as server:
        server.open_chat(7)
        yield server


@pytest.fixture
async def adapter(server):
    adapter = Telegram(server.token, server.url, Pace(first_wait=0.01, longest_wait=0.05))
    await adapter.open()
    yield adapter
    await adapter.close()


@pytest.fixture
def heard(server, adapter):
    return lambda: adapter.read(server.unconfirmed()[-1])
