import pytest

from bot.chat.render.platform import MenuItem
from bot.discord.adapter import Discord
from tests.bot.listening_inbox import ListeningInbox
from tests.fakes.discord import DiscordServer

ANN = "7"
MENU = [MenuItem("status", "What is going on"), MenuItem("issue", "Show an issue", "its number")]


@pytest.fixture
def server():
    with DiscordServer() as server:
        yield server
    assert server.refused == []


@pytest.fixture
async def adapter(server, tmp_path):
    adapter = Discord(server.token, server.url, tmp_path)
    await adapter.open(MENU)
    yield adapter
    await adapter.close()


@pytest.fixture
async def idle_inbox(adapter):
    inbox = ListeningInbox(adapter)
    yield inbox
    await inbox.stop()


@pytest.fixture
async def inbox(server, idle_inbox):
    await idle_inbox.start(server)
    return idle_inbox
