import asyncio
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from bot.chat.render.markdown import from_markdown
from bot.chat.render.platform import Button, ChatClosed, Message, Rejected, TryLater
from bot.chat.render.rich_text import RichText, Span, Style, defuse, is_invisible, join, plain
from bot.telegram.adapter import Telegram
from tests.bot.chat.render.markdown_samples import markdown, seeded, words
from tests.fakes.telegram_rules import covered

pytestmark = pytest.mark.filterwarnings("error::telegram.warnings.PTBUserWarning")
HELLO = Message(plain("hello"))


@pytest.fixture
def deliver(server):
    """Splits and sends, from a test that cannot be async because Hypothesis calls it."""
    adapter = Telegram(server.token, server.url)

    def deliver(rich, reserve=0):
        before = len(server.messages(7))
        for part in adapter.split(rich, reserve):
            runner.run(adapter.send("7", Message(part)))
        return server.messages(7)[before:]

    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        yield deliver
        runner.run(adapter.close())


def visible(text):
    return "".join(character for character in text if character not in "\ufffd\ud83d" and not is_invisible(character))


@seeded(150)
@given(source=markdown, reserve=st.sampled_from([1988, 0]))
def test_any_markdown_is_accepted_whole_and_inert(deliver, source, reserve):
    rich = from_markdown(source)
    sent = deliver(rich, reserve)
    text = "".join(message.text for message in sent)
    details = [entity.get("url") or entity.get("language", "") for message in sent for entity in message.entities]
    assert visible(text) == visible(rich.text)
    assert words(" ".join([text, *details])) == words(source)
    assert not any(message.tappable for message in sent)


positions = st.integers(-1, 14)
details = st.sampled_from(["", "https://example.com", "nowhere"])


@seeded(100)
@given(spans=st.lists(st.builds(Span, st.sampled_from(get_args(Style)), positions, positions, details), max_size=12))
def test_spans_are_accepted_however_they_overlap(deliver, spans):
    assert [message.text for message in deliver(RichText("a😀b c\n😀😀 def", tuple(spans)))] == ["a😀b c\n😀😀 def"]


def test_a_long_reply_full_of_commands_stays_inert(deliver):
    sent = deliver(from_markdown("**" + "😀 /stop " * 700 + "end**"))
    assert sum(message.text.count("/stop") for message in sent) == 700
    assert not any(message.tappable for message in sent)


def test_styles_land_on_their_words(deliver):
    (sent,) = deliver(from_markdown("😀 **a `b` c** [`d`](https://example.com)"))
    shown = [(entity["type"], covered(sent.text, entity)) for entity in sent.entities]
    assert shown == [("bold", "a "), ("code", "b"), ("bold", " c"), ("text_link", "d")]
    assert not sent.previews


async def test_short_buttons_share_a_row_and_long_ones_do_not(server, adapter):
    labels = ["Merge", "Diff", "Request changes to this", "A", "B", "C", "D"]
    await adapter.send("7", Message(plain("card"), tuple(Button(label, "x") for label in labels)))
    (sent,) = server.messages(7)
    assert (sent.buttons, [len(row) for row in sent.rows]) == (labels, [2, 1, 3, 1])


async def test_a_message_can_be_silent(server, adapter):
    await adapter.send("7", Message(plain("a\0\ud83d")))
    await adapter.send("7", Message(plain("b"), silent=True))
    question, quiet = server.messages(7)
    assert (question.text, question.silent) == ("a\ufffd\ufffd", False)
    assert quiet.silent


@pytest.mark.parametrize("addition", ["😀" * 60, " /a" * 20])
@pytest.mark.parametrize("body", ["x" * 9000, "/go " * 300])
async def test_a_part_has_room_for_what_was_reserved(server, adapter, body, addition):
    part = adapter.split(defuse(plain(body)), reserve=60)[0]
    await adapter.send("7", Message(join([part, defuse(plain(addition))])))
    (sent,) = server.messages(7)
    assert sent.text.endswith(addition) and not sent.tappable


async def test_an_edit_removes_buttons_and_is_safe_to_repeat(server, adapter):
    card = await adapter.send("7", Message(plain("Merge?"), (Button("Yes", "y"),)))
    for _ in range(2):
        await adapter.edit("7", card, Message(plain("Merged")))
    assert [(sent.text, sent.buttons) for sent in server.messages(7)] == [("Merged", [])]
    with pytest.raises(Rejected, match="not found"):
        await adapter.edit("7", "999", HELLO)


@pytest.mark.parametrize(
    ("status", "meaning"), [(400, Rejected), (413, Rejected), (403, ChatClosed), (401, TryLater), (500, TryLater)]
)
async def test_each_failure_has_its_meaning(server, adapter, status, meaning):
    server.fail_next("sendMessage", status)
    with pytest.raises(meaning):
        await adapter.send("7", HELLO)


async def test_a_rate_limit_says_how_long_to_wait(server, adapter):
    server.fail_next_send(429, retry_after=12)
    with pytest.raises(TryLater) as caught:
        await adapter.send("7", HELLO)
    assert caught.value.seconds == 12


@pytest.mark.parametrize("chat", ["7", "8", "-100"])
async def test_a_blocked_unopened_or_unknown_chat_is_closed(server, adapter, chat):
    server.block(7)
    with pytest.raises(ChatClosed):
        await adapter.send(chat, HELLO)


async def test_acknowledging_and_typing_never_raise(server, adapter):
    await adapter.send("7", Message(plain("card"), (Button("Yes", "y"),)))
    press = server.press(7, server.wait_for(7, "card"), "Yes")
    for press_id, chat in (("stale", "8"), (press, "7")):
        await adapter.acknowledge(press_id, "😀" * 300)
        await adapter.show_typing(chat)
    assert (server.acknowledged, server.actions) == ({press: "😀" * 99 + "…"}, [(7, "typing")])
