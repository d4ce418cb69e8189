"""Topics in a private chat, rich messages, and a bot whose messages go elsewhere."""

import pytest

from bot.chat.render.platform import Message
from bot.chat.render.rich_text import plain
from core.base.system.refusal import Refusal

ANN = {"id": 7, "is_bot": False, "first_name": "Ann"}


def update(**content):
    return {"message": {"message_id": 9, "from": ANN, "chat": {"id": 7, "type": "private"}, "date": 1, **content}}


async def test_a_private_chat_is_answered_in_the_topic_that_was_last_written_in(server, adapter):
    server.open_chat(7)
    topic = server.new_topic("7").partition("/")[2]
    said = adapter.read(update(text="hello", message_thread_id=int(topic), is_topic_message=True))
    await adapter.send(said.chat, Message(plain("In the topic")))
    assert said.is_private and [each.text for each in server.messages(f"7/{topic}")] == ["In the topic"]
    server.delete_topic(f"7/{topic}")
    await adapter.send(said.chat, Message(plain("It is gone")))
    assert [each.text for each in server.messages(7)] == ["It is gone"]
    server.refused.clear()


async def test_a_rich_message_is_read_as_markdown(adapter):
    def paragraph(text):
        return {"type": "paragraph", "text": text}

    link = {"type": "url", "text": "the spec", "url": "https://example.com"}
    blocks = [
        {"type": "heading", "size": 2, "text": "Plan"},
        paragraph(["Rename ", {"type": "code", "text": "cart"}, ", as in ", link]),
        {"type": "list", "items": [{"label": "1.", "blocks": [paragraph("first")]}, {"label": "•", "blocks": []}]},
        {"type": "table", "cells": [[{"text": "a"}, {"text": "b"}]]},
        {"type": "yet_to_be_invented", "text": "still read"},
    ]
    assert adapter.read(update(rich_message={"blocks": blocks})).text.split("\n\n") == [
        "## Plan",
        "Rename `cart`, as in the spec (https://example.com)",
        "1. first\n- ",
        "| a | b |",
        "still read",
    ]


@pytest.mark.parametrize("may_poll", [False, True])
async def test_a_bot_with_a_webhook_is_refused_before_it_is_said_to_work(server, adapter, may_poll):
    server.say(7, "hello")
    await adapter.require_to_be_heard(may_poll=may_poll)
    assert server.unconfirmed()
    server.webhook = "https://example.com/hook"
    with pytest.raises(Refusal, match="has a webhook"):
        await adapter.require_to_be_heard(may_poll=may_poll)
    server.refused.clear()
