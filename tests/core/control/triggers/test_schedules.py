"""Heartbeats and timed routines, on the test's clock."""

import subprocess

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit
from core.control.actions.agents.agent_edit import Change
from core.control.triggers import minute_timer, schedule_timer
from core.control.triggers.watchdog_loop import patrol
from core.team.agents import agents
from core.team.agents.agents import Agent
from core.team.automation import schedules, watchdogs
from core.team.automation.schedules import Firing
from core.team.workspace import people
from core.team.workspace.people import Person
from core.work.issues import issues
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order


@pytest.fixture
def later(crew, clock):
    async def pass_time(**span):
        """Gives how many runs there have been so far."""
        clock.advance(**span)
        await schedule_timer.tick(crew.settings)
        return await Firing.count()

    return pass_time


async def test_an_idle_week_with_heartbeats_and_watchdogs_makes_no_model_call(crew, office, later):
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    (crew.repository.path / "app.log").write_text("ERROR of old\n")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as process:
        for command in (
            "/schedules add */5 * * * * Look for work",
            "/schedules add 0 9 * * * @scout Look for bugs",
            "/schedules add @daily @builder Tidy up",
            "/schedules improve @weekly",
            "/watch file . wake ceo",
            "/watch log app.log for error wake ceo",
            f"/watch process {process.pid} wake ceo",
            '/watch command "cat README.md" wake ceo',
            "/watch event filed wake ceo",
        ):
            await office.command(command)
        for _ in range(7 * 8):
            await later(hours=3)
            await minute_timer.tick()
            assert all([await patrol(crew.machine, dog.id) for dog in await watchdogs.of(crew.workspace)])
    await crew.idle()
    assert len(crew.model.requests) == 1 and len(await watchdogs.of(crew.workspace)) == 5
    assert [each.skipped for each in await schedules.of(crew.workspace)] == [56, 7, 7, 1]


async def test_what_a_heartbeat_caused_itself_does_not_make_it_run_again(crew, office, later):
    await crew.start()
    await office.command("/schedules add */5 * * * * please add alpha")
    crew.repository.commit({"mine.txt": "by hand"})
    assert await later(minutes=5) == 1
    card = await crew.ask("merge")
    assert await later(minutes=5) == 1
    await crew.answer(card, "merge")
    await crew.heard("Merged into main")
    assert await later(minutes=5) == 1 == await later(minutes=5)
    crew.repository.commit({"mine.txt": "by hand again"})
    assert await later(minutes=5) == 2


async def test_a_persons_word_or_issue_is_a_change_and_closing_it_in_the_run_is_not(crew, office, later):
    await office.command("/schedules add @hourly Close what is stale")
    await office.command("/new Stale")
    assert await later(hours=1) == 1
    await office.use("ceo", "cancel_issue", issue=1, reason="Stale")
    assert (await office.issue(1)).is_closed and await later(hours=1) == 1
    await crew.say("hello")
    await office.use("ceo", "read_issues")
    assert await later(minutes=30) == 1 and await later(minutes=30) == 2


async def test_runs_never_overlap_and_those_that_were_missed_become_one(crew, office, later):
    await office.command("/schedules add */5 * * * * always Report")
    assert await later(days=3) == 1 == await later(seconds=1) == await later(minutes=5)
    async with office.turn("ceo") as ceo:
        assert "It is Saturday 2031-01-11 22:00" in ceo.read[0].body and await later(minutes=5) == 1
        with pytest.raises(Refusal, match="has not ended"):
            await office.command("/schedules run 1")
    assert await crew.events("reply", "notice") == [], "it had nothing to tell"
    await office.command("/pause")
    assert await later(days=1) == 1
    await office.command("/resume")
    assert await later(seconds=1) == 2
    await office.use("ceo", "read_issues")
    await office.command("/schedules 1 off")
    assert await later(days=1) == 2
    await office.command("/schedules on 1")
    assert await later(seconds=1) == 2 and await later(minutes=5) == 3


async def test_the_ceo_sets_one_from_plain_words_on_a_card_with_the_next_three_times(crew, office, later):
    await crew.owner.change(zone="Asia/Tokyo")
    calls = [Call("propose_schedule", {"cron": line, "task": "Say what is stuck"}) for line in ("9am", "0 9 * * 1-5")]
    crew.cast.ceo = in_order(*calls, "", "Nothing is stuck")
    await crew.start()
    await crew.say("every weekday at 9, tell me what is stuck")
    ask = await crew.ask("schedule")
    await crew.idle()
    assert "five fields" in crew.results("ceo")[0] and await schedules.of(crew.workspace) == []
    assert "Asia/Tokyo.\nNext: today at 09:00, tomorrow at 09:00, on Mon 13 Jan at 09:00." in ask.card.text
    await crew.answer(ask, "yes")
    await office.command("/new Something")
    assert await later(hours=1, minutes=59) == 0 and await later(minutes=2) == 1
    await crew.heard("Nothing is stuck")


