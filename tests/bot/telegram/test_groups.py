import pytest

from bot.chat.render.platform import Button, ChatClosed, ChatMoved, Message, Moved, Quote, Rejected, TopicGone, TryLater
from bot.chat.render.rich_text import plain

HELLO = Message(plain("hello"))


@pytest.fixture
def forum(server):
    return server.new_group(topics=True)


async def test_each_topic_and_general_is_a_chat_of_its_own(server, adapter, heard, forum):
    chats = [forum, server.new_topic(forum), server.new_topic(forum)]
    for chat in chats:
        server.say(7, "hello", chat=chat)
        assert (heard().chat, heard().quote, heard().is_private) == (chat, None, False)
        await adapter.show_typing(chat)
        await adapter.edit(chat, await adapter.send(chat, HELLO), Message(plain(chat), (Button("Yes", "y"),)))
        server.press(7, server.wait_for(chat, chat), "Yes")
        assert heard().chat == chat
    assert [[sent.text for sent in server.messages(chat)] for chat in chats] == [[chat] for chat in chats]
    assert server.actions == [(chat, "typing") for chat in chats]


async def test_a_topic_that_we_opened_makes_no_message_a_reply_to_us(server, adapter, heard, forum):
    topic = await adapter.open_topic(forum, "#1 Add\n" + "x" * 200, "")
    assert server.topics(forum) == {topic: "#1 Add " + "x" * 120 + "…"}
    first = server.say(8, "it broke", name="Bob", chat=topic)
    assert heard().quote is None
    server.say(7, "fix that", reply_to=first, chat=topic)
    assert (heard().chat, heard().quote) == (topic, Quote(str(first["message_id"]), "Bob", "it broke"))


def test_a_chain_of_replies_is_not_a_topic(server, heard, forum):
    for group in (forum, server.migrate(server.new_group())):
        reply = server.say(7, "two", chat=group, reply_to=server.say(7, "one", chat=group))
        assert reply["message_thread_id"] and heard().chat == group


async def test_only_a_forum_that_lets_us_gets_a_topic(server, adapter, forum):
    for chat in ("7", server.new_group(), server.new_group(topics=True, admin=False), server.new_topic(forum)):
        assert await adapter.open_topic(chat, "#1", "") is None
    assert server.refused == []


async def test_a_deleted_topic_is_gone_and_its_group_is_not(server, adapter, forum):
    topic = server.new_topic(forum)
    card = await adapter.send(topic, HELLO)
    server.delete_topic(topic)
    with pytest.raises(TopicGone):
        await adapter.send(topic, HELLO)
    with pytest.raises(Rejected):
        await adapter.edit(topic, card, HELLO)
    assert await adapter.send(forum, HELLO) and server.refused == []


@pytest.mark.parametrize(
    ("description", "in_topic", "meaning"),
    [
        ("TOPIC_CLOSED", True, TopicGone),
        ("TOPIC_CLOSED", False, ChatClosed),
        ("not enough rights to send text messages to the chat", True, ChatClosed),
        ("not enough rights to send documents to the chat", True, Rejected),
    ],
)
async def test_a_bad_request_is_understood_by_its_words(server, adapter, forum, description, in_topic, meaning):
    server.fail_next("sendMessage", 400, f"Bad Request: {description}")
    with pytest.raises(meaning):
        await adapter.send(server.new_topic(forum) if in_topic else forum, HELLO)


async def test_a_group_that_removed_us_is_closed(server, adapter, forum):
    server.block(forum)
    for attempt in (adapter.send(forum, HELLO), adapter.open_topic(forum, "#1", "")):
        with pytest.raises(ChatClosed, match="kicked"):
            await attempt


async def test_a_migration_is_heard_once_and_met_on_sending(server, adapter):
    old = server.new_group()
    new = server.migrate(old)
    assert [adapter.read(update) for update in server.unconfirmed()] == [Moved(old, new), None]
    with pytest.raises(ChatMoved) as caught:
        await adapter.send(old, HELLO)
    await adapter.send(caught.value.to, HELLO)
    assert [sent.text for sent in server.messages(new)] == ["hello"]


async def test_privacy_mode_is_known_and_lets_through_only_commands_and_replies(server, adapter):
    assert adapter.reads_all_messages
    server.privacy, group = True, server.new_group()
    await adapter.open()
    assert not adapter.reads_all_messages
    await adapter.send(group, HELLO)
    server.say(7, "mention", chat=group, mention=True)
    server.say(7, "reply", chat=group, reply_to=server.wait_for(group, "hello"))
    server.command(7, "/issue 1", chat=group)
    assert [adapter.read(update).text for update in server.unconfirmed()] == ["reply", "/issue 1"]


def earliest(rates, sent, now):
    return max([now, *(sent[r.bucket][-r.count] + r.seconds for r in rates if len(sent.get(r.bucket, ())) >= r.count)])


async def test_keeping_to_the_rates_meets_no_flood_control(server, adapter, forum):
    now, sent = 0, {}
    server.limit_rates(lambda: now)
    for person in range(100, 135):
        server.open_chat(person)
    for chat in [*map(str, range(100, 135)), *["7"] * 12, *[server.new_topic(forum), forum] * 11]:
        now = earliest(adapter.rates(chat), sent, now)
        await adapter.send(chat, HELLO)
        for rate in adapter.rates(chat):
            sent.setdefault(rate.bucket, []).append(now)
    assert (server.floods, now) == (0, 71)


async def test_a_flood_is_told_how_long_to_wait(server, adapter, forum):
    now = 0
    server.limit_rates(lambda: now)
    for now in range(20):  # noqa: B007
        await adapter.send(server.new_topic(forum), HELLO)
    with pytest.raises(TryLater) as caught:
        await adapter.send(forum, HELLO)
    assert (caught.value.seconds, server.floods, server.refused) == (41, 1, [])
    now += 41
    assert await adapter.send(forum, HELLO)
