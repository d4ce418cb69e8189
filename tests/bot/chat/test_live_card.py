"""An issue's live card: its line while work goes on, and going on with work that was dropped."""

import itertools
from types import SimpleNamespace

import pytest

from bot.chat.outgoing import live_cards
from bot.chat.outgoing.live_cards import LiveCards
from bot.chat.outgoing.outbox import Outgoing
from bot.chat.render.platform import Rate
from bot.cli.process.chat_platforms import lines
from core.base.engines.common import activity
from core.control.actions.lifecycle import issue_cancel
from core.control.reports import live_line
from core.control.steps import pipeline
from tests.bot.chat.conversation_waits import BOB, bound, button, invited, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.scripts import in_order, run, submit, write
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


def platforms_of(crew):
    return {line.platform.name: line.platform for line in lines(crew.settings)}


@on_slack_too
async def test_the_line_follows_the_builder_in_place_with_no_request_and_rests_at_the_card(
    crew, either, hold, clock, monkeypatch
):
    monkeypatch.setattr(live_cards, "EVERY_SECONDS", 0.1)
    crew.cast.builder = in_order(
        lambda request: write(request, "alpha.txt", "alpha\n"),
        lambda request: hold.wait() and run(request, "KEY=secret sh -c 'until [ -e go ]; do sleep 0.1; done; rm go'"),
        submit(),
    )
    await crew.start()
    either.say(ANN, "please add alpha")
    live = await seen(either, ANN, "#1 Add alpha\n🔨 building · builder-1 is writing alpha.txt · ")
    assert (live.silent or either.name == "slack") and " tokens, " in live.text
    hold.set()
    await seen(either, ANN, "builder-1 is running sh · ")
    asked = len(crew.requests("builder"))
    clock.advance(minutes=20)
    later = await seen(either, ANN, lambda message: message.id == live.id and int(message.text.split()[-2]) >= 20)
    assert "running sh" in later.text and len(crew.requests("builder")) == asked
    (crew.settings.home / "issues/1/builder/shop/go").touch()
    await seen(either, ANN, button("Merge"))
    await crew.idle()
    await seen(either, ANN, lambda message: message.id == live.id and "waiting for approval · " in message.text)
    assert not await LiveCards(platforms_of(crew)).refresh()
    assert sum(message.text.startswith("#1 Add alpha") for message in either.messages(ANN)) == 1


async def test_the_time_of_every_set_up_and_check_stays_counted(crew, monkeypatch):
    monkeypatch.setattr(pipeline, "asyncio", SimpleNamespace(get_running_loop=lambda: clock))
    minutes = itertools.count(step=600)
    clock = SimpleNamespace(time=lambda: next(minutes))

    async def shown():
        await crew.idle()
        return int((await live_line.of(await crew.issue())).text.split()[-2])

    await crew.start()
    first = await crew.to_card("alpha")
    before = await shown()
    crew.cast.builder = in_order(lambda request: write(request, "alpha.txt", "other\n"), submit())
    await crew.answer(first, "changes", "Another word")
    await crew.ask("merge")
    assert before >= 20 and await shown() >= before + 10


async def test_a_chats_rate_spaces_the_edits(crew, chat, hold, clock, monkeypatch):
    monkeypatch.setattr(live_cards, "EVERY_SECONDS", 3600)
    crew.cast.builder = lambda request: hold.wait() and "Done."
    await crew.start()
    chat.say(ANN, "please add alpha")
    await seen(chat, ANN, "🔨 building")
    await eventually(lambda: crew.requests("builder"))
    await settled()
    platforms, seconds = platforms_of(crew), 0
    platforms["telegram"].rates = lambda chat: [Rate("group", 20, 60)]
    cards, edits = LiveCards(platforms, lambda: seconds), []
    before = await Outgoing.count().where(Outgoing.action == "edit")
    for seconds in (0, 11, 12):  # noqa: B007
        clock.advance(minutes=2)
        assert await cards.refresh()
        edits.append(await Outgoing.count().where(Outgoing.action == "edit") - before)
    assert edits == [1, 1, 2]


async def test_a_builder_that_waits_for_a_yes_is_not_said_to_be_at_work(crew, chat, monkeypatch):
    monkeypatch.setattr(live_cards, "EVERY_SECONDS", 0.1)
    crew.cast.builder = in_order(lambda request: run(request, "touch a"))
    await crew.start(permissions="ask")
    chat.say(ANN, "please add alpha")
    await seen(chat, ANN, "building · a card waits for an answer")
    assert not await LiveCards(platforms_of(crew)).refresh()


@pytest.mark.parametrize(
    ("command", "shown"),
    [
        ("cd web && CI=1 npm run build -- --token=abc", "npm run build"),
        (".venv/bin/python -m pytest -q", "python -m pytest"),
        ("mysql hunter2", "mysql"),
        ("KEY='two words' deploy", "a command"),
        ("", "a command"),
    ],
)
def test_of_a_command_only_its_program_and_task_are_shown(command, shown):
    assert activity.of_command(command) == f"running {shown}"


@on_slack_too
async def test_unmerged_work_is_offered_as_a_button_which_only_an_approver_can_use_and_only_once(crew, either):
    group = await bound(crew, either)
    await invited(either, "member")
    crew.cast.builder = in_order(lambda request: write(request, "half.txt", "half done"))
    either.say(ANN, "please add alpha")
    await crew.ask("stuck")
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    offer = await seen(either, ANN, "The unmerged work of #1 is kept")
    assert "git fetch" not in offer.text
    crew.cast.builder = scripts.builder
    live = await seen(either, group, button("Go on with it"))
    either.press(BOB, live, "Go on with it")
    either.command(BOB, "/issue 1", chat=group)
    await seen(either, group, "#1 Add alpha: cancelled")
    either.press(ANN, offer, "Go on with it")
    assert (await seen(either, ANN, "Reopened #1 Add alpha")).id == offer.id
    either.press(ANN, offer, "Go on with it")
    await seen(either, ANN, "#1 is not cancelled")
    assert "half.txt" in (await seen(either, ANN, button("Merge"))).text
    await seen(either, group, lambda message: message.id == live.id and not message.buttons)
