"""Any ACP agent: one that has tools of its own, no system prompt, and no way to be steered."""

import json
import os
import shlex
import sys

import psutil
import pytest

from core.base.engines.common.protocol import EngineFailure
from core.base.engines.providers.acp_presets import command_of
from core.base.system.settings import with_values
from core.control.actions.admin import rule_acts
from core.control.actions.agents import agent_edit, pause_acts
from core.control.actions.agents.agent_edit import Change
from core.team.limits.usage import ModelCall
from core.team.messages import asks
from core.team.permissions import rules
from core.team.turns.leases import Turn
from tests.core.control.turns.test_provider_faults import waits
from tests.paths import FAKES
from tests.waiting import eventually

AGENT = FAKES / "acp_agent.py"


@pytest.fixture
async def folder(crew, unasked_folder):
    """The agent's own, once an owner has allowed it."""
    await rules.add(crew.workspace, crew.settings.acp_command, crew.owner, kind="engine")
    return unasked_folder


@pytest.fixture
def unasked_folder(crew, tmp_path):
    (folder := tmp_path / "agent").mkdir()
    command = shlex.join([sys.executable, "-IS", str(AGENT), str(folder)])
    crew.settings = with_values(crew.settings, {"engine": "acp", "acp_command": command})
    return folder


def prompts(folder):
    return [json.loads(line) for file in folder.glob("session-*") for line in file.read_text().splitlines()]


async def test_it_starts_only_after_an_owners_yes_to_full_rights(crew, unasked_folder):
    await crew.start()
    await crew.say("hello")
    ask = await crew.ask("engine")
    assert "full rights" in ask.card.title and "outside the sandbox" in ask.card.text
    await crew.say("hello?")
    await crew.heard("needs an owner's yes")
    await crew.answer(ask, "deny")
    await crew.heard("An owner has denied")
    assert list(unasked_folder.iterdir()) == [] and await Turn.count() == 0
    await rule_acts.forget_rule(crew.owner, crew.workspace, (await rules.of(crew.workspace))[0].id)
    await crew.say("hello!")
    await crew.answer(await crew.ask("engine"), "allow")
    await crew.heard("prompt 1")
    assert all(said in prompts(unasked_folder)[0] for said in ("hello?", "hello!"))
    await crew.restart(acp_command=f"MY_KEY=hush {crew.settings.acp_command}")
    await crew.say("and now?")
    assert "hush" not in (await crew.ask("engine")).card_data


async def test_forgetting_a_no_asks_again_for_what_waits(crew, unasked_folder):
    await crew.start()
    await crew.say("hello")
    await crew.answer(await crew.ask("engine"), "deny")
    await crew.heard("asks again")
    await rule_acts.forget_rule(crew.owner, crew.workspace, (await rules.of(crew.workspace))[0].id)
    await crew.answer(await crew.ask("engine"), "allow")
    await crew.heard("prompt 1")


async def test_under_trust_nobody_is_asked(crew, unasked_folder):
    await crew.start(permissions="trust")
    await crew.say("hello")
    await crew.heard("prompt 1")
    assert await asks.open_in(crew.workspace) == []


async def test_it_resumes_without_its_replay_and_is_briefed_again_only_when_that_changed(crew, folder):
    await crew.start(acp_model="large")
    for number in (1, 2, 3):
        await crew.say("hello")
        assert (await crew.heard(f"prompt {number}")).text == f"prompt {number} on large"
        if number == 2:
            await agent_edit.change(crew.owner, crew.workspace, "ceo", Change(charter="Never use emoji."))
    assert ["You are ceo" in text for text in prompts(folder)] == [True, False, True]
    assert "Never use emoji." in prompts(folder)[2]
    assert [(each.model, each.input_tokens, each.usd) for each in await ModelCall.objects()] == [
        ("large", 100, 0.25)
    ] * 3


async def test_a_vanished_conversation_is_begun_afresh_from_a_summary(crew, folder):
    await crew.start()
    await crew.say("the word is mango")
    await crew.heard("prompt 1")
    await crew.idle()
    next(folder.glob("session-*")).unlink()
    await crew.say("and now? do:issues")
    await crew.heard("There are no issues.")
    (fresh,) = prompts(folder)
    assert all(words in fresh for words in ("You are ceo", "mango", "and now?"))


async def test_its_own_tool_is_refused_whatever_its_title_and_it_is_told_to_use_ours(crew, folder):
    await crew.start()
    await crew.say("do:shell")
    await crew.heard("prompt 2")
    assert "Your own tools are refused" in prompts(folder)[1] and not (folder / "ran").exists()


