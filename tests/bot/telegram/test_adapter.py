import asyncio
import logging
import ssl

import pytest

from bot.chat.render.platform import MenuItem, Message, TryLater
from bot.chat.render.rich_text import plain
from bot.telegram.adapter import Telegram
from core.base.system.refusal import Refusal
from tests.fakes.model import ModelServer
from tests.waiting import eventually

pytestmark = pytest.mark.filterwarnings("error::telegram.warnings.PTBUserWarning")


def chain(error):
    return [repr(error), *chain(error.__cause__ or error.__context__)] if error else []


async def test_opening_learns_the_name_and_sets_the_menu(server, adapter):
    await adapter.open([MenuItem("status", "What is going on")])
    assert adapter.handle() == f"@{server.username}"
    assert adapter.how_to_pair("a-1")[0] == f"https://t.me/{server.username}?start=a-1"
    assert await eventually(lambda: server.commands) == [("status", "What is going on")]


async def test_a_menu_that_hangs_delays_nothing(server, adapter):
    server.hang_next("setMyCommands")
    async with asyncio.timeout(4):
        await adapter.open([MenuItem("status", "What is going on")])
        await eventually(lambda: "setMyCommands" in server.calls)
        await adapter.close()
    assert server.commands == []


@pytest.mark.parametrize("token", ["1:hush", "hush", "1:hush hush", "1:hush/x", "1:hushé", ""])
async def test_a_wrong_token_is_refused_and_not_shown(server, token):
    with pytest.raises(Refusal, match="BotFather") as caught:
        await Telegram(token, server.url).open()
    assert "hush" not in str(chain(caught.value))


async def test_opening_can_be_tried_again_after_a_fault(server, adapter):
    server.fail_next("getMe", 502)
    with pytest.raises(TryLater, match="Bad Gateway"):
        await adapter.open()
    await adapter.open()
    assert await adapter.send("7", Message(plain("hi")))


async def test_another_kind_of_server_is_not_taken_for_a_wrong_token(server):
    with ModelServer() as other, pytest.raises(TryLater, match="not come from a Bot API server"):
        await Telegram(server.token, other.root).open()


async def test_the_token_is_in_no_log_and_no_error(server, caplog):
    caplog.set_level(logging.DEBUG)
    caplog.set_level(logging.DEBUG, "httpx")
    adapter = Telegram(server.token, server.url)
    await adapter.open()
    server.fail_next("sendMessage", 502, f"No route to /bot{server.token}/sendMessage")
    with pytest.raises(TryLater) as caught:
        await adapter.send("7", Message(plain("hi")))
    await adapter.close()
    assert "/sendMessage" in caplog.text
    assert server.token.partition(":")[2] not in f"{chain(caught.value)} {[vars(r) for r in caplog.records]}"


async def test_loopback_is_reached_with_no_proxy_and_no_certificates(server, monkeypatch):
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: pytest.fail("read certificates"))
    with ModelServer() as proxy:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"):
            monkeypatch.setenv(name, proxy.root)
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        adapter = Telegram(server.token, server.url)
        await adapter.open()
        await adapter.close()
    assert server.calls == ["getMe"]
