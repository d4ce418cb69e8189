"""What every chat platform does, whichever it is."""

import asyncio
from dataclasses import replace

import pytest

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import (
    Button,
    ChatClosed,
    File,
    MenuItem,
    Message,
    Rejected,
    Sender,
    TopicGone,
    TryLater,
    parent_of,
)
from bot.chat.render.rich_text import defuse, join, plain
from bot.discord.adapter import Discord
from bot.slack.adapter import Slack
from bot.telegram.adapter import Telegram
from core.base.system.refusal import Refusal
from tests.bot.chat.conversation_waits import PAIRING
from tests.bot.listening_inbox import ListeningInbox
from tests.fakes.discord import DiscordServer
from tests.fakes.slack import SlackServer
from tests.fakes.telegram import TelegramServer
from tests.waiting import eventually

ANN = "7"
MENU = [MenuItem("status", "What is going on"), MenuItem("issue", "Show an issue", "its number")]
CARD = Message(plain("Merge?"), (Button("Merge", "ask:1:yes"), Button("Not now", "ask:1:no")))


@pytest.fixture(params=[TelegramServer, DiscordServer, SlackServer], ids=["telegram", "discord", "slack"])
def server(request):
    with request.param() as server:
        server.privacy = False
        server.open_chat(ANN)
        yield server


@pytest.fixture
async def new_platform(server, tmp_path):
    made = []

    def make(token=server.token):
        if isinstance(server, SlackServer):
            made.append(Slack(token, server.app_token, server.url))
        elif isinstance(server, DiscordServer):
            made.append(Discord(token, server.url, tmp_path))
        else:
            made.append(Telegram(token, server.url))
        return made[-1]

    yield make
    for platform in made:
        await platform.close()


@pytest.fixture
async def platform(new_platform):
    platform = new_platform()
    await platform.open(MENU)
    return platform


@pytest.fixture
async def inbox(server, platform):
    inbox = ListeningInbox(platform)
    await inbox.start(server)
    yield inbox
    await inbox.stop()


async def test_it_knows_its_name_and_how_to_pair(server, platform):
    link, sentence = platform.how_to_pair("K7Q2")
    assert platform.handle() == f"@{server.username}"
    assert link.startswith("https://") and PAIRING.search(sentence)[0].endswith("start K7Q2")
    assert all(rate.count > 0 < rate.seconds for rate in platform.rates(ANN)) and platform.rates(ANN)


async def test_a_wrong_token_is_refused_without_being_repeated(server, new_platform):
    with pytest.raises(Refusal, match="token") as refusal:
        await new_platform(server.token + "x").open()
    assert server.token not in str(refusal.value)


async def test_private_messages_arrive_in_order(server, inbox):
    for number in range(20):
        server.say(ANN, f"line {number}")
    heard = await inbox.heard(20)
    assert [said.text for said in heard] == [f"line {number}" for number in range(20)]
    assert heard[0].is_private and heard[0].sender == Sender(ANN, "Ann")


async def test_groups_and_topics_have_addresses_and_mentions_are_taken_out(server, inbox):
    group = server.new_group(topics=True)
    topic = server.new_topic(group)
    server.say(ANN, "fix that", chat=group, mention=True)
    server.say(ANN, "lunch?", chat=topic)
    first, second = [
        said for said in await inbox.heard(3 if isinstance(server, SlackServer) else 2) if said.sender.id == ANN
    ]
    assert (first.chat, first.text, first.mentions_us, first.is_private) == (group, "fix that", True, False)
    assert (second.chat, second.mentions_us, second.quote, parent_of(topic)) == (topic, False, None, group)


async def test_bots_are_not_listened_to(server, inbox):
    group = server.new_group()
    server.say(8, "beep", chat=group, bot=True, mention=True)
    server.say(ANN, "hello", chat=group)
    assert await inbox.texts(1) == ["hello"]


async def test_edits_and_forwards_are_marked(server, inbox):
    typed = server.say(ANN, "helo")
    await inbox.heard()
    server.edit(typed, "hello")
    server.say(ANN, "/pause", forwarded=True)
    first, edited, forwarded = await inbox.heard(3)
    assert edited == replace(first, text="hello", edited=True)
    assert (forwarded.text, forwarded.forwarded) == ("/pause", True)


async def test_a_reply_to_a_card_quotes_it(server, platform, inbox):
    card = await platform.send(ANN, replace(CARD, body=plain("Merge my_branch?")), "card")
    server.say(ANN, "why?", reply_to=server.messages(ANN)[0])
    (said,) = await inbox.heard()
    quote = said.quote
    assert (quote.message, quote.text, quote.is_ours, quote.button) == (card, "Merge my_branch?", True, "ask:1:yes")


async def test_a_command_reads_as_its_text(server, inbox):
    group = server.new_group()
    server.command(ANN, "/status")
    server.command(ANN, "/issue 12", chat=group)
    assert [(said.chat, said.text) for said in await inbox.heard(2)] == [(ANN, "/status"), (group, "/issue 12")]


async def test_a_card_sent_before_a_restart_can_be_pressed(server, platform, new_platform, inbox):
    earlier = new_platform()
    await earlier.open()
    card = await earlier.send(ANN, CARD, "card")
    await earlier.close()
    press = server.press(ANN, server.messages(ANN)[0], "Not now")
    (pressed,) = await inbox.heard()
    assert (pressed.chat, pressed.sender.id, pressed.message, pressed.data) == (ANN, ANN, card, "ask:1:no")
    await platform.acknowledge(pressed.receipt, "Only *owners* may.")
    assert server.acknowledged[press] == "Only *owners* may."


