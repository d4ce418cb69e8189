import asyncio
import logging

from bot.chat.render.platform import Button, MenuItem, Message
from bot.chat.render.rich_text import plain
from tests.bot.discord.conftest import ANN, MENU
from tests.waiting import eventually


async def test_commands_are_registered_only_when_they_change(server, adapter):
    await adapter.open(MENU)
    assert server.calls.count("register") == 1
    await adapter.open([*MENU, MenuItem("btw", "Ask on the side " * 10, "a question")])
    assert [(each["name"], "options" in each) for each in server.commands] == [
        ("status", False),
        ("issue", True),
        ("btw", True),
    ]


async def test_presses_and_commands_are_deferred_while_the_store_is_stuck(server, adapter, inbox):
    store, unstuck = inbox.store, asyncio.Event()

    async def slow_store(updates):
        await unstuck.wait()
        await store(updates)

    inbox.store = slow_store
    await adapter.send(ANN, Message(plain("Merge?"), (Button("Merge", "yes"),)), "card")
    server.say(ANN, "first")
    ids = {server.press(ANN, server.messages(ANN)[0], "Merge"), server.command(ANN, "/status")}
    await eventually(lambda: set(server.deferred) == ids, seconds=3)
    unstuck.set()
    said, pressed, command = await inbox.heard(3)
    assert (said.text, pressed.data, command.text) == ("first", "yes", "/status")


async def test_acknowledging_clears_the_spinner_or_shows_text_and_logs_no_token(server, adapter, inbox, caplog):
    caplog.set_level(logging.DEBUG)
    thread = server.new_topic(server.new_group())
    server.fail_next("callback", 429, retry_after=0.1)
    ids = [server.command(ANN, "/status", chat=thread), server.command(ANN, "/issue 3")]
    first, second = await inbox.heard(2)
    await adapter.acknowledge(first.receipt, "")
    await adapter.acknowledge(second.receipt, "No such issue.")
    assert first.chat == thread and server.acknowledged == {ids[0]: "", ids[1]: "No such issue."}
    assert "rate limited" in caplog.text
    assert "interaction-token" not in caplog.text and server.token not in caplog.text


async def test_suggestions_come_from_the_inbox_or_not_at_all(server, inbox, monkeypatch):
    async def complete(chat, sender, command, typed):
        if typed == "slow":
            await asyncio.Event().wait()
        return ["x" * 101, *(f"{chat} {sender.name} {command} {typed}{n}" for n in range(30))]

    monkeypatch.setattr("bot.discord.interactions.COMPLETION_SECONDS", 0.05)
    inbox.complete = complete
    slow, quick = server.start_typing(ANN, "/issue slow"), server.start_typing(ANN, "/issue 1")
    await eventually(lambda: len(server.suggestions) == 2)
    assert server.suggestions == {slow: [], quick: [f"7 Ann issue 1{n}" for n in range(25)]}
    assert inbox.stored == {}
