"""Fields, blockers, epics and plans, with no step being taken."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_create, issue_edit, issue_reminders
from core.control.actions.issues.issue_edit import Edit
from core.control.reports.attention import needs
from core.team.workspace.workspaces import changing
from core.work.issues import epics, issues, record


async def file(office, title, epic=False, **fields):
    return (await issue_create.file(office.owner, office.crew.home, title, "", Edit(**fields), epic=epic)).facts.issue


async def edit(office, number, revision=None, **fields):
    return (await issue_edit.edit(office.owner, office.workspace, number, Edit(**fields), revision)).facts


async def test_an_edit_from_a_stale_revision_is_refused(office):
    await file(office, "Add alpha")
    assert "revision: 1" in await office.use("ceo", "read_issues", issue=1)
    await office.command("/set 1 critical")
    assert "give the `revision`" in await office.use("ceo", "update_issue", issue=1, description="Mine")
    assert "is at 2" in await office.use("ceo", "update_issue", issue=1, revision=1, description="Mine", priority="low")
    assert ((issue := await office.issue(1)).description, issue.priority) == ("", "critical")
    assert "at revision 3" in await office.use(
        "ceo", "update_issue", issue="#1", revision=2, description="Mine", status=""
    )


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"status": "blocked"}, "reason why"),
        ({"status": "Canceled", "reason": " "}, "reason why"),
        ({"status": "nearly"}, "not a status"),
        ({"priority": "soon"}, "not a priority"),
        ({"blockers": [1]}, "wait for itself"),
        ({"blockers": [2]}, "wait for itself"),
        ({"blockers": [3]}, "wait for itself"),
        ({"blockers": [9]}, "no issue #9"),
        ({"parent": 3}, "one of its own parts"),
        ({"assignee": "code-reviewer"}, "never the assignee"),
        ({"assignee": "backend"}, "takes a manager"),
        ({"assignee": "tech-lead", "reviewer": "tech-lead"}, "cannot review it"),
        ({"reviewer": "backend"}, "not a hired reviewer"),
        ({"status": "done"}, "follows its issues"),
        ({"labels": ["x" * 61]}, "at most 60"),
    ],
)
async def test_a_bad_edit_names_its_cause_and_changes_nothing(office, fields, cause):
    await office.hire_team()
    await file(office, "The epic")
    await file(office, "Comes after", blockers=[1])
    await file(office, "A part", parent=1)
    before = (await office.issue(1)).to_dict()
    with pytest.raises(Refusal, match=cause):
        await edit(office, 1, title="Renamed", **fields)
    assert (await office.issue(1)).to_dict() == before and not await office.waiting("tech-lead")


async def test_arguments_that_a_model_only_filled_in_clear_nothing(office):
    await file(office, "The epic")
    await file(office, "First")
    await file(office, "A part", parent=1, blockers=[2], labels=["ui"])
    await office.use("ceo", "update_issue", issue=3, priority="low", parent=0, blockers=[], labels="", assignee="")
    assert (await record.facts(await office.issue(3))).keys() == {"priority", "part of", "blocked by", "labels"}
    await office.use("ceo", "update_issue", issue=3, clear=["parent", "blockers", "labels"])
    assert await record.facts(await office.issue(3)) == {"priority": "low"}


async def test_the_last_blocker_closing_wakes_the_assignee(office):
    await office.hire_team()
    await file(office, "First")
    await file(office, "Second")
    filed = await office.use("ceo", "create_issue", title="Third", description="", assignee="backend", blockers="#1, 2")
    assert "starts once #1, #2 have closed" in filed
    await office.command("/set 1 done")
    assert not await office.waiting("backend")
    await office.command("/set 2 cancelled not needed")
    assert "#3 Third" in (await office.waiting("backend"))[0].body and (await office.issue(3)).step == "preparing"


async def test_a_blocked_spawn_leaves_the_last_seat_to_its_blocker(office):
    await office.command("/credits ceo 1")
    await file(office, "First")
    await file(office, "Second", blockers=[1])
    async with office.turn("ceo") as ceo:
        assert "once #1 has closed" in await ceo("spawn_agent", role="builder", task="Go.", issue=2)
        assert "Started builder-1" in await ceo("spawn_agent", role="builder", task="Go.", issue=1)


async def test_a_hired_builder_takes_the_most_urgent_of_its_waiting_issues_next(office):
    await office.hire_team()
    for title, priority in (("One", "low"), ("Two", "medium"), ("Three", "critical")):
        await file(office, title, priority=priority, assignee="backend")
    await office.command("/set 1 cancelled no")
    assert [(await office.issue(n)).step for n in (2, 3)] == ["", "preparing"]


async def test_a_new_owner_gets_the_whole_record(office, crew):
    await office.hire_team()
    await file(office, "Add alpha", requirements="It is fast.", labels=["API", "api", "ui"], assignee="tech-lead")
    async with office.turn("tech-lead") as lead:
        await lead(
            "note_issue", issue=1, done="Read the code.", next="Old step.", decision="No cache.", attach="README.md"
        )
        await lead("note_issue", issue=1, next="Write it.", comment="A long note. " * 1000 + "The end.")
        assert not await office.waiting("tech-lead"), "its own comment does not wake it"
    await office.command("/assign 1 to frontend")
    (task,) = await office.waiting("frontend")
    for fact in (
        "It is fast.",
        "labels: api, ui",
        "Read the code.",
        "Next:\n- Write it.",
        "No cache.",
        "README.md",
        "A long note. " * 1000,
    ):
        assert fact in task.body
    assert "Old step." not in task.body
    assert "not yours" in await office.use("backend", "note_issue", issue=1, decision="Mine.")


async def test_an_agents_comment_on_its_own_issue_does_not_wake_it_and_a_persons_does(office):
    await office.hire_team()
    await office.command("/new Split the cart")
    await office.command("/assign 1 tech-lead")
    async with office.turn("tech-lead") as lead:
        assert not (await lead("note_issue", issue=1, comment="I have begun.")).startswith("Error")
        assert await office.waiting("tech-lead") == await office.waiting("tech-lead", wakes=False) == []
        await office.command("/comment 1 Mind the taxes.")
        assert ["Mind the taxes." in each.body for each in await office.waiting("tech-lead")] == [True]


async def test_a_manager_has_no_say_over_another_teams_issue(office):
    await office.hire_team()
    await office.hire("Tech Lead", "other")
    await file(office, "Theirs", assignee="backend")
    await file(office, "Free")
    assert "another team" in await office.use("other", "cancel_issue", issue=1, reason="Mine.")
    assert "another team" in await office.use("other", "update_issue", issue=1, priority="low")
    assert "beneath you" in await office.use("other", "update_issue", issue=2, assignee="frontend")


async def test_a_repeat_gives_the_open_issue_and_a_near_match_is_shown_beside_it(office):
    async with office.turn("ceo") as ceo:
        await ceo("create_issue", title="Add dark mode", description="")
    assert "#1 Add dark mode, which is already open" in await office.use(
        "ceo", "create_issue", title="add a Dark Mode.", description=""
    )
    result = await office.use("ceo", "create_issue", title="Remove dark mode", description="")
    assert "Filed #2" in result and "near to #1 Add dark mode" in result
    assert "That is #1" in await office.command("/new Add dark mode\nAlso on the login page")
    assert "Also on the login page" in await office.command("/issue 1")
    assert "It is near to #" in await office.command("/new Test dark mode")
    assert (await office.command("/issues remove dark")).startswith("#2 Remove dark mode: not started")


async def test_what_a_person_wrote_in_a_repeat_is_kept_once_on_every_surface(office, crew):
    await issue_create.file(crew.owner, crew.home, "Add dark mode", "")
    for _ in range(2):
        await issue_create.file(
            crew.owner, crew.home, "Add dark mode", "Also on the login page", Edit(requirements="No flash")
        )
    told = await office.command("/issue 1")
    assert told.count("Also on the login page") == told.count("No flash") == 1


async def test_issues_from_one_request_become_an_epic_whose_progress_is_derived(office, crew):
    await crew.say("Tidy the checkout")
    async with office.turn("ceo") as ceo:
        for title in ("Rename the cart", "Drop coupons", "Fix totals"):
            await ceo("create_issue", title=title, description="")
    await office.command("/set 1 done")
    await office.command("/set 2 cancelled later")
    assert await office.command("/issues") == "#4 Tidy the checkout: 1 of 2 done\n↳ #3 Fix totals: not started"
    await office.command("/set 3 done")
    assert (await office.issue(4)).status == "done" and not await office.waiting("ceo")
    assert "The epic #4" in (await office.waiting("ceo", wakes=False))[-1].body
    await file(office, "One more", parent=4)
    assert issues.progress(await office.issue(4)) == "2 of 3 done"


@pytest.mark.parametrize(
    ("title", "epic", "belongs"),
    [
        ("Dark mode for the settings page", "Add dark mode", True),
        ("Billing: refunds", "Billing", True),
        ("Remove dark mode", "Add dark mode", False),
        ("Add offline mode", "Add dark mode", False),
        ("Fix a typo on the billing page", "Billing", False),
    ],
)
def test_only_what_is_clearly_part_of_an_epic_is_grouped_under_it(title, epic, belongs):
    assert epics.is_about(title, epic) == belongs


async def test_a_new_issue_joins_the_open_epic_that_it_clearly_belongs_to(office):
    await file(office, "Add dark mode", epic=True)
    assert "as part of #1" in await office.command("/new Dark mode in emails")
    assert "as part of #1" in await office.command("/new Pick colours\nPart of #1")
    assert "part of" not in await office.command("/new Fix login")


async def test_nothing_is_built_before_the_plan_is_approved(office, crew):
    await office.hire_team()
    assert "plan for #1" in await office.command("/plan Add payments")
    async with office.turn("ceo") as ceo:
        assert "propose_plan" in ceo.read[0].body
        assert "as part of #1" in await ceo("create_issue", title="The API", description="", assignee="backend")
        await ceo("create_issue", title="The form", description="", blockers=[2])
        assert "the plan of #1 is approved" in await ceo("spawn_agent", role="builder", task="Go.", issue=3)
        assert "waits for a person" in await ceo("update_issue", issue=2, clear=["parent"])
        await ceo("propose_plan", issue=1, plan="API first.")
    (card,) = await office.cards("plan")
    assert [option.label for option in card.card.options] == ["Build", "Change", "Drop"]
    assert card.card.text == "API first.\n\n• #2 The API (backend)\n• #3 The form (builder-3; after #2)"
    await crew.answer(card, "change", "Add refunds")
    async with office.turn("ceo") as ceo:
        await ceo("propose_plan", issue=1, plan="API first.")
        await ceo("create_issue", title="Refunds", description="", assignee="frontend")
        assert not await office.cards("plan"), "a yes is for what the card showed"
        await ceo("propose_plan", issue=1, plan="API first, with refunds.")
    assert not await issues.under_way()
    await crew.answer(*await office.cards("plan"), "build")
    assert [each.number for each in await issues.under_way()] == [2, 4] and not await office.waiting("ceo")
    assert "API first, with refunds." in (await office.waiting("backend"))[0].body


async def test_dropping_a_plan_cancels_its_issues_and_retires_its_coordinator(office, crew):
    async with office.turn("ceo") as ceo:
        await ceo("create_issue", title="Add payments", description="", epic=True)
        assert "Started coordinator-1" in await ceo("spawn_agent", role="coordinator", task="See to it.", issue=1)
    async with office.turn("coordinator-1") as coordinator:
        await coordinator("create_issue", title="The API", description="", assignee="Backend")
        await coordinator("propose_plan", issue=1, plan="One step.")
    await crew.answer(*await office.cards("plan"), "drop")
    assert not await issues.open_in(office.workspace) and await office.command("/team") == "ceo: dormant"
    assert "ceo: 1000 of 1000" in await office.command("/credits")


async def test_a_planner_that_proposes_nothing_is_reminded_once_and_then_flagged(office):
    await office.command("/plan Add payments")
    for expected in ("Add payments", "Call propose_plan"):
        async with office.turn("ceo") as ceo:
            assert expected in ceo.read[-1].body
    async with changing(office.workspace):
        await issue_reminders.mind_issues(office.workspace)
    assert not await office.waiting("ceo") and "has not proposed a plan" in await office.command("/attention")


async def test_needs_attention_has_everything_that_waits_oldest_first(office, crew):
    await office.hire_team()
    for title in ("One", "Two", "Three"):
        await file(office, title)
    await office.use("backend", "note_issue", issue=3, flag="The key has leaked.")
    await office.use("ceo", "ask_human", question="Which?")
    await office.command("/set 1 blocked waiting for legal")
    await office.use("frontend", "send_mail", to="person", body="Fire", urgent=True)
    await office.use("tech-lead", "read_team")
    await (await crew.agent("tech-lead")).change(failure="The key was refused.", failures=1)
    assert [need.kind for need in await needs(office.workspace)] == [
        "flagged",
        "question",
        "blocked",
        "urgent",
        "failed",
    ]
    assert (await office.command("/attention")).splitlines()[::2] == [
        "• 🚩 #3 Three: The key has leaked.",
        "• #1 One is blocked: waiting for legal",
        "• tech-lead: The key was refused.",
    ]
    await office.command("/comment 3 Rotated.")
    await office.command("/set 1 to do")
    assert [need.kind for need in await needs(office.workspace)] == ["question", "urgent", "failed"]