async def test_what_is_said_while_we_are_away_arrives_once(server, inbox):
    server.say(ANN, "before")
    await inbox.heard()
    await inbox.stop()
    server.say(ANN, "during")
    await inbox.start(server)
    server.say(ANN, "after")
    assert await inbox.texts(3) == ["before", "during", "after"]


async def test_what_could_not_be_stored_comes_again(server, inbox, monkeypatch):
    async def fail(updates):
        raise ConnectionError("the database is down")

    server.say(ANN, "first")
    await inbox.heard()
    with monkeypatch.context() as patch:
        patch.setattr(inbox, "store", fail)
        await inbox.stop()
        server.say(ANN, "second")
        with pytest.raises(ConnectionError, match="database"):
            await asyncio.wait_for(inbox.platform.receive(inbox), 20)
    await inbox.start(server)
    assert await inbox.texts(2) == ["first", "second"]


async def test_files_go_both_ways(server, platform, new_platform, inbox, tmp_path):
    server.say(ANN, "see this", files=[("log.txt", b"trace")])
    (said,) = await inbox.heard()
    (attachment,) = said.attachments
    assert (said.text, attachment.kind, attachment.name, attachment.size) == ("see this", "document", "log.txt", 5)
    later = new_platform()
    await later.open()
    await later.download(attachment, tmp_path / "got")
    await platform.send(ANN, Message(plain("Here"), file=File("copy.txt", tmp_path / "got")), "file")
    (sent,) = server.messages(ANN)
    assert (sent.text, sent.file_name, sent.file) == ("Here", "copy.txt", b"trace")


async def test_an_edit_changes_text_and_buttons(server, platform):
    card = await platform.send(ANN, replace(CARD, silent=True), "card")
    (sent,) = server.messages(ANN)
    assert (sent.buttons, sent.silent) == (["Merge", "Not now"], platform.can_be_silent)
    for _ in range(2):
        await platform.edit(ANN, card, Message(plain("Merged by Ann")))
    assert [(sent.text, sent.buttons) for sent in server.messages(ANN)] == [("Merged by Ann", [])]
    with pytest.raises(Rejected):
        await platform.edit(ANN, f"1{card}", CARD)


async def test_a_message_can_be_deleted_once(server, platform):
    draft = await platform.send(ANN, Message(plain("A draft")), "draft")
    await platform.delete(ANN, draft)
    assert server.messages(ANN) == []
    with pytest.raises(Rejected):
        await platform.delete(ANN, draft)


async def test_a_long_text_arrives_whole_with_room_for_a_name(server, platform):
    lines = [f"item_{number} = a * b  # <@&{number}> @everyone" for number in range(300)]
    parts = platform.split(from_markdown("```python\n" + "\n".join(lines) + "\n```"), reserve=40)
    for index, part in enumerate(parts):
        await platform.send(ANN, Message(join([defuse(plain("_" * 39)), part], "\n")), f"part {index}")
    assert [line for sent in server.messages(ANN) for line in sent.text.splitlines()[1:]] == lines


async def test_a_topic_is_opened_only_where_one_can_be(server, platform):
    forum, group = server.new_group(topics=True), server.new_group()
    card = Message(plain("#1 Fix"))
    topics = [await platform.open_topic(c, "#1 Fix", await platform.send(c, card, c)) for c in (forum, group, ANN)]
    assert topics[2] is None and (topics[1] is None or isinstance(server, SlackServer))  # there every channel can
    await platform.send(topics[0], Message(plain("Started")), "started")
    assert server.topics(forum) == {topics[0]: "#1 Fix"}
    assert [sent.text for sent in server.messages(topics[0])] == ["Started"]
    server.delete_topic(topics[0])
    with pytest.raises(TopicGone):
        await platform.send(topics[0], CARD, "late")


async def test_faults_of_a_send_say_what_to_do(server, platform):
    server.fail_next_send(429, retry_after=40)
    with pytest.raises(TryLater) as limited:
        await platform.send(ANN, CARD, "card")
    assert limited.value.seconds == 40
    for status, fault in ((503, TryLater), (400, Rejected)):
        server.fail_next_send(status)
        with pytest.raises(fault):
            await platform.send(ANN, CARD, "card")
    for chat in (ANN, server.new_group()):
        server.block(chat)
        with pytest.raises(ChatClosed):
            await platform.send(chat, CARD, "card")


async def test_courtesies_never_raise(server, platform, inbox):
    server.say(ANN, "hello")
    await inbox.heard()
    await platform.show_typing(ANN)
    await eventually(lambda: server.actions)
    server.say(ANN, "hello again")
    await inbox.heard(2)
    server.block(ANN)
    await platform.show_typing(ANN)
    await platform.acknowledge("stale", "Too late")
    assert len(server.actions) == 1 and server.acknowledged == {}


@pytest.mark.parametrize("payload", [{}, {"message": 3}, {"kind": "message", "chat": "7", "event": [None]}])
def test_what_it_does_not_know_reads_as_nothing(platform, payload):
    assert platform.read(payload) is None
