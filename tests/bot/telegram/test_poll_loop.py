import asyncio
from contextlib import asynccontextmanager
from types import SimpleNamespace as Inbox

import httpx
import pytest

from bot.chat.render.platform import TryLater
from bot.telegram.adapter import Telegram
from bot.telegram.poll_loop import Pace
from core.base.system.refusal import Refusal
from tests.fakes.telegram import TelegramServer
from tests.waiting import eventually

QUICK = Pace(first_wait=0.01, longest_wait=0.05)


@asynccontextmanager
async def receiving(server, pace=QUICK):
    stored = []

    async def store(updates):
        stored.extend(updates)

    adapter = Telegram(server.token, server.url, pace)
    task = asyncio.create_task(adapter.receive(Inbox(store=store)))
    try:
        yield stored
        assert not task.done()
    finally:
        task.cancel()
        await asyncio.wait([task])
        await adapter.close()


def warnings(caplog):
    return [record.getMessage() for record in caplog.records if record.levelname == "WARNING"]


async def test_an_update_is_confirmed_only_once_it_is_stored(server, adapter):
    async def broken_store(updates):
        raise OSError("disk full")

    server.say(7, "hello")
    with pytest.raises(OSError, match="disk full"):
        await adapter.receive(Inbox(store=broken_store))
    assert len(server.unconfirmed()) == 1
    async with receiving(server) as stored:
        await eventually(lambda: not server.unconfirmed())
    assert [adapter.read(update.payload).text for update in stored] == ["hello"]


async def test_an_update_that_comes_again_has_the_same_key(server):
    server.say(7, "one")
    server.say(7, "two")
    async with receiving(server) as stored:
        await eventually(lambda: not server.unconfirmed())
        server.redeliver()
        await eventually(lambda: len(stored) == 4 and not server.unconfirmed())
    assert stored[:2] == stored[2:] and stored[0].key != stored[1].key
    assert stored[0].key.startswith(f"{server.me['id']}:")


async def test_an_odd_update_is_storable_and_holds_nothing_up(server):
    server.push({"message": {"chat": 5, "text": "a\0b\ud83d"}})
    async with receiving(server) as stored:
        await eventually(lambda: not server.unconfirmed())
    assert stored[0].payload["message"]["text"] == "a\ufffdb\ufffd"


async def test_a_second_poller_gets_one_warning_and_polling_recovers(server, caplog):
    async with receiving(server) as stored, httpx.AsyncClient(trust_env=False, verify=False) as rival:
        for polls in (1, 3, 5):
            await eventually(lambda polls=polls: server.calls.count("getUpdates") == polls)
            await rival.get(f"{server.url}/bot{server.token}/getUpdates")
        server.say(7, "hello")
        await eventually(lambda: stored)
    (warning,) = warnings(caplog)
    assert "Another program" in warning


async def test_a_webhook_is_named_as_the_cause(server, caplog):
    server.webhook = "https://example.com/hook"
    server.say(7, "hello")
    async with receiving(server) as stored:
        await eventually(lambda: len(server.calls) > 3)
        server.webhook = ""
        await eventually(lambda: stored)
    (warning,) = warnings(caplog)
    assert "webhook" in warning


async def test_polling_goes_on_after_a_poll_that_hangs_and_a_server_error(server, caplog):
    server.hang_next("getUpdates")
    server.fail_next("getUpdates", 502, times=3)
    server.say(7, "hello")
    async with receiving(server, Pace(deadline=0.3, first_wait=0.01)) as stored:
        await eventually(lambda: stored)
    (warning,) = warnings(caplog)
    assert "no answer in 0.3 seconds" in warning


async def test_polling_goes_on_when_the_connection_drops(caplog):
    first = TelegramServer()
    async with receiving(first) as stored:
        with first:
            await eventually(lambda: first.calls)
        with TelegramServer(port=first.port) as second:
            second.say(7, "hello")
            await eventually(lambda: stored)
    (warning,) = warnings(caplog)
    assert "cannot be reached" in warning


async def test_polling_outlives_an_attempt_to_open_that_fails(server, adapter):
    stored = asyncio.Queue()
    polling = asyncio.create_task(adapter.receive(Inbox(store=stored.put)))
    await eventually(lambda: "getUpdates" in server.calls)
    server.fail_next("getMe", 502)
    with pytest.raises(TryLater):
        await adapter.open()
    server.say(7, "hello")
    await eventually(stored.qsize)
    polling.cancel()
    await asyncio.wait([polling])


async def test_a_stored_mention_is_read_before_telegram_is_reached_again(server, adapter):
    stored = asyncio.Queue()
    polling = asyncio.create_task(adapter.receive(Inbox(store=stored.put)))
    await asyncio.to_thread(server.wait_until_connected)
    server.command(7, "/stop", chat=server.new_group())
    (update,) = await stored.get()
    polling.cancel()
    await asyncio.wait([polling])
    assert Telegram(server.token, server.url).read(update.payload).text == "/stop"


async def test_a_revoked_token_ends_polling_with_a_refusal(server, adapter):
    async def store(updates):
        server.token = "7000000001:another"

    server.say(7, "hello")
    with pytest.raises(Refusal, match="no longer accepts"):
        await adapter.receive(Inbox(store=store))
