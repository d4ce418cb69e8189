"""The loop breaker, and the pause that nothing gets past."""

import asyncio
import itertools

import pytest

from core.control.actions.admin import workspace_acts
from core.control.actions.agents import pause_acts
from core.team.limits import failure_retries, loop_breaker
from core.team.messages import asks
from core.team.turns import leases
from core.team.turns.leases import Turn
from core.team.workspace import workspaces
from tests.conftest import MODEL_KEY
from tests.fakes.model import Call, Failure
from tests.fakes.scripts import in_order, run, submit, write
from tests.waiting import eventually


async def held(crew):
    ask = await crew.ask("limit")

    async def is_still():
        return not await leases.every_running()

    await eventually(is_still)
    return ask


async def test_two_agents_in_a_mail_loop_are_stopped_behind_one_card(crew, office):
    def thanks(request):
        other = "ceo" if "manager under ceo" in request.system else "tech-lead"
        return Call("send_mail", {"to": other, "body": "Thanks!"}) if request.last.role == "user" else ""

    await office.hire("Tech Lead")
    crew.cast.ceo = thanks
    await crew.start()
    await crew.say("go")
    ask = await held(crew)
    assert ask.card.title == "ceo and tech-lead keep waking each other"
    first = await Turn.count()
    assert first <= 2 * loop_breaker.MOST_WAKINGS + 2
    await crew.answer(ask, "continue")
    await crew.answer(await held(crew), "stop")
    await crew.idle()
    assert first < await Turn.count() <= 2 * first + 2 and await asks.open_in(crew.workspace) == []


@pytest.mark.parametrize("engine", ["builtin", "claude"])
async def test_a_command_that_fails_again_and_again_is_stopped_unless_something_changes(
    crew, engine, tmp_path, monkeypatch
):
    monkeypatch.setenv("ANTHROPIC_BASE_URL", crew.model.root)
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    numbers, most = itertools.count(), loop_breaker.MOST_FAILED_CALLS
    mending = [lambda r: [write(r, f"{next(numbers)}.txt", "try"), run(r, "exit 3")]] * (most + 1)
    circling = [lambda r: [Call("read_issues", {}), run(r, "exit 4")]] * most
    crew.cast.builder = in_order(*mending, *circling, submit())
    await crew.start(engine=engine, claude_key=MODEL_KEY)
    await crew.say("please add alpha")
    ask = await held(crew)
    assert "exit 4" in ask.card.code and len(crew.requests("builder")) == 2 * most + 1
    await crew.answer(ask, "continue")
    await crew.ask("merge")


async def test_an_agent_that_pays_for_three_failed_turns_running_is_stopped(crew, monkeypatch):
    def works_and_fails(request):
        if len(crew.model.requests) % 2:
            return Call("read_issues", {})
        raise Failure(500, "Something broke")

    monkeypatch.setattr(failure_retries, "BLIP_SECONDS", (0.01, 0.01, 0.01))
    crew.cast.ceo = works_and_fails
    await crew.start()
    await crew.say("go")
    ask = await held(crew)
    assert ask.card.title == "ceo has failed 3 turns running" and len(crew.model.requests) == 6
    crew.cast.ceo = lambda request: "Finished"
    await crew.answer(ask, "continue")
    await crew.heard("Finished")


async def test_a_pause_holds_even_an_approved_merge(crew, office):
    await crew.start()
    ask = await crew.to_card("alpha")
    await office.command("/pause")
    await crew.answer(ask, "merge")
    await crew.heard("#1 lands when you resume")
    await crew.restart()
    await asyncio.sleep(0.5)
    assert not (crew.repository.path / "alpha.txt").exists()
    await office.command("/resume")
    await crew.issue(status="done")


async def test_pausing_everything_holds_a_workspace_that_is_made_meanwhile(crew, office):
    await workspace_acts.create_workspace(crew.owner, "blog")
    assert "Paused shop, blog" in await office.command("/pause --all")
    assert (await workspace_acts.create_workspace(crew.owner, "late")).facts.paused
    await pause_acts.resume_all(crew.owner)
    await office.command("/pause")
    await workspace_acts.create_workspace(crew.owner, "later")
    assert [each.paused for each in await workspaces.every()] == [True, False, False, False]
