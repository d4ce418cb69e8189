"""Managers and scouts read any issue's change."""

from core.control.actions.lifecycle import issue_cancel
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, submit, write
from tests.waiting import eventually


async def read_as_ceo(crew, *calls):
    crew.cast.ceo = in_order([Call("read_change", {"issue": 1} | each) for each in calls], mark := f"Read {calls}.")
    await crew.say("look")
    await crew.heard(mark)
    return crew.results("ceo")[-len(calls) :]


async def test_the_ceo_reads_work_before_it_is_submitted_after_that_and_when_it_is_dropped(crew, office, hold):
    crew.cast.builder = in_order(
        lambda request: write(request, "a/b.txt", "one\ntwo\n"), lambda _: hold.wait() and submit()
    )
    await crew.start()
    await office.command("/new Add alpha")
    assert "Nothing has been built" in (await read_as_ceo(crew, {"path": "none"}))[0]
    await office.command("/assign 1 builder")
    await eventually(lambda: len(crew.requests("builder")) == 2)
    (early,) = await read_as_ceo(crew, {})
    assert "not yet submitted" in early and "2\t0\ta/b.txt" in early and "+two" in early
    hold.set()
    await crew.ask("merge")
    one, whole, folder, outside = await read_as_ceo(
        crew,
        {"path": "./a/b.txt"},
        {"path": "a/b.txt", "whole": True, "start_line": 2},
        {"path": "a/", "whole": True},
        {"path": "c.txt"},
    )
    assert "+one" in one and "two" in whole and "one" not in whole and folder == "b.txt" and "no c.txt" in outside

    crew.cast.scout = in_order(Call("read_change", {"issue": 1}), "Seen.")
    await office.command("/btw is there a two?")
    await crew.heard("Seen.")
    assert "+two" in crew.requests("scout")[0].last.text and "+two" in crew.results("scout")[0]

    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    await crew.issue(step="")
    assert "+two" in (await read_as_ceo(crew, {"path": "a"}))[0]
