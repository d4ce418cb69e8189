"""A merge is told once: on its card, and in a message of its own only if it came late or with no tap."""

import asyncio

from core.base.store.database import fetch
from core.control.actions.agents import pause_acts
from core.team.workspace import threads
from tests.crew import ANN
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.waiting import eventually

FILING = {"title": "Add alpha", "description": "please add alpha", "assignee": "builder", "reply": "On it."}


async def card_for_alpha(crew, server):
    crew.cast.ceo = in_order(Call("create_issue", FILING), "Alpha is in.")
    await crew.start()
    server.say(ANN, "please add alpha")
    return await asyncio.to_thread(server.wait_for, ANN, lambda message: "Merge" in message.buttons)


def about_the_merge(server):
    return [message for message in server.messages(ANN) if "Merged into" in message.text]


async def test_the_card_says_it_and_the_ceo_reads_of_it_in_its_next_turn_in_any_thread(crew, either, unpaced):
    card = await card_for_alpha(crew, either)
    either.press(ANN, card, "Merge")
    await crew.issue(status="done", step="")
    await crew.idle()
    assert len(crew.requests("ceo")) == 1
    either.say(ANN, "/status")
    await eventually(lambda: len(either.messages(ANN)) > 3 and about_the_merge(either))
    assert [message.id for message in about_the_merge(either)] == [card.id] and len(either.messages(ANN)) == 4
    await crew.say("news?", await threads.Thread.add(workspace=crew.workspace))
    await crew.heard("Alpha is in.")
    assert "#1 Add alpha is done" in crew.requests("ceo")[-1].last.text


async def test_a_merge_long_after_the_tap_gets_a_message_too(crew, chat, unpaced):
    card = await card_for_alpha(crew, chat)
    await pause_acts.pause(crew.owner, crew.workspace)
    chat.press(ANN, card, "Merge")
    await crew.issue(step="merging")
    await fetch("UPDATE event SET created = created - interval '10 minutes' WHERE kind = 'ask_closed'")
    await pause_acts.resume(crew.owner, crew.workspace)
    await eventually(lambda: len(about_the_merge(chat)) == 2)
