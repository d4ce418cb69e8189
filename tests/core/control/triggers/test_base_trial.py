"""Detected commands are tried before any request, and an agent can mend them."""

import glob

import pytest

from core.base.store.database import fetch_value
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts
from core.control.actions.agents import agent_hire, pause_acts
from core.control.actions.issues import issue_progress
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.workspace.people import Membership, Person
from core.team.workspace.sources import Source
from core.work.delivery import base_trials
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


async def test_a_second_mender_is_told_what_was_turned_down(crew):
    crew.cast.scout = in_order(trial("touch made.log", propose="A file."))
    await detect(crew, NEEDS_A_SET_UP)
    await crew.answer(await crew.ask("base"), "Have it mended")
    await crew.answer(await crew.ask("new_commands"), "No")
    await crew.answer(await crew.ask("base"), "Have it mended")
    told = "do not propose them again:\n\n# set-up\ntouch made.log"
    await eventually(lambda: told in crew.requests("scout")[-1].texts("user")[0], "the second mender's task")
    assert told not in crew.requests("scout")[0].texts("user")[0]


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


async def test_a_try_that_a_stop_cuts_short_is_made_at_the_next_start(crew):
    await detect(crew, {"Makefile": "test:\n\t@touch begun.log; sleep 600"})
    folder = folders.trial(crew.settings.home, crew.source, "base")
    await eventually(lambda: glob.glob(f"{folder}/*/*/begun.log"))  # noqa: PTH207 - Path's raises if a folder goes
    await crew.stop()
    crew.repository.commit(NEEDS_A_SET_UP)
    await crew.start()
    assert "made.log" in (await crew.ask("base")).card.code
    assert await base_trials.owed(crew.source.id) is None


async def test_a_try_waits_out_a_pause(crew):
    await pause_acts.pause(crew.owner, crew.workspace)
    await detect(crew, NEEDS_A_SET_UP)

    async def is_handed_over():
        return await fetch_value("SELECT count(*) = 0 FROM pgqueuer WHERE entrypoint = 'base_trial'")

    await eventually(is_handed_over)
    await pause_acts.resume(crew.owner, crew.workspace)
    await crew.ask("base")


async def test_whoever_taps_try_again_hears_that_it_passes(crew):
    await detect(crew, NEEDS_A_SET_UP)
    ask = await crew.ask("base")
    crew.repository.commit({"Makefile": "test:\n\ttrue"})
    await crew.answer(ask, "Try again")
    await crew.heard("The commands of shop pass now")


async def send_a_slow_mender(crew, hold):
    crew.cast.scout = lambda request: hold.wait() and trial("touch made.log", propose="A file.")
    await detect(crew, NEEDS_A_SET_UP)
    await crew.answer(await crew.ask("base"), "Have it mended")
    await eventually(lambda: crew.requests("scout"))


@pytest.mark.parametrize("end", [pause_acts.stop, agent_hire.retire])
async def test_no_second_card_comes_while_an_agent_mends_and_it_is_back_once_that_is_ended(crew, hold, end):
    await send_a_slow_mender(crew, hold)
    await crew.say("please add alpha")
    await crew.heard("#1 waits until the commands of shop have been mended")
    assert await asks.open_in(crew.workspace) == []
    assert "held up" in await issue_progress.progress(await crew.issue())
    await end(crew.owner, crew.workspace, "scout-1")
    assert "#1 waits" in (await crew.ask("base")).card.text


@pytest.mark.parametrize("is_removed", [False, True])
async def test_a_mender_is_called_off_when_its_source_is_removed_or_given_commands(crew, hold, is_removed):
    await send_a_slow_mender(crew, hold)
    if is_removed:
        await source_acts.remove_source(crew.owner, crew.source)
    else:
        await source_acts.configure_source(crew.owner, crew.source, check="true")
    assert (await crew.agent("scout-1")).retired
    assert await base_trials.owed(crew.source.id) is None and await asks.open_in(crew.workspace) == []


@pytest.mark.parametrize("check", ["true", "make test || true"])
async def test_a_check_that_cannot_fail_is_not_proposed(crew, check):
    hollow = Call("try_commands", {"setup": "", "check": check, "propose": "It passes."})
    crew.cast.scout = in_order(hollow, trial("touch made.log", propose="A file."))
    await detect(crew, NEEDS_A_SET_UP)
    await crew.answer(await crew.ask("base"), "Have it mended")
    assert (await crew.ask("new_commands")).card.code.endswith("# check\nmake test")
    assert "passes in an empty folder" in crew.results("scout")[0]


async def test_a_mender_that_forgets_to_propose_is_told_so(crew):
    crew.cast.scout = in_order(trial("touch made.log"), trial("touch made.log", propose="A file."))
    await detect(crew, NEEDS_A_SET_UP)
    await crew.answer(await crew.ask("base"), "Have it mended")
    await crew.ask("new_commands")
    assert "Nothing is proposed until" in crew.results("scout")[0]


async def test_the_card_outlasts_the_detection_that_every_start_makes(crew):
    await detect(crew, NEEDS_A_SET_UP)
    ask = await crew.ask("base")
    await crew.say("please add alpha")
    await crew.issue(broken_base=crew.repository.git("rev-parse", "main"))
    await source_acts.configure_source(crew.owner, crew.source)
    assert (await Ask.get(ask.id)).state == "open"


async def test_an_approver_sends_the_mender_and_only_an_owner_takes_its_commands(crew):
    bob = await Person.add(name="Bob")
    await Membership.add(person=bob.id, workspace=crew.workspace, role="approver")
    crew.cast.scout = in_order(trial("touch made.log", propose="A file."))
    await detect(crew, NEEDS_A_SET_UP)
    ask = await crew.ask("base")
    await ask_effects.decide(bob, ask, ask.card.option("Have it mended"))
    with pytest.raises(Refusal, match="already settled"):
        await crew.answer(ask, "Have it mended")
    proposal = await crew.ask("new_commands")
    with pytest.raises(Refusal, match="owner"):
        await ask_effects.decide(bob, proposal, proposal.card.option("Use them"))
    assert (await Source.get(crew.source.id)).setup == ""
