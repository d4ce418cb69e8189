"""The roster and the chart."""

import asyncio

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.agents import agent_edit, role_acts
from core.control.actions.agents.agent_edit import Change
from core.control.actions.agents.role_acts import RoleEdit
from core.control.actions.messages import person_messages
from core.control.turns import system_prompt
from core.team.agents import agents
from core.team.workspace.people import Membership, Person
from core.team.workspace.workspaces import Workspace
from tests.fakes.scripts import in_order
from tests.waiting import eventually

WEB_APP = {
    "api/main.py": "",
    "web/App.tsx": "",
    "tests/test_api.py": "",
    "Dockerfile": "",
    ".github/workflows/ci.yml": "",
}


async def change(office, name, **fields):
    return (await agent_edit.change(office.owner, office.workspace, name, Change(**fields))).facts


async def test_the_proposed_team_fits_the_stack_and_is_hired_once(office, crew):
    crew.repository.commit(WEB_APP)
    await office.use("ceo", "propose_team")
    await office.command("/hire")
    (card,) = await office.cards("team")
    assert "Designer" not in card.card.text and "Frontend (for 1 file)" in card.card.text
    await office.hire("QA", "quinn")
    outcomes = await asyncio.gather(crew.answer(card, "hire"), crew.answer(card, "hire"), return_exceptions=True)
    assert sum("already settled" in str(each) for each in outcomes) == 1
    assert (await office.command("/team")).replace(": dormant", "").splitlines() == [
        *("ceo", "• quinn", "• tech-lead", "   • frontend", "   • backend", "   • devops", "• code-reviewer"),
    ]
    assert "hired already" in await office.use("ceo", "propose_team")
    assert not await office.waiting("ceo"), "a tap costs no model call"


async def test_a_reply_to_the_proposal_goes_to_the_ceo_and_hires_nobody(office, crew):
    await office.use("ceo", "propose_team", specialists="backend, designer")
    await crew.answer(*await office.cards("team"), "reply", "no designer, please")
    assert (
        "no designer, please" in (await office.waiting("ceo"))[0].body
        and len(await agents.active(office.workspace)) == 1
    )


async def test_an_agent_acts_only_on_those_beneath_it(office):
    await office.hire_team()
    for name in ("ceo", "tech-lead", "code-reviewer"):
        assert "only on those beneath you" in await office.use("tech-lead", "change_agent", name=name, action="retire")
    assert "only on those beneath you" in await office.use("tech-lead", "hire_agent", role="QA", under="ceo")
    assert "only on those beneath you" in await office.use("tech-lead", "change_agent", name="backend", under="ceo")
    assert "no tool called hire_agent" in await office.use("backend", "hire_agent", role="QA")
    assert "no tool called propose_team" in await office.use("tech-lead", "propose_team")
    assert await office.use("ceo", "change_agent", name="Backend", rename="Bea") == "backend is now called Bea."
    assert "is taken" in await office.use("ceo", "change_agent", name="frontend", rename="bea")
    assert "is taken" in await office.use("ceo", "change_agent", name="frontend", rename="Team")


async def test_a_move_takes_the_subtree_and_makes_no_circle(office):
    await office.hire_team()
    await office.hire("Tech Lead", "sub", "tech-lead")
    await office.hire("Tech Lead", "other")
    for name, under, cause in [
        ("tech-lead", "sub", "beneath it"),
        ("sub", "sub", "itself"),
        ("ceo", "other", "beneath it"),
        ("sub", "backend", "Only a manager"),
    ]:
        with pytest.raises(Refusal, match=cause):
            await change(office, name, under=under)
    await change(office, "tech-lead", under="other")
    assert "• other: dormant\n   • tech-lead: dormant\n      • backend" in await office.command("/team")


async def test_retiring_takes_the_subtree_voids_its_asks_and_hands_its_issues_up(office, crew):
    await office.hire_team()
    await office.use("tech-lead", "create_issue", title="Add alpha", description="With care.", assignee="backend")
    await office.use("tech-lead", "ask_human", question="Which colour?")
    async with office.turn("tech-lead") as lead:
        await lead("create_issue", title="Big thing", description="", epic=True, assignee="tech-lead")
        await lead("propose_plan", issue=2, plan="Thus.")
    assert await office.cards("plan")
    await office.command("/comment 1 Mind the gap")
    await person_messages.say(office.owner, crew.home, "are you there?", to="frontend")
    assert "Retired tech-lead, backend, frontend" in await office.command("/retire Tech Lead")
    assert not await office.cards("question") and not await office.cards("plan")
    issue, ceo = await office.issue(1), await crew.agent("ceo")
    assert (issue.assignee, issue.manager, issue.step) == (ceo.id, ceo.id, "")
    unread, task, _ = [each.body for each in await office.waiting("ceo")]
    assert "Written to frontend" in unread and all(words in task for words in ("With care.", "Mind the gap", "retired"))
    with pytest.raises(Refusal, match="CEO cannot retire"):
        await office.command("/retire ceo")


