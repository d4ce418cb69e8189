import asyncio
import sys
import time

import pytest

from bot.discord.logins import AT_ONCE, Logins
from core.base.system.refusal import Refusal
from tests.bot.discord.conftest import ANN
from tests.waiting import eventually

ECHO = """
import asyncio, pathlib, sys
from bot.chat.render.platform import Message
from bot.chat.render.rich_text import plain
from bot.discord.adapter import Discord

discord = Discord(sys.argv[1], sys.argv[2], pathlib.Path(sys.argv[3]))

class Echo:
    async def cursors(self):
        return {"7": 0}

    async def store(self, updates):
        for update in updates:
            await discord.send("7", Message(plain(discord.read(update.payload).text)), update.key)

async def main():
    await discord.open()
    await discord.receive(Echo())

asyncio.run(main())
"""


def test_a_crash_loop_stays_under_the_days_logins_and_a_few_restarts_never_wait(tmp_path):
    now, waits = 1e9, []
    while now < 1e9 + 86400:
        logins = Logins(tmp_path / "logins")
        waits.append(logins.wait(now))
        logins.record(now := now + waits[-1])
        now += 1
    assert not any(waits[:50]) and len(waits) < 800


@pytest.mark.parametrize(("stored", "longest"), [("", 0), ("nan", 0), ("1e15", 120)])
def test_a_damaged_file_or_a_changed_clock_does_not_lock_the_bot_out(tmp_path, stored, longest):
    (tmp_path / "logins").write_text(stored)
    assert Logins(tmp_path / "logins").wait(1e9) == longest


@pytest.mark.parametrize("counted_by", ["us", "discord"])
async def test_with_no_logins_left_it_waits_and_says_so(server, adapter, idle_inbox, tmp_path, caplog, counted_by):
    server.logins = before = 995 if counted_by == "discord" else 0
    for _ in range(AT_ONCE if counted_by == "us" else 0):
        Logins(tmp_path / "discord-logins").record(time.time())
    idle_inbox.task = asyncio.create_task(adapter.receive(idle_inbox))
    await eventually(lambda: "very often" in caplog.text)
    assert server.logins == before


async def test_without_the_content_intent_it_warns_once_and_hears_mentions(server, idle_inbox, caplog):
    server.content_intent = False
    channel = server.new_group()
    await idle_inbox.start(server)
    server.say(ANN, "unseen", chat=channel)
    server.say(ANN, "seen", chat=channel, mention=True)
    server.say(ANN, "direct")
    assert await idle_inbox.texts(2) == ["seen", "direct"]
    assert caplog.text.count("Message Content Intent") == 1 and server.logins == 1


async def test_a_revoked_token_ends_receiving_with_advice(server, inbox):
    server.token = "another"
    server.disconnect()
    with pytest.raises(Refusal, match="no longer accepts"):
        await inbox.task


async def test_another_process_connects_quietly_and_goes_on_after_a_kill(server, tmp_path):
    for text in ("one", "two"):
        server.say(ANN, text)
        arguments = ("-c", ECHO, server.token, server.url, str(tmp_path))
        process = await asyncio.create_subprocess_exec(sys.executable, *arguments, stderr=asyncio.subprocess.PIPE)
        try:
            await asyncio.to_thread(server.wait_for, ANN, text)
        finally:
            process.kill()
        assert (await process.communicate())[1] == b""
        await eventually(lambda: not server.connected)
    assert [sent.text for sent in server.messages(ANN)] == ["one", "two"]
