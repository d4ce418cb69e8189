import copy

import pytest

from bot.chat.render.platform import Attachment, Button, Message, Moved, Pressed, Quote, Said, Sender
from bot.chat.render.rich_text import plain

ANN = Sender("7", "Ann")


@pytest.fixture
async def card(server, adapter):
    await adapter.send("7", Message(plain("Merge?"), (Button("Yes", "ask:1"), Button("No", "ask:2"))))
    return server.messages(7)[0]


def test_a_message_and_its_edit_are_read(server, heard):
    message = server.say(7, "helo")
    assert heard() == Said("7", ANN, "1", "helo")
    server.edit(message, "hello")
    assert heard() == Said("7", ANN, "1", "hello", edited=True)


def test_a_press_and_a_reply_name_their_card(server, heard, card):
    press = server.press(7, card, "No")
    assert heard() == Pressed("7", ANN, press, str(card.id), "ask:2")
    server.say(7, "why?", reply_to=card)
    assert heard() == Said("7", ANN, "2", "why?", quote=Quote(str(card.id), "Crew", "Merge?", True, "ask:1"))


def test_another_bots_words_and_buttons_are_not_the_persons_or_ours(server, heard, card):
    inline = server.say(7, "/stop", via_bot={"id": 9, "is_bot": True}, reply_markup=card.markup)
    assert heard().forwarded
    server.say(7, "ok", reply_to=inline)
    assert (heard().quote.button, heard().quote.is_ours) == ("", False)
    server.say(7, "/stop", forward_origin={"type": "hidden_user"})
    assert heard().forwarded


def test_a_caption_is_text_and_hidden_addresses_are_shown(server, heard):
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://example.com/bug"}
    server.say(7, None, photo=[{}], caption="😀 this one", caption_entities=[link])
    assert heard() == Said("7", ANN, "1", "😀 this (https://example.com/bug) one", attachments=(Attachment("photo"),))


@pytest.mark.parametrize(
    ("text", "styles", "read"),
    [
        ("😀 drop all now", [("code", 8, 4)], "😀 drop `all` now"),
        ("not this one", [("italic", 4, 4), ("bold", 0, 8), ("strikethrough", 9, 3)], "**not _this_** ~~one~~"),
        ("say a`b", [("code", 4, 3)], "say `` a`b ``"),
        ("run x = 1 here", [("pre", 4, 5)], "run \n```\nx = 1\n```\n here"),
        ("a\nb\nc", [("blockquote", 0, 3)], "> a\n> b\nc"),
        ("/start abc", [("code", 0, 10)], "/start abc"),
        ("/allow npm test", [("code", 7, 8)], "/allow npm test"),
        ("/btw is x set", [("code", 0, 4), ("code", 8, 1)], "/btw is `x` set"),
        ("@builder-1 use x", [("code", 0, 8), ("code", 15, 1)], "@builder-1 use `x`"),
        ("/etc/hosts is odd", [("code", 0, 10)], "`/etc/hosts` is odd"),
        ("short", [("code", 2, 99), ("bold", 50, 2)], "sh`ort`"),
    ],
)
def test_styles_are_read_as_markdown_but_hide_no_command(server, heard, text, styles, read):
    server.say(7, text, entities=[{"type": kind, "offset": at, "length": length} for kind, at, length in styles])
    assert heard().text == read


def test_only_our_own_name_is_taken_off_a_command(server, heard):
    server.say(7, f"/stop@{server.username.upper()} now")
    assert heard().text == "/stop now"
    server.say(7, f"/stop@{server.username}2")
    assert heard() is None


@pytest.mark.parametrize(
    ("typed", "text", "mentions_us"),
    [
        ("@crew_test_bot, fix that", "fix that", True),
        ("😀 ask @Crew_Test_Bot and @builder @crew_test_bot", "😀 ask and @builder", True),
        ("@crew_test_bot /status", "/status", True),
        ("@crew_test_bot", "", True),
        ("@crew_test_bot2 or me@crew_test_bot", "@crew_test_bot2 or me@crew_test_bot", False),
    ],
)
def test_only_a_mention_of_us_is_taken_out(server, heard, typed, text, mentions_us):
    server.say(7, typed, chat=server.new_group())
    assert (heard().text, heard().mentions_us) == (text, mentions_us)


def test_a_mention_in_code_or_in_a_forward_is_not_one(server, heard):
    server.say(7, "@crew_test_bot", entities=[{"type": "code", "offset": 0, "length": 14}])
    assert (heard().text, heard().mentions_us) == ("@crew_test_bot", False)
    server.say(7, "go", mention=True, forwarded=True)
    assert (heard().text, heard().mentions_us) == ("@crew_test_bot go", False)


def test_a_mention_by_display_name_counts(server, heard):
    server.say(7, "Crew go", entities=[{"type": "text_mention", "offset": 0, "length": 4, "user": server.me}])
    assert (heard().text, heard().mentions_us) == ("go", True)


def test_words_quoted_from_another_chat_come_without_an_id(server, heard):
    origin = {"type": "user", "date": 1, "sender_user": {"id": 8, "is_bot": False, "first_name": "Bob"}}
    server.say(7, "fix", external_reply={"origin": origin, "message_id": 1}, quote={"text": "it broke", "position": 0})
    assert heard().quote == Quote("", "Bob", "it broke")


@pytest.mark.parametrize(("text", "cut"), [("x" * 1500, False), ("x" * 2049, True), ("😀" * 1025, True)], ids=range(3))
def test_only_a_long_message_may_continue(server, heard, text, cut):
    server.say(7, text)
    assert heard().may_continue is cut


@pytest.mark.parametrize(
    "fields",
    [
        {"from": {"id": 8, "is_bot": True}},
        {"from": {"id": 1087968824, "is_bot": False}},
        {"sender_chat": {"id": -5, "type": "channel"}},
        {"chat": {"id": -5, "type": "channel"}},
    ],
)
def test_bots_channels_and_anonymous_admins_are_not_listened_to(server, heard, fields):
    server.push({"message": server.say(7, "hello") | fields})
    assert heard() is None


def damaged(value):
    """Every copy of `value` with one thing in it replaced."""
    yield from (None, True, -1, 10**30, "x\ud83d", [], [[]], {})
    for key in value if isinstance(value, dict) else range(len(value)) if isinstance(value, list) else ():
        for replacement in damaged(value[key]):
            changed = copy.copy(value)
            changed[key] = replacement
            yield changed


def test_no_damage_to_an_update_makes_reading_raise(server, adapter, card):
    server.say(7, "😀", reply_to=card, entities=[{"type": "text_link", "offset": 0, "length": 2, "url": "u"}])
    server.press(7, card, "Yes")
    server.say(7, "see", mention=True, files=[("a.png", b"a")], chat=server.new_topic(server.new_group(topics=True)))
    server.migrate(server.new_group())
    kinds = {type(adapter.read(payload)) for update in server.unconfirmed() for payload in damaged(update)}
    assert kinds == {Said, Pressed, Moved, type(None)}
