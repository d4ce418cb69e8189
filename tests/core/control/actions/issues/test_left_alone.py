"""Nothing stalls unseen, nothing gets past a person's halt, and no mail goes missing when work changes hands."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_reminders
from core.control.actions.lifecycle import rework
from core.control.actions.messages import person_messages
from core.team.workspace import people
from core.team.workspace.people import Person
from core.team.workspace.workspaces import changing
from core.work.issues import issue_moves, issues


@pytest.fixture(autouse=True)
async def team(office):
    await office.hire_team()


async def building(office, title="Add alpha"):
    """An issue of backend's, as it stands once its clone is ready."""
    await office.command(f"/new {title}")
    (issue,) = await issues.latest_in(office.workspace, 1)
    await office.command(f"/assign {issue.number} backend")
    await issue_moves.move(issue := await office.issue(issue.number), "building")
    return issue


async def sweep(office):
    async with changing(office.workspace):
        await issue_reminders.mind_issues(office.workspace)


async def says(office, name, text):
    async with office.turn(name) as turn:
        turn.text = text
    return turn.read


async def test_research_does_not_finish_the_feature_that_it_was_for(office):
    await office.command("/new Add dark mode")
    await office.command("/assign 1 tech-lead")
    await office.use("tech-lead", "create_issue", title="How does theming work?", description="", assignee="scout")
    await says(office, "scout-2", "With variables.")
    assert (await office.issue(1)).status == "in_progress" and not await office.waiting("ceo")
    async with office.turn("tech-lead") as lead:
        assert "File what is still needed" in lead.read[-1].body
        await lead("update_issue", issue=1, status="done", reason="It is there already.")
    assert "It is there already." in (await office.waiting("ceo"))[0].body


async def test_a_plan_can_be_researched_first_and_is_not_done_for_that(office, crew):
    await office.command("/plan Add payments")
    await office.use("ceo", "create_issue", title="Which provider?", description="", assignee="scout")
    assert not await office.waiting("ceo")
    await says(office, "scout-2", "That one.")
    await office.use("ceo", "propose_plan", issue=1, plan="Use that one.")
    await crew.answer(*await office.cards("plan"), "build")
    assert not (await office.issue(1)).is_closed and "Now staff #1" in (await office.waiting("ceo"))[0].body


async def test_a_manager_that_sits_on_an_issue_is_reminded_once_and_then_flagged(office):
    await office.command("/new Add alpha")
    await office.command("/assign 1 tech-lead")
    await says(office, "tech-lead", "The key is missing.")
    assert "nobody is working on it" in (await says(office, "tech-lead", "It is still missing."))[-1].body
    await sweep(office)
    assert "It said: It is still missing." in await office.command("/attention") and not await office.waiting(
        "tech-lead"
    )


async def test_a_stopped_manager_is_not_woken_and_its_issue_is_flagged(office):
    await office.command("/new Add alpha")
    await office.command("/assign 1 tech-lead")
    await office.command("/stop tech-lead")
    await sweep(office)
    assert "tech-lead was stopped" in await office.command("/attention") and not await office.waiting("tech-lead")


@pytest.mark.parametrize("by_tool", [False, True])
async def test_an_answer_or_a_circular_does_not_restart_a_blocked_issue(office, by_tool):
    await building(office)
    await office.use("backend", "ask_human", question="Which port?")
    await office.command("/set 1 blocked legal says wait")
    await (
        office.use("tech-lead", "send_mail", to="backend", body="443") if by_tool else says(office, "tech-lead", "443")
    )
    await office.command("/mail team We spell it colour.")
    assert not await office.waiting("backend") and await office.cards("stuck")
    await office.command("/set 1 todo")
    assert {"443", "We spell it colour."} < {each.body for each in await says(office, "backend", "")}


async def test_a_manager_cannot_undo_a_persons_pause_or_block(office):
    await office.command("/pause backend")
    for action in ("retire", "rehire"):
        await office.use("tech-lead", "change_agent", name="backend", action=action)
    assert "backend: paused" in await office.command("/team")
    await office.command("/new Add alpha")
    await office.command("/set 1 blocked legal says wait")
    assert "waits for a person" in await office.use("ceo", "spawn_agent", role="builder", task="Go.", issue=1)
    assert "waits for a person" in await office.use("ceo", "update_issue", issue=1, status="todo")


