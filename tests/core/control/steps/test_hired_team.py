"""Hired agents on the way of a change: several issues each, handovers, and experience."""

import pytest

from core.control.actions.issues import issue_create
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.messages import person_messages
from core.team.agents import agents, experience
from core.work.issues import record
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, submit, write
from tests.waiting import eventually


@pytest.fixture(autouse=True)
async def team(office, crew):
    await office.hire_team()
    crew.cast.ceo = lambda request: "Noted."


async def assign(crew, wish, assignee="backend", **more):
    await issue_create.file(crew.owner, crew.home, f"Add {wish}", f"please add {wish}", Edit(assignee=assignee, **more))


async def test_a_card_that_waits_does_not_hold_up_a_builders_next_issue(office, crew):
    await assign(crew, "alpha")
    await assign(crew, "beta")
    await crew.start()
    alpha, beta = await crew.ask("merge", "Add alpha"), await crew.ask("merge", "Add beta")
    assert "beta.txt" in beta.card.text and "alpha.txt" not in beta.card.text
    assert not any("alpha" in text for text in crew.requests("builder")[-1].texts("user")[0].split("[A search")[:1])
    await crew.idle()

    crew.cast.builder = in_order(lambda request: write(request, "alpha.py", "more\n"), submit())
    await crew.answer(alpha, "changes", "Add code too")
    await crew.answer(await crew.ask("merge", "alpha.py"), "merge")
    await crew.answer(beta, "merge")
    await crew.issue(1, status="done"), await crew.issue(2, status="done")
    assert [crew.repository.read(name) for name in ("alpha.txt", "alpha.py", "beta.txt")] == [
        "alpha\n",
        "more\n",
        "beta\n",
    ]
    assert len(await agents.every(crew.workspace)) == len(await agents.active(crew.workspace)) == 5

    standings = await experience.standings(crew.workspace)
    assert standings.of_agent(await crew.agent("backend")).by_domain == {"general": 15, "backend": 10}
    assert standings.of_agent(await crew.agent("code-reviewer")).points == 10
    await crew.idle()
    await crew.stop()
    seen = await office.use("ceo", "read_team")
    assert "Backend (builder): scripted, seat 1; Rookie (XP: general 15, backend 10), 50% of 2 at first pass" in seen
    assert "tokens each" in seen and "Frontend (builder): scripted, seat 1; Rookie\n" in seen


async def test_work_that_is_not_merged_earns_nothing(office, crew):
    await assign(crew, "alpha")
    await crew.start()
    await crew.ask("merge")
    await office.command("/set 1 cancelled not wanted")
    await crew.issue(status="cancelled", step="")
    assert not await experience.Feat.exists()
    assert [experience.level_at(points) for points in (0, 29, 30, 599, 600)] == [
        "Rookie",
        "Rookie",
        "Junior",
        "Senior",
        "Expert",
    ]


async def test_a_retired_builders_work_stays_and_the_next_goes_on_from_it(office, crew):
    half = [lambda request: write(request, "half.txt", "half\n"), Call("note_issue", {"next": "The other half."})]
    crew.cast.builder = for_each_mail([*half, Call("ask_human", {"question": "Go on?", "urgent": True})])
    await assign(crew, "alpha")
    await crew.start()
    await crew.ask("question")
    await crew.idle()
    await office.command("/retire backend")
    assert "stays in the issue's clone, on the branch pocketcrew/issue-1" in await record.as_text(await crew.issue())
    await crew.issue(assignee=(await crew.agent("tech-lead")).id, status="in_progress", step="")

    crew.cast.builder = scripts.builder
    await office.command("/assign 1 frontend")
    card = await crew.ask("merge")
    assert "half.txt" in card.card.text and "The other half." in crew.requests("builder")[-1].texts("user")[0]


async def test_submitted_work_outlives_its_builder_and_its_reviewer(office, crew, hold):
    crew.cast.reviewer = lambda request: (hold.wait(), scripts.reviewer(request))[1]
    await assign(crew, "alpha")
    await crew.start()
    await eventually(lambda: crew.requests("reviewer"))
    await office.command("/retire backend")
    await office.command("/retire code-reviewer")
    hold.set()
    card = await crew.ask("merge")
    assert "You are reviewer-1" in crew.requests("reviewer")[-1].system
    await crew.answer(card, "changes", "Shorter, please")
    await eventually(
        lambda: any("Shorter, please" in r.last.text for r in crew.requests("ceo") if "are tech-lead" in r.system)
    )


async def test_a_builder_that_is_blocked_midway_goes_on_from_its_blockers_merge(office, crew):
    def builder(request):
        if scripts.wish_of(request) == "beta":
            return scripts.builder(request)
        if "last blocker" in request.last.text:
            return scripts.read(request, "beta.txt")
        if request.last.name == "read_file":
            return submit()
        return (
            "Done."
            if request.texts("result")
            else [write(request, "alpha.txt", "a"), Call("note_issue", {"blocked": "I need beta."})]
        )

    crew.cast.builder = builder
    await assign(crew, "alpha")
    await crew.start()
    assert "I need beta." in (await crew.ask("stuck")).card.text
    await crew.idle()
    await assign(crew, "beta", "frontend")
    await office.command("/set 1 blocked by 2")
    await office.command("/set 1 todo")
    card = await crew.ask("merge", "Add beta")
    await crew.idle()
    assert (await crew.issue(1)).status == "in_progress", "it is not nagged while it waits"
    await crew.answer(card, "merge")
    assert "beta.txt" not in (await crew.ask("merge", "Add alpha")).card.text and "beta" in crew.results("builder")[-1]


async def test_a_stopped_builder_does_not_go_on_to_its_next_issue(office, crew, hold):
    crew.cast.builder = lambda request: (hold.wait(), scripts.builder(request))[1]
    await assign(crew, "alpha")
    await assign(crew, "beta")
    await crew.start()
    await eventually(lambda: crew.requests("builder"))
    await office.command("/stop")
    hold.set()
    await person_messages.say(crew.owner, crew.home, "hello", to="frontend")
    await crew.heard("42")
    assert (await crew.issue(2)).status == "todo"
    await crew.answer(await crew.ask("stuck"), "drop")
    await crew.ask("merge", "Add beta")


async def test_a_hired_scouts_report_ends_its_issue_and_it_stays(office, crew):
    await office.hire("scout", "sam")
    await assign(crew, "alpha", "sam")
    await assign(crew, "beta", "sam")
    await crew.start()
    await crew.issue(1, status="done"), await crew.issue(2, status="done")
    await crew.idle()
    assert not (await crew.agent("sam")).retired and len(crew.requests("scout")) == 2