async def test_a_spawned_scout_and_a_hired_manager_answer_the_person_and_wake_nobody_else(crew, office, later):
    await office.hire("Tech Lead")
    await office.command("/schedules add @daily always @scout Find the answer")
    await office.command("/schedules add @daily always @tech-lead ping-1")
    await crew.start()
    await later(days=1)
    assert [(await crew.heard(text)).author for text in ("42", "ping-1")] == ["scout-1", "tech-lead"]
    await crew.idle()
    assert len(crew.model.requests) == 2 and (await crew.agent("scout-1")).retired


async def test_self_improvement_has_skills_proposed(crew, office, later):
    skill = {"name": "release", "description": "How to release", "steps": "1. Tag it."}
    crew.cast.scout = in_order(Call("propose_skill", skill))
    await office.command("/schedules improve 0 9 * * *")
    await crew.start()
    await crew.say("ping-1")
    await crew.heard("ping-1")
    await later(days=1)
    await crew.answer(await crew.ask("skill"), "yes")
    await crew.idle()
    assert "ping-1" in crew.requests("scout")[0].last.text and await later(days=1) == 1


async def test_a_routine_files_its_issue_and_the_next_only_when_that_has_closed(crew, office, later):
    await office.command("/schedules routine @daily Add alpha on {{ date }}\nplease add alpha")
    await crew.start()
    await later(days=1)
    card = await crew.ask("merge", "Add alpha on 2031-01-09")
    assert await later(days=1) == 1
    await crew.answer(card, "merge")
    await crew.issue(status="done")
    crew.cast.builder = scripts.in_order()
    await later(days=1)
    assert [each.title for each in await issues.open_in(crew.workspace)] == ["Add alpha on 2031-01-11"]


async def test_one_that_can_no_longer_run_switches_itself_off_and_says_why(crew, office, later):
    await people.seat(bob := await Person.add(name="Bob"), crew.workspace, "approver")
    await office.hire("Tech Lead", "lea")
    await office.command("/schedules add @daily always Report", bob)
    await office.command("/schedules add @daily always @lea Report")
    await office.command("/retire lea")
    await people.seat(bob, crew.workspace, "member")
    assert await later(days=1) == 0 == await later(days=1)
    assert len(await crew.events("notice")) == 2
    attention = await office.command("/attention")
    assert "approver role" in attention and "lea is no longer on the team" in attention
    with pytest.raises(Refusal, match="approver role"):
        await office.command("/schedules 1 on", bob)


async def test_it_stays_with_its_agent_through_a_rename_also_from_its_card(crew, office, later):
    await office.hire("Tech Lead", "lea")
    await office.command("/schedules add @daily always Report")
    await office.command("/schedules routine @daily @lea Tidy up")
    await office.command("/schedules routine @daily @scout Look around")
    await office.use("ceo", "propose_schedule", cron="@daily", task="Plan", who="lea", always=True)
    for old, new in (("ceo", "boss"), ("lea", "scout")):
        await agent_edit.change(crew.owner, crew.workspace, old, Change(name=new))
    await office.hire("Tech Lead", "lea")
    await crew.answer((await office.cards("schedule"))[0], "yes")

    assert await later(days=1) == 4
    assert [each.name for each in await agents.active(crew.workspace)] == ["boss", "scout", "lea", "scout-2"]
    beats = [[each.kind for each in await office.waiting(name)].count("heartbeat") for name in ("boss", "scout", "lea")]
    assert beats == [1, 1, 0]
    assert [(await Agent.get(each.assignee)).name for each in await issues.open_in(crew.workspace)] == [
        "scout",
        "scout-2",
    ]
    assert "It goes to boss." in await office.command("/schedules 1")


async def test_when_its_agent_retires_a_routine_goes_on_and_a_heartbeat_waits_for_another(crew, office, later):
    await office.hire("Backend")
    await office.command("/schedules add @daily always @backend Report")
    await office.command("/schedules routine @daily @backend Tidy up")
    await office.command("/retire backend")
    assert await later(days=1) == 1
    assert (await office.issue(1)).assignee == (await crew.agent("ceo")).id
    assert len(await agents.active(crew.workspace)) == 1
    for refused in ("/schedules 1 on", "/schedules 1 text Report briefly"):
        with pytest.raises(Refusal, match="/schedules 1 who NAME"):
            await office.command(refused)
    assert "It goes to ceo.\nNext:" in await office.command("/schedules 1 who ceo")
    await office.command("/schedules 1 when 0 * * * *")
    assert await later(seconds=1) == 1 and await later(hours=1) == 2