async def test_work_behind_a_managers_pause_needs_attention(office):
    await building(office)
    await office.use("tech-lead", "change_agent", name="backend", action="pause", credits=0)
    assert "its manager has paused it" in await office.command("/attention")


async def test_a_builder_does_not_turn_to_an_issue_that_waits_for_a_plan(office):
    await building(office)
    for command in ("/assign 1 nobody", "/plan 1", "/assign 1 backend"):
        await office.command(command)
    await office.use("tech-lead", "send_mail", to="backend", body="Just do it.", issue=1)
    assert not await office.waiting("backend") and "Just do it." in await office.command("/issue 1")


async def test_an_unrelated_card_does_not_hold_back_an_answer(office):
    await office.use("ceo", "ask_human", question="Lunch?")
    await office.use("tech-lead", "send_mail", to="ceo", body="Which port?", kind="question")
    await says(office, "ceo", "443")
    assert [each.body for each in await office.waiting("tech-lead")] == ["443"]


async def test_mail_to_a_hired_builder_outlives_the_issue_that_it_was_on(office, crew):
    await building(office)
    await office.use("backend", "read_issues")
    await person_messages.say(office.owner, crew.home, "how are you?", to="backend")
    async with office.turn("backend"):
        await office.use("frontend", "send_mail", to="backend", body="Which route?", kind="question")
        await office.command("/set 1 cancelled no")
    assert [each.body for each in await says(office, "backend", "Fine; /cart.")] == ["how are you?", "Which route?"]
    assert (await office.waiting("frontend"))[0].body == (await crew.heard("Fine")).text


async def test_a_retired_managers_unread_reports_go_up_and_its_askers_are_told(office):
    await office.use("tech-lead", "spawn_agent", role="scout", task="Look.")
    await says(office, "scout-1", "Found it.")
    await office.use("code-reviewer", "send_mail", to="tech-lead", body="Why?", kind="question")
    await office.command("/retire tech-lead")
    assert "Found it." in (await office.waiting("ceo"))[0].body
    assert "without answering" in (await office.waiting("code-reviewer", wakes=False))[0].body


async def test_dropping_a_stopped_issue_frees_its_builder_for_the_next(office, crew):
    await building(office)
    await office.command("/new Add beta")
    await office.command("/assign 2 backend")
    await office.command("/stop backend")
    await sweep(office)
    assert (await office.issue(2)).status == "todo"
    await crew.answer(*await office.cards("stuck"), "drop")
    assert (await office.issue(2)).step == "preparing"


async def test_a_change_that_comes_back_to_nobody_goes_to_its_manager(office):
    await issue_moves.move(await building(office), "checking")
    await office.command("/assign 1 nobody")
    async with changing(office.workspace):
        await rework.bounce(await office.issue(1), "the checks failed", "1 != 2")
    assert "1 != 2" in (await office.waiting("tech-lead"))[0].body


async def test_a_plans_card_goes_when_a_part_changes_and_a_member_cannot_lift_it(office):
    await office.command("/plan Add payments")
    async with office.turn("ceo") as ceo:
        for title in ("The API", "The form", "The docs"):
            await ceo("create_issue", title=title, description="")
        for tool, arguments in [
            ("update_issue", {"issue": 2, "revision": 1, "description": "Other."}),
            ("spawn_agent", {"issue": 3, "role": "builder", "task": "Go."}),
            ("cancel_issue", {"issue": 4, "reason": "No."}),
        ]:
            await ceo("propose_plan", issue=1, plan="In steps.")
            await ceo(tool, **arguments)
            assert not await office.cards("plan"), tool
    assert "Call propose_plan" in (await office.waiting("ceo"))[-1].body
    await people.seat(member := await Person.add(name="Bob"), office.workspace, "member")
    with pytest.raises(Refusal, match="approver role"):
        await office.command("/set 3 under none", member)
