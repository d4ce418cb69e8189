import pytest

from bot.chat.render.platform import Button, File, Message, Rejected, TopicGone, TryLater
from bot.chat.render.rich_text import plain
from bot.discord.adapter import Discord
from tests.bot.discord.conftest import ANN
from tests.fakes.discord import DiscordServer

HELLO = Message(plain("Hello"))


async def test_a_repeated_key_makes_no_second_message(server, adapter):
    ids = [await adapter.send(ANN, HELLO, key) for key in ("event 1 " * 9, "event 1 " * 9, "event 2")]
    assert ids[0] == ids[1] != ids[2] and len(server.messages(ANN)) == 2


async def test_buttons_are_five_to_a_row_and_the_first_stands_out(server, adapter):
    await adapter.send(ANN, Message(plain("Pick"), tuple(Button("😀" * 50, f"o:{n}") for n in range(7))), "card")
    assert [[button["style"] for button in row] for row in server.messages(ANN)[0].rows] == [[1, 2, 2, 2, 2], [2, 2]]


async def test_a_short_rate_limit_is_waited_out_with_the_file_intact(server, adapter, tmp_path):
    (tmp_path / "file").write_bytes(b"diff")
    server.fail_next_send(429, retry_after=0.05)
    await adapter.send(ANN, Message(plain(""), file=File("a.diff", tmp_path / "file")), "file")
    assert [sent.file for sent in server.messages(ANN)] == [b"diff"]


async def test_a_file_that_is_missing_or_too_large_is_rejected_unsent(server, adapter, tmp_path):
    (tmp_path / "large").write_bytes(bytes(adapter.upload_limit + 1))
    for name in ("missing", "large"):
        with pytest.raises(Rejected, match=name):
            await adapter.send(ANN, Message(plain(""), file=File(name, tmp_path / name)), name)
    assert "send" not in server.calls


async def test_an_archived_thread_revives_and_a_locked_one_is_gone(server, adapter):
    thread = server.new_topic(server.new_group())
    server.archive_topic(thread)
    card = await adapter.send(thread, HELLO, "card")
    server.archive_topic(thread)
    await adapter.edit(thread, card, Message(plain("Done")))
    assert server.messages(thread)[0].text == "Done"
    server.archive_topic(thread, locked=True)
    with pytest.raises(TopicGone):
        await adapter.send(thread, HELLO, "late")


async def test_opening_a_thread_again_finds_the_same_one(server, adapter):
    channel = server.new_group(topics=True)
    card = await adapter.send(channel, HELLO, "card")
    assert {await adapter.open_topic(channel, "x" * 200, card) for _ in range(2)} == set(server.topics(channel))


async def test_a_server_that_is_down_is_a_passing_fault(tmp_path):
    with DiscordServer() as server:
        adapter = Discord(server.token, server.url, tmp_path)
        await adapter.open()
    for attempt in (adapter.send(ANN, HELLO, "hello"), adapter.open()):
        with pytest.raises(TryLater) as fault:
            await attempt
        assert server.token not in str(fault.value)


async def test_loopback_is_never_proxied(server, tmp_path, monkeypatch):
    with DiscordServer() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.url)
        monkeypatch.setenv("no_proxy", "")
        adapter = Discord(server.token, server.url, tmp_path)
        await adapter.open()
        await adapter.close()
    assert "user" in server.calls and proxy.calls == []
