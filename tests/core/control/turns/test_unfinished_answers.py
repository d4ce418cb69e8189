"""An answer that is not whole is never shown as whole, and a request that is not reported still counts."""

import json

import pytest

from core.base.engines.common import cut_answers
from core.base.engines.common.protocol import Account
from core.control.actions.admin import account_acts
from core.team.agents import agents
from core.team.limits.usage import ModelCall
from core.work.issues.issues import Issue
from tests.conftest import MODEL_KEY
from tests.engines import put_on
from tests.fakes import openai_wire
from tests.fakes.model import Call, Stop
from tests.fakes.scripts import in_order
from tests.waiting import eventually

START, REST = "It is safe to delete the uploads folder", " only after a backup."
WIRES = ["chat", "anthropic", "openai"]
everywhere = pytest.mark.parametrize("way", [*WIRES, "claude", "codex", "opencode"])


@pytest.fixture
def way():
    return "chat"


@pytest.fixture(autouse=True)
async def ceo_on_that_way(crew, way, monkeypatch):
    if way not in WIRES:
        await put_on(crew, way, "ceo", monkeypatch=monkeypatch)
    elif way != "chat":
        await account_acts.add(
            crew.owner, crew.settings, Account("own", "builtin", way, crew.model.url, MODEL_KEY, model="m")
        )
        await (await agents.role_named(crew.workspace, "ceo")).change(account="own")


async def reply_to(crew, script):
    crew.cast.ceo, earlier = script, len(await crew.events("reply"))
    await crew.say("May I delete it?")
    await crew.idle()
    (reply,) = (await crew.events("reply"))[earlier:]
    return reply.text


@everywhere
async def test_an_answer_that_is_not_whole_is_gone_on_with_or_marked(crew, way):
    await crew.start()
    assert await reply_to(crew, in_order([START, Stop.LENGTH], REST)) == START + REST
    assert (
        await reply_to(crew, in_order([START, Stop.CLOSED], REST if way == "opencode" else START + REST))
        == START + REST
    )

    filing = Call("create_issue", {"title": "Delete it", "description": "Only after a backup."})
    assert await reply_to(crew, in_order([filing, Stop.LENGTH], "Shorter.")) == "Shorter."
    assert await reply_to(crew, in_order([filing, Stop.CLOSED], "Again.")) == "Again."
    assert not await Issue.exists()

    mark, _, text = (await reply_to(crew, lambda request: [START, Stop.LENGTH])).partition("\n\n")
    assert "Cut off at the model's output limit" in mark and text == START
    mark, _, text = (await reply_to(crew, lambda request: [START, Stop.FILTER])).partition("\n\n")
    assert "content filter" in mark and text == START
    assert await reply_to(crew, in_order("All is well.")) == "All is well." and not crew.model.refused


@everywhere
async def test_a_model_that_adds_nothing_when_told_to_go_on_has_not_finished(crew):
    await crew.start()
    mark, _, text = (await reply_to(crew, in_order([START, Stop.LENGTH], *[" "] * 9))).partition("\n\n")
    assert "Cut off at the model's output limit" in mark and text == START


@pytest.mark.parametrize("way", ["chat", "codex"])
@pytest.mark.parametrize("between", ["a restart", "a call"])
async def test_a_model_is_told_when_its_first_piece_will_reach_nobody(crew, hold, between):
    def as_told(request):
        told = request.texts("user")[-1]
        return START + REST if cut_answers.WHOLE_AGAIN in told else REST

    second = Call("read_issues", {}) if between == "a call" else lambda request: hold.wait() and REST
    crew.cast.ceo = in_order([START, Stop.LENGTH], second, as_told)
    await crew.start()
    await crew.say("May I delete it?")
    if between == "a restart":
        await eventually(lambda: len(crew.requests("ceo")) == 2)
        await crew.restart()
    assert (await crew.heard("backup", ["reply"])).text == START + REST


@pytest.mark.parametrize("way", WIRES)
async def test_a_refusal_is_named_as_one(crew):
    await crew.start()
    reply = await reply_to(crew, in_order(["I can't help with that.", Stop.REFUSAL]))
    assert reply.startswith("⚠️ The model refused") and reply.endswith("I can't help with that.")


async def test_a_stream_that_always_closes_early_is_marked_and_each_try_is_counted(crew):
    await crew.start()
    reply = await reply_to(crew, lambda request: [START, Stop.CLOSED])
    assert "server broke off" in reply and reply.endswith(f"\n\n{START}") and await ModelCall.count() == 3


async def test_a_whole_call_of_a_response_that_was_cut_off_does_not_run(crew):
    await crew.start()
    filing = Call("create_issue", {"title": "Delete it", "description": ""})
    await reply_to(crew, in_order([filing, "And then", Stop.LENGTH], "Shorter."))
    assert not await Issue.exists() and "none of its tool calls ran" in crew.model.requests[-1].last.text


async def test_a_server_that_never_gives_a_reason_is_not_taken_for_one_that_broke_off(crew, monkeypatch):
    write = openai_wire.write
    monkeypatch.setattr(openai_wire, "write", lambda *given: [each.replace('"stop"', "null") for each in write(*given)])
    await crew.start()
    assert await reply_to(crew, in_order(START)) == START


async def test_the_answer_to_a_side_question_is_marked_too(crew, office):
    crew.cast.scout = lambda request: [START, Stop.LENGTH]
    await crew.start()
    await office.command("/btw may I delete it?")
    assert (await crew.heard(START)).text.startswith("⚠️ Cut off")


def test_what_a_model_repeats_when_it_goes_on_is_said_once():
    assert (
        cut_answers.joined([START, START + REST])
        == cut_answers.joined([START, f"uploads folder{REST}"])
        == START + REST
    )
    assert cut_answers.joined(["1 0", "0 0"]) == "1 00 0"


@everywhere
async def test_a_token_budget_trips_on_a_server_that_reports_no_usage(crew, office):
    crew.model.reports_usage = False
    crew.cast.ceo = lambda request: Call("read_issues", {})
    await office.command("/budget 10k tokens a day")
    await crew.start()
    await crew.say("hello")
    card = await crew.ask("budget")
    assert "tokens (estimated) of 10,000 tokens" in card.card.title
    sent = sum(len(json.dumps(request.body)) for request in crew.model.requests) // 4
    counted = sum(each.input_tokens for each in await ModelCall.objects() if each.estimated)
    assert len(crew.model.requests) <= 7 and sent / 3 < counted < sent * 2
    assert "estimated, since no usage was reported), about" in await office.command("/cost")
    assert "an estimated" in await office.command("/budget")


async def test_the_web_view_shows_an_estimate_as_one(crew, web):
    crew.model.reports_usage = False
    await crew.start(model="gpt-4o")
    await reply_to(crew, in_order("Yes."))
    client = await web.program()
    assert (await client.get(f"{web.api}/costs")).json()[0]["estimated_requests"] == 1
    client = await web.signed_in()
    assert "<dd>~$0.01</dd>" in (await client.get(f"{web.base}/costs")).text
    assert "tokens (estimated)" in (await client.get(f"{web.base}/costs/budgets")).text
