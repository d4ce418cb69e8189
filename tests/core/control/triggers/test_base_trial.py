"""Detected commands are tried before any request, and an agent can mend them."""

import pytest

from core.control.actions.admin import source_acts
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.workspace.sources import Source
from core.work.repositories import folders
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.waiting import eventually

NEEDS_A_SET_UP = {"Makefile": "test:\n\t@seq 100; cat made.log"}
CASES = "import unittest\nclass A(unittest.TestCase):\n    def test_a(s): pass\n    def test_b(s): s.fail()\n"


async def detect(crew, files):
    crew.repository.commit(files)
    await crew.source.change(check_given=False, setup_given=False)
    await source_acts.configure_source(crew.owner, crew.source)
    await crew.start()


def trial(setup, **more):
    return Call("try_commands", {"setup": setup, "check": "make test"} | more)


async def test_a_failure_is_told_before_any_request_and_an_agent_proposes_only_what_it_saw_pass(crew):
    crew.cast.scout = in_order(trial("true", propose="A guess."), trial("touch made.log", propose="It lacked a file."))
    await detect(crew, NEEDS_A_SET_UP)
    ask = await crew.ask("base")
    assert ask.card.title == "I cannot check shop yet" and crew.model.requests == []
    assert "made.log: No such file" in ask.card.code and len(ask.card.code.splitlines()) <= 10
    await crew.say("please add alpha")
    await crew.issue(broken_base=crew.repository.git("rev-parse", "main"))
    await crew.answer(ask, "Have it mended")
    await crew.ask("new_commands")
    await crew.heard("I found commands")
    (proposal,) = await asks.open_in(crew.workspace)
    assert proposal.card.code == "# set-up\ntouch made.log\n# check\nmake test"
    assert "Nothing was proposed" in crew.results("scout")[0]
    assert (await Source.get(crew.source.id)).setup == ""
    assert not list(folders.caches(crew.settings.home, crew.source).glob("*"))
    await crew.answer(proposal, "Use them")
    assert "Checks passed: make test" in (await crew.ask("merge")).card.text
    assert not any("try_commands" in request.tools for request in crew.requests("ceo"))


@pytest.mark.parametrize("is_proposed", [False, True])
async def test_the_card_comes_back_if_nothing_comes_of_it_and_goes_when_the_settings_mend_it(crew, is_proposed):
    crew.cast.scout = in_order(trial("touch made.log", propose="A file.") if is_proposed else "Install it.")
    await detect(crew, NEEDS_A_SET_UP)
    await crew.answer(await crew.ask("base"), "Have it mended")
    if is_proposed:
        await crew.answer(await crew.ask("new_commands"), "No")
    again = await crew.ask("base")
    await source_acts.configure_source(crew.owner, crew.source, setup="touch made.log")
    assert (await Ask.get(again.id)).state == "withdrawn"


async def test_a_missing_program_is_named(crew):
    await detect(crew, {"package.json": '{"scripts": {"test": "no-such-runner"}}'})
    assert "It needs no-such-runner" in (await crew.ask("base")).card.text


async def test_a_few_failing_tests_are_news_and_no_card(crew):
    await detect(crew, {"test_a.py": CASES})
    await crew.heard("1 failing test here, before any change: test_b")
    assert await asks.open_in(crew.workspace) == []


async def test_commands_that_pass_are_tried_in_silence(crew):
    await detect(crew, {"Makefile": "test:\n\ttrue"})
    await eventually(lambda: list(folders.check_results(crew.settings.home, crew.source).glob("*.json")))
    assert await crew.events("notice", "ask") == []