async def test_mail_reaches_it_at_its_next_step_with_the_result_that_was_held_back(crew, folder):
    (folder / "wait").touch()
    await crew.start()
    await crew.say("do:issues")
    await eventually(lambda: prompts(folder))
    await crew.say("use tabs")
    (folder / "wait").unlink()
    await crew.heard("prompt 2")
    assert "There are no issues." in prompts(folder)[1] and "use tabs" in prompts(folder)[1]
    assert await Turn.count() == 1


async def test_going_round_with_its_own_tools_is_held_at_the_cap(crew, folder):
    await crew.start(requests_per_turn="3")
    await crew.say("do:circles")
    await crew.ask("limit")


async def test_its_form_is_a_question_card(crew, folder):
    await crew.start()
    await crew.say("do:ask")
    await crew.answer(await crew.ask("question", "Which colour?"), "blue")
    await eventually(lambda: "Answer: Blue" in prompts(folder)[-1])


async def test_a_line_of_five_megabytes_is_read_whole(crew, folder):
    await crew.start()
    await crew.say("do:long")
    assert (await crew.heard("start x", kinds=["reply"])).text.endswith("x end")


@pytest.mark.parametrize("how", ["stop", "kill"])
async def test_no_child_of_the_agent_outlives_its_turn(crew, folder, how):
    marker = f"602.{crew.model.http.server_port}"

    def sleepers():
        return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", marker]]

    await crew.start()
    await crew.say(f"do:children {marker}")
    (sleeper,) = await eventually(sleepers)
    if how == "stop":
        await pause_acts.stop(crew.owner, crew.workspace)
    else:
        sleeper.parent().kill()
    await eventually(lambda: not sleeper.is_running() or sleeper.status() == psutil.STATUS_ZOMBIE)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        ({"acp_model": "huge"}, "has no model huge: it has small, large"),
        ({"acp_command": "no-such-agent"}, "set POCKETCREW_ACP_COMMAND"),
        ({"acp_command": "false"}, "did not start"),
    ],
)
async def test_what_keeps_it_from_working_is_said_plainly(crew, folder, values, words):
    await rules.add(crew.workspace, "false", crew.owner, kind="engine")
    await crew.start(**values)
    await crew.say("hello")
    await crew.heard(words, kinds=["trouble"])


async def test_being_signed_out_is_a_card(crew, folder):
    await crew.start()
    await crew.say("do:signedout")
    await crew.ask("login", "not signed in")


async def test_a_usage_limit_in_an_errors_data_parks_the_account(crew, folder):
    await crew.start()
    await crew.say("do:spent")
    await crew.heard("has reached a usage limit")


async def test_an_http_status_as_an_errors_code_is_waited_out(crew, folder):
    await crew.start()
    await crew.say("do:unavailable")
    await waits(crew, "ceo")


def test_each_preset_starts_its_program_as_its_makers_say(crew, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.defpath}")
    with pytest.raises(EngineFailure, match="Muse Code was not found"):
        command_of(crew.settings, "muse")
    for name in ("muse", "agy_acp_server.par"):
        (tmp_path / name).touch(0o755)
    assert command_of(crew.settings, "muse") == ([f"{tmp_path}/muse", "acp"], {"MUSE_EXPERIMENTAL_ACP": "on"})
    assert command_of(crew.settings, "antigravity") == ([f"{tmp_path}/agy_acp_server.par", "--uid="], {})


@pytest.mark.parametrize(
    ("reason", "mark"), [("refusal", "The model refused"), ("max_turn_requests", "its own limit of requests")]
)
async def test_an_answer_that_it_did_not_finish_is_marked(crew, folder, reason, mark):
    await crew.start()
    await crew.say(f"do:{reason}")
    assert mark in (await crew.heard("It is safe to delete")).text.partition("\n")[0]


async def test_it_goes_on_after_its_output_limit(crew, folder):
    await crew.start()
    await crew.say("do:max_tokens")
    assert (await crew.heard("It is safe to delete")).text == "It is safe to deleteprompt 2 on small"


async def test_its_requests_are_estimated_until_it_tells_their_tokens(crew, folder):
    await crew.start()
    await crew.say("do:issues")
    await crew.heard("There are no issues.")
    told = await ModelCall.objects().order_by(ModelCall.id)
    assert [(each.input_tokens, each.usd, each.estimated) for each in told] == [(0, None, False), (100, 0.25, False)]
    await crew.say("do:silent")
    await crew.idle()
    untold = (await ModelCall.objects().order_by(ModelCall.id))[2:]
    assert len(untold) == 2 and all(each.estimated and each.input_tokens > 100 for each in untold)