async def test_a_rehired_agent_has_its_conversation_and_charter(office, crew):
    await office.hire("Tech Lead")
    await change(office, "tech-lead", charter="Speak like a sailor.")
    crew.cast.ceo = in_order("Aye.", "Aye again.")
    await crew.start()
    await person_messages.say(office.owner, crew.home, "the password is swordfish", to="tech-lead")
    await crew.heard("Aye.")
    await office.command("/retire tech-lead")
    assert "Rehired" in await office.command("/hire tech lead")
    await person_messages.say(office.owner, crew.home, "and now?", to="tech-lead")
    await crew.heard("Aye again.")
    request = crew.model.requests[-1]
    assert "swordfish" in request.texts("user")[0] and "Speak like a sailor." in request.system


async def test_an_agent_gets_its_role_its_charter_and_the_team_charters_above_it(office, crew):
    await office.hire_team()
    for name in ("ceo", "tech-lead", "backend", "frontend"):
        await change(office, name, charter=f"Own of {name}.", team_charter=f"Team of {name}.")
    await role_acts.set_role(office.owner, office.workspace, "backend", RoleEdit(model="big", effort="High"))
    await crew.start()
    await person_messages.say(office.owner, crew.home, "hello", to="backend")
    await crew.heard("42")
    (request,) = crew.model.requests
    shown = [line for line in request.system.splitlines() if line.startswith(("Own of", "Team of"))]
    assert (
        shown == ["Team of ceo.", "Team of tech-lead.", "Own of backend."] and "only by a migration" in request.system
    )
    assert (request.body["model"], request.body["reasoning_effort"]) == ("big", "high")
    assert "write_file" not in request.tools, "with no issue it has no clone"


async def test_a_manager_is_told_of_its_nearest_staff_and_no_more(office, monkeypatch):
    async def staff_of(name):
        async with office.turn(name) as turn:
            told = await system_prompt.instructions(turn.context, await Workspace.get(office.workspace))
        return told.own.partition("Hired beneath you: ")[2].partition(" Assign to")[0]

    await office.hire_team()
    await office.command("/retire frontend")
    assert await staff_of("ceo") == "tech-lead (Tech Lead), backend (Backend), code-reviewer (Code Reviewer)."
    assert await staff_of("tech-lead") == "backend (Backend)."
    monkeypatch.setattr(system_prompt, "MOST_STAFF", 1)
    assert await staff_of("ceo") == "tech-lead (Tech Lead). read_team lists more."


async def test_a_paused_agent_keeps_its_mail_and_only_a_person_undoes_a_persons_pause(office, crew):
    await office.hire_team()
    await office.command("/pause backend")
    assert "only a person can resume" in await office.use("tech-lead", "change_agent", name="backend", action="resume")
    await crew.start()
    await person_messages.say(office.owner, crew.home, "hello", to="backend")
    await crew.heard("backend is paused")
    await person_messages.say(office.owner, crew.home, "hello", to="frontend")
    assert (await crew.heard("42")).author == "frontend" and len(crew.model.requests) == 1
    with pytest.raises(Refusal, match="Did you mean backend"):
        await office.command("/resume bakend")
    assert "Still paused: backend" in await office.command("/resume")
    await office.command("/resume backend")
    await eventually(lambda: len(crew.model.requests) == 2)


async def test_the_ceo_changes_the_roster_only_through_an_owner(office, crew):
    await office.use("ceo", "propose_role", role="Writer", kind="builder", instructions="Write the docs.")
    (card,) = await office.cards("role")
    approver = await Person.add(name="Bob")
    await Membership.add(person=approver.id, workspace=office.workspace, role="approver")
    with pytest.raises(Refusal, match="owner role"):
        await office.command("/credits ceo 5000", approver)
    assert card.card.code == "Write the docs." and "Writer" not in await office.command("/roster")
    await crew.answer(card, "yes")
    assert (await agents.role_named(office.workspace, "writer")).brief == "Write the docs."
    assert "depends on that" in await office.use("ceo", "propose_role", role="reviewer", kind="builder")
