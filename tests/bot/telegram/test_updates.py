import copy

import pytest

from bot.chat.platform import Button, Message, Pressed, Said, Sender
from bot.chat.rich_text import plain

ANN = Sender("7", "Ann")


@pytest.fixture
def heard(server, adapter):
    return lambda: adapter.read(server.unconfirmed()[-1])


@pytest.fixture
async def card(server, adapter):
    await adapter.send("7", Message(plain("Merge?"), (Button("Yes", "ask:1"), Button("No", "ask:2"))))
    return server.messages(7)[0]


def test_a_message_and_its_edit_are_read(server, heard):
    message = server.say(7, "helo")
    assert heard() == Said("7", ANN, "helo")
    server.edit(message, "hello")
    assert heard() == Said("7", ANN, "hello", edited=True)


def test_a_press_and_a_reply_name_their_card(server, heard, card):
    press = server.press(7, card, "No")
    assert heard() == Pressed("7", ANN, press, str(card.id), "ask:2")
    server.say(7, "why?", reply_to=card)
    assert heard() == Said("7", ANN, "why?", reply_to=str(card.id), quoted="Merge?", quoted_button="ask:1")


def test_another_bots_words_and_buttons_are_not_the_persons_or_ours(server, heard, card):
    inline = server.say(7, "/stop", via_bot={"id": 9, "is_bot": True}, reply_markup=card.markup)
    assert heard().forwarded
    server.say(7, "ok", reply_to=inline)
    assert heard().quoted_button == ""
    server.say(7, "/stop", forward_origin={"type": "hidden_user"})
    assert heard().forwarded


def test_a_caption_is_text_and_hidden_addresses_are_shown(server, heard):
    link = {"type": "text_link", "offset": 3, "length": 4, "url": "https://example.com/bug"}
    server.say(7, None, photo=[{}], caption="😀 this one", caption_entities=[link])
    assert heard() == Said("7", ANN, "😀 this (https://example.com/bug) one", attachment="photo")


def test_only_our_own_name_is_taken_off_a_command(server, heard):
    server.say(7, f"/stop@{server.username.upper()} now")
    assert heard().text == "/stop now"
    server.say(7, f"/stop@{server.username}2")
    assert heard().text == f"/stop@{server.username}2"


@pytest.mark.parametrize(
    "fields",
    [
        {"from": {"id": 8, "is_bot": True}},
        {"from": {"id": 1087968824, "is_bot": False}},
        {"chat": {"id": -5, "type": "supergroup"}},
    ],
)
def test_bots_groups_and_anonymous_admins_are_not_listened_to(server, heard, fields):
    server.say(7, "hello", **fields)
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
    kinds = {type(adapter.read(payload)) for update in server.unconfirmed() for payload in damaged(update)}
    assert kinds == {Said, Pressed, type(None)}
