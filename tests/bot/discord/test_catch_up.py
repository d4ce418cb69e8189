import time

from discord.utils import snowflake_time

from tests.bot.discord.conftest import ANN
from tests.fakes.discord_world import snowflake
from tests.waiting import eventually


async def test_pages_of_history_come_oldest_first_and_before_live_messages(server, idle_inbox):
    idle_inbox.positions[ANN] = int(server.say(ANN, "seen")["id"])
    for number in range(250):
        server.say(ANN, str(number))
    await idle_inbox.start(server)
    live = server.say(ANN, "live")
    assert await idle_inbox.texts(251) == [*map(str, range(250)), "live"]
    assert idle_inbox.positions == {ANN: int(live["id"])}


async def test_with_no_position_only_the_last_day_is_taken(server, idle_inbox):
    idle_inbox.positions[ANN] = 0
    server.say(ANN, "old", id=snowflake(at=time.time() - 25 * 3600))
    server.say(ANN, "recent", id=snowflake(at=time.time() - 23 * 3600))
    await idle_inbox.start(server)
    assert await idle_inbox.texts(1) == ["recent"]


async def test_new_threads_are_found_and_a_lost_channel_harms_no_other(server, idle_inbox):
    hidden, channel, unbound = server.new_group(), server.new_group(), server.new_group()
    thread, deleted = server.new_topic(channel), server.new_topic(channel)
    idle_inbox.positions = {hidden: 0, "#404": 0, deleted: 0, channel: 0}
    for chat in (hidden, unbound, channel, thread):
        server.say(ANN, "hello", chat=chat)
    server.block(hidden)
    server.delete_topic(deleted)
    await idle_inbox.start(server)
    assert [said.chat for said in await idle_inbox.heard(2)] == [thread, channel]


async def test_a_cursor_waits_for_a_gap_to_be_filled(server, idle_inbox, monkeypatch):
    idle_inbox.positions[ANN] = 0
    monkeypatch.setattr("bot.discord.receiver.GAP_RETRY_SECONDS", 0.2)
    server.say(ANN, "missed")
    server.fail_next("history", 503, times=3)
    await idle_inbox.start(server)
    await eventually(lambda: "history" in server.calls)
    live = server.say(ANN, "live")
    assert sorted(await idle_inbox.texts(2)) == ["live", "missed"]
    await eventually(lambda: idle_inbox.positions == {ANN: int(live["id"])})


async def test_a_dropped_connection_is_resumed_and_a_lost_session_caught_up(server, inbox):
    server.say(ANN, "one")
    await inbox.heard()
    server.disconnect()
    server.say(ANN, "two")
    await inbox.heard(2)
    assert (server.logins, server.resumes, "history" in server.calls) == (1, 1, False)
    server.disconnect(resumable=False)
    server.say(ANN, "three")
    assert await inbox.texts(3) == ["one", "two", "three"] and server.logins == 2


async def test_an_edit_that_was_made_while_we_were_away_is_taken_once(server, idle_inbox):
    server.update(server.say(ANN, "edited long ago"), edited_timestamp="2020-01-01T00:00:00+00:00")
    seen = server.say(ANN, "use tabs")
    idle_inbox.positions[ANN] = int(seen["id"])
    await eventually(lambda: time.time() > snowflake_time(int(seen["id"])).timestamp() + 0.01)
    server.edit(seen, "use spaces")
    server.edit(server.say(ANN, "teh end"), "the end")
    await idle_inbox.start(server)
    await idle_inbox.heard(2)
    server.disconnect(resumable=False)
    server.say(ANN, "later")

    heard = [(said.text, said.edited) for said in await idle_inbox.heard(3)]
    assert heard == [("use spaces", True), ("the end", False), ("later", False)]
