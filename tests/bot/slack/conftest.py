import pytest

from bot.chat.main_loop import MENU
from bot.slack.adapter import Slack
from tests.bot.listening_inbox import ListeningInbox
from tests.conftest import with_ann_as_owner

ANN = "U7"


@pytest.fixture
async def adapter(slack):
    adapter = Slack(slack.token, slack.app_token, slack.url)
    await adapter.open(MENU)
    yield adapter
    await adapter.close()


@pytest.fixture
async def inbox(slack, adapter):
    inbox = ListeningInbox(adapter)
    await inbox.start(slack)
    yield inbox
    await inbox.stop()


@pytest.fixture
async def team(slack, crew, unpaced):
    """Slack, with Ann as the crew's listed owner."""
    return await with_ann_as_owner(crew, "slack", slack)
