"""Goals, and their autopilot."""

import re

import pytest

from core.base.system.refusal import Refusal
from core.control.triggers import minute_timer
from core.team.workspace import people
from core.team.workspace.people import Person
from core.work.issues import goals, issues
from tests.fakes.model import Call
from tests.fakes.scripts import in_order


def staffs_what_it_is_given(request):
    said = request.last.text if request.last.role == "user" else ""
    if given := re.search(r"Issue #(\d+).*It is assigned to you", said, re.DOTALL):
        return Call("spawn_agent", {"role": "builder", "task": "Build it.", "issue": int(given[1])})
    return Call("set_goal", {"goal": 1, "met": True}) if "has no open issue" in said else ""


async def aim_at(office, *wishes):
    for wish in wishes:
        await office.command(f"/new Add {wish}\nplease add {wish}")
    await office.command("/goals add The alphabet\nEach letter has a file")
    await office.command(f"/goals 1 link {', '.join(f'#{number + 1}' for number in range(len(wishes)))}")


async def test_on_autopilot_the_ceo_takes_one_issue_after_another_and_a_person_says_that_it_is_met(crew, office):
    crew.cast.ceo = staffs_what_it_is_given
    await aim_at(office, "alpha", "beta")
    await office.command("/set 2 high")
    await crew.start()
    await office.command("/goals 1 on")
    first = await crew.ask("merge", "Add beta")
    await crew.idle()
    await minute_timer.tick()
    assert (await office.issue(1)).assignee is None
    assert "Each letter has a file" in crew.requests("builder")[0].last.text
    await crew.answer(first, "merge")
    await crew.answer(await crew.ask("merge", "Add alpha"), "merge")
    card = await crew.ask("goal")
    await crew.idle()
    assert "2 of its 2 issues are done" in card.card.text and "on autopilot" in await office.command("/goals")
    await crew.answer(card, "yes")
    assert "no goals" in await office.command("/goals") and ": met" in await office.command("/goals --all")


async def test_autopilot_stops_after_three_failures(crew, office):
    crew.cast.ceo = lambda r: "" if "Issue #2" in r.last.text else staffs_what_it_is_given(r)
    crew.cast.builder = in_order()
    await aim_at(office, "alpha", "beta", "gamma", "delta")
    await crew.start()
    await office.command("/goals 1 autopilot on")
    await crew.heard("Autopilot has stopped on Goal 1 (The alphabet). 3 of its issues have failed.")
    await crew.idle()
    filed = await issues.open_in(crew.workspace)
    assert [(each.is_stuck, bool(each.flag)) for each in filed[:3]] == [(True, False), (False, True), (True, False)]
    assert filed[3].assignee is None and "Goal 1 (The alphabet) has stopped" in await office.command("/attention")


async def test_a_goal_with_nothing_left_wakes_the_ceo_once_and_not_while_paused(crew, office):
    await office.command("/pause")
    await office.command("/goals add Be fast")
    await office.command("/goals on 1")
    assert await office.waiting("ceo") == []
    await office.command("/resume")
    await minute_timer.tick()
    await minute_timer.tick()
    assert len(await office.waiting("ceo")) == 1
    await office.use("ceo", "read_issues")
    await minute_timer.tick()
    assert await office.waiting("ceo") == [] and "no issue left" in (await goals.numbered(crew.workspace, 1)).stopped


async def test_the_ceo_by_itself_neither_starts_autopilot_nor_moves_the_goalposts(crew, office):
    await people.seat(bob := await Person.add(name="Bob"), crew.workspace, "member")
    async with office.turn("ceo") as ceo:
        assert "Goal 1 (Be fast): open" in await ceo("set_goal", title="Be fast", criteria="Under 1 s", goal=0)
        assert "only when a person" in await ceo("set_goal", goal=1, autopilot="on")
        assert "only when a person" in await ceo("set_goal", goal=1, criteria="Under 9 s")
        await ceo("set_goal", goal=1, met=True)
    await crew.answer(*await office.cards("goal"), "reply", "It takes 3 s")
    assert "It takes 3 s" in (await office.waiting("ceo"))[0].body
    with pytest.raises(Refusal, match="approver role"):
        await office.command("/goals 1 on", bob)
    await crew.say("run it overnight")
    assert "on autopilot" in await office.use("ceo", "set_goal", goal=1, autopilot="On")


async def test_stopping_the_team_stops_autopilot_too(crew, office):
    await aim_at(office, "alpha", "beta")
    await office.command("/goals 1 on")
    await office.use("ceo", "spawn_agent", role="builder", task="Build it.", issue=1)
    await office.command("/stop")
    await minute_timer.tick()
    assert (await office.issue(1)).is_stuck and (await office.issue(2)).assignee is None
