"""Typed commands, on each platform."""

import pytest

from core.control.commands.command_registry import COMMANDS
from core.team.workspace import people
from tests.bot.chat.conversation_waits import button, on_slack_too, seen, settled
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Failure
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")


@pytest.fixture
def answer_to(either):
    async def answer_to(command):
        await settled()
        known = {message.id for message in either.messages(ANN)}
        either.command(ANN, command)
        return (await seen(either, ANN, lambda m: m.id not in known and not m.text.startswith("#2 Later\n"))).text

    return answer_to


async def test_the_team_is_run_from_the_phone_with_no_model_call(crew, either, answer_to):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    before = len(crew.model.requests)
    for command, fragment in [
        ("/status", "shop needs you"),
        ("/team", "• builder-1: dormant"),
        ("/issues", "#1 Add alpha: waiting for approval"),
        ("/issue", "Reads well."),
        ("/issue #1", "please add alpha"),
        ("/issue 7", "no issue #7"),
        ("/diff 1", "+alpha"),
        ("/cost", f"Last 24 hours: {before} requests, {before * 100:,} tokens in, {before * 10} out"),
        ("/digest", "Waiting for you\n• Merge #1"),
        ("/new Later\nSome detail", "Filed #2"),
        ("/diff", "Give the issue's number"),
        ("/diff 2", "Nothing has been submitted"),
        ("/workspace", "You are in shop"),
        ("/model builder-1", "builder-1 runs on scripted"),
        ("/model builder", "Nobody called builder"),
        ("/retry", "nothing to retry"),
        ("/isues", "Did you mean /issues?"),
        ("/bind", "in the group"),
        ("/help", "/btw: Ask a side question"),
        ("/help /assign", "After it: its number, then an agent or a role"),
        ("/help all", "Safety\n/allowed: "),
        ("/assign", "/assign 3 builder"),
        ("/people", "Ann: owner ("),
    ]:
        assert fragment in await answer_to(command), command
    await crew.idle()
    assert len(crew.model.requests) == before


@on_slack_too
async def test_help_is_short_and_its_buttons_lead_to_the_other_commands(crew, either, answer_to):
    await crew.start()
    assert "/deny" not in await answer_to("/help")
    either.press(ANN, either.messages(ANN)[-1], "Safety")
    await seen(either, ANN, "/deny: Always deny")


async def test_attention_shows_the_cards_again_and_each_copy_works(crew, either, answer_to):
    await crew.start()
    assert await answer_to("/attention") == "Nothing needs you."
    await crew.to_card("alpha")
    first = await seen(either, ANN, button("Merge"))
    assert await answer_to("/attention") == first.text
    either.press(ANN, either.messages(ANN)[-1], "Merge")
    await crew.issue(status="done")
    await crew.idle()
    await settled()
    assert sum("Approved by Ann" in message.text for message in either.messages(ANN)) == 2
    assert await answer_to("/issues") == "There are no open issues."
    assert "#1 Add alpha: merged as" in await answer_to("/issues —all")


async def test_retry_reset_and_model_act_on_an_agent(crew, either, answer_to):
    def only_the_big_one(request):
        if request.body["model"] != "big":
            raise Failure(404, "No such model")
        return scripts.ceo(request)

    await crew.start()
    crew.model.key = "another"
    either.say(ANN, "ping-1")
    await seen(either, ANN, "refused the key")
    crew.model.key = None
    either.command(ANN, "/retry")
    await seen(either, ANN, "Heard ping-1")

    crew.cast.ceo = only_the_big_one
    assert "ceo runs on big from its next turn" in await answer_to("/model ceo big")
    assert "fresh conversation" in await answer_to("/reset ceo")
    either.say(ANN, "ping-2")
    await seen(either, ANN, "Heard ping-2")
    assert len(crew.model.requests[-1].entries) == 1
    assert "runs on scripted" in await answer_to("/model ceo default")


@pytest.mark.parametrize(
    "typed", ["22:00-08:00 Europe/Oslo", "22–8 oslo", "10pm to 8 AM europe/oslo", "22.00 — 0800 Oslo"]
)
async def test_quiet_hours_are_understood_as_people_type_them(crew, chat, typed):
    await crew.start()
    chat.say(ANN, f"/quiet {typed}")
    await seen(chat, ANN, "From 22:00 to 08:00")
    assert (await people.identify("telegram", str(ANN))).zone == "Europe/Oslo"


async def test_bad_hours_and_zones_are_refused_with_the_cause(crew, chat):
    await crew.start()
    for typed, cause in [
        ("22", "both ends"),
        ("25-8", "'25' is not a time"),
        ("22-8 Atlantis", "'Atlantis' is not a time zone"),
    ]:
        chat.say(ANN, f"/quiet {typed}")
        await seen(chat, ANN, cause)
    assert (await people.identify("telegram", str(ANN))).quiet_from == ""


async def test_both_menus_come_from_the_one_table(crew, either):
    await crew.start()
    listed = await eventually(lambda: either.commands)
    assert [each["name"] if isinstance(each, dict) else each[0] for each in listed] == list(COMMANDS)
