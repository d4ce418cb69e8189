"""Question cards, and permissions that last."""

import json

import pytest

from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.admin import rule_acts
from core.control.tools import tool_registry
from core.team.messages import asks
from core.team.permissions import rules
from core.team.workspace.people import Membership, Person
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run, wish_of
from tests.waiting import eventually

THREE = {
    "question": "Which colour?",
    "options": ["Red", "Blue"],
    "more": [{"question": "Which sizes?", "options": ["S", "M", "L"], "multiple": True}, {"question": "Any slogan?"}],
}


async def asked(crew, arguments):
    crew.cast.ceo = in_order(Call("ask_human", arguments), "Asked", "Noted")
    await crew.start()
    await crew.say("a shirt")
    await crew.heard("Asked")
    return await crew.ask("question")


def labels(ask):
    return [option.label for option in ask.card.options]


def runs_once(command):
    return lambda request: "Done." if request.texts("result") else run(request, command)


async def test_a_card_goes_through_its_questions_and_mails_all_the_answers(crew):
    ask = await asked(crew, THREE | {"urgent": True})
    assert ask.urgent and ask.card.title == "ceo asks (1 of 3)" and ask.card.options[-1].needs_words
    assert ask.card.in_brief == "ceo asks (1 of 3): Which colour?"
    ask = await crew.answer(ask, "red")
    assert "2 of 3" in ask.card.title and "Which colour? → Red" in ask.card.text
    token = ask.token
    for size in ("L", "M", "S", "M"):
        ask = await crew.answer(ask, size)
    assert (labels(ask)[:4], ask.token) == (["☑ S", "☐ M", "☑ L", "Done"], token)
    ask = await crew.answer(ask, "reply", "and XL")
    assert ask.state == "open" and len(await crew.events("ask_changed")) == 6
    await crew.restart()
    assert (await crew.answer(await crew.ask("question"), "reply", "Hello")).state == "decided"
    await crew.heard("Noted")
    told = crew.requests("ceo")[-1].last.text
    assert all(f"Answer: {answer}" in told for answer in ("Red", "S\nL\nand XL", "Hello"))


async def test_a_stale_button_cannot_answer_the_next_question(crew):
    same = {"options": ["Yes", "No"]}
    first = await asked(crew, {"question": "Keep it?", "more": [{"question": "Delete it?"} | same]} | same)
    assert (await crew.answer(first, "yes")).token != first.token
    with pytest.raises(Refusal, match="moved on"):
        await crew.answer(first, "yes")
    assert (await crew.ask("question")).card.form.answers == ("Yes",)


async def test_a_fifth_question_is_refused(crew):
    crew.cast.ceo = in_order(Call("ask_human", {"question": "One?", "more": [{"question": "More?"}] * 4}))
    await crew.start()
    await crew.say("go")
    await crew.heard("Done.")
    assert "1 to 4 questions" in crew.results("ceo")[0] and await asks.open_in(crew.workspace) == []


def test_the_schema_for_asking_is_flat():
    schema = tool_registry.offered("manager", outside=False)["ask_human"].spec.parameters
    assert not [word for word in ("$ref", "$defs", "anyOf", "title") if word in json.dumps(schema)]
    assert set(schema["properties"]["more"]["items"]["properties"]) == {"question", "options", "multiple"}
    assert schema["required"] == ["question"]


async def test_only_an_owner_allows_for_good_or_takes_it_back(crew):
    command = "echo " + "long" * 20_000
    crew.cast.builder = runs_once(command)
    approver = await Person.add(name="Bo")
    await Membership.add(person=approver.id, workspace=crew.workspace, role="approver")
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    assert labels(ask) == ["Allow", "Always allow this", "Deny"]
    with pytest.raises(Refusal, match="owner role"):
        await ask_effects.decide(approver, ask, ask.card.option("always"))
    await crew.answer(ask, "always")
    (rule,) = await rules.of(crew.workspace)
    assert rule.command == command and not await rules.cover(crew.workspace + 1, command, sandboxed=True)
    with pytest.raises(Refusal, match="owner role"):
        await rule_acts.forget_rule(approver, crew.workspace, rule.id)
    await rule_acts.forget_rule(crew.owner, crew.workspace, rule.id)
    assert not await rules.cover(crew.workspace, command, sandboxed=True)


async def test_a_rule_serves_every_builder_for_exactly_that_command(crew):
    crew.cast.builder = lambda r: runs_once("echo hi; id" if wish_of(r) == "gamma" else "echo hi")(r)
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    await crew.answer(await crew.ask("permission"), "always")
    await crew.say("please add beta")
    await eventually(lambda: [r for r in crew.requests("builder") if wish_of(r) == "beta" and r.texts("result")])
    await crew.say("please add gamma")
    assert (await crew.ask("permission")).subject == "echo hi; id"


async def test_a_yes_for_the_sandbox_never_covers_full_rights(crew):
    crew.cast.builder = runs_once("echo hi")
    await crew.start(permissions="ask")
    await crew.say("please add alpha")
    ask = await crew.ask("permission")
    await crew.stop()
    await crew.answer(ask, "always")
    crew.has_sandbox = False
    await crew.start()
    await crew.answer(await crew.ask("permission", "full rights"), "always")
    assert [rule.sandboxed for rule in await rules.of(crew.workspace)] == [False]
