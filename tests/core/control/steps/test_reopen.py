"""A cancelled issue is reopened, and goes on from its unmerged work."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.issues import issue_create, issue_reopen
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.lifecycle import issue_cancel
from core.team.workspace.workspaces import changing
from tests.fakes.scripts import builder, in_order, write


@pytest.mark.parametrize("is_tidied", [True, False])
async def test_a_dropped_issue_is_reopened_and_lands_with_the_work_from_before(crew, office, is_tidied):
    crew.cast.builder = in_order(lambda request: write(request, "half.txt", "half done"))
    await crew.start()
    await crew.say("please add alpha")
    stuck = await crew.ask("stuck")
    crew.repository.commit({"later.txt": "later\n"}, "Meanwhile")
    crew.cast.builder = builder
    if is_tidied:
        await crew.answer(stuck, "drop it")
        await crew.issue(status="cancelled", step="")
        assert "Reopened #1 Add alpha: with builder-1" in await office.command("/reopen 1")
    else:
        async with changing(crew.workspace):
            await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
            await issue_reopen.reopen(crew.owner, crew.workspace, 1)
    with pytest.raises(Refusal, match="#1 is not cancelled"):
        await office.command("/reopen 1")

    await crew.answer(await crew.ask("merge"), "merge")
    await crew.issue(status="done")
    assert list(map(crew.repository.read, ("half.txt", "alpha.txt", "later.txt"))) == [
        "half done",
        "alpha\n",
        "later\n",
    ]


async def test_an_epic_comes_back_with_what_was_cancelled_with_it_and_with_its_staff(crew, office):
    await office.hire_team()
    await issue_create.file(crew.owner, crew.home, "A new look", "", Edit(plan=False), epic=True)
    for title, assignee in (("Photos", None), ("Colours", "backend"), ("Fonts", None)):
        await issue_create.file(crew.owner, crew.home, title, "", Edit(parent=1, assignee=assignee))
    for number in (2, 1):
        await issue_cancel.cancel_as_person(crew.owner, crew.workspace, number)

    await office.command("/reopen 1")

    found = [await office.issue(number) for number in (1, 2, 3, 4)]
    assert [each.status for each in found] == ["in_progress", "cancelled", "in_progress", "todo"]
    assert (found[0].parts, found[2].assignee) == (2, (await crew.agent("backend")).id)
