"""A turn ends at the call that files or hands in its work, with no request spent on saying so."""

import pytest

from core.base.engines.supervised.codex import Codex
from core.control.actions.messages import person_messages
from core.team.limits.usage import ModelCall
from core.team.turns.leases import Turn
from tests.engines import put_on
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run, submit, write


def filing(wish, **more):
    return Call("create_issue", {"title": f"Add {wish}", "description": f"please add {wish}", **more})


@pytest.mark.parametrize("engine", ["builtin", "claude", "codex", "opencode"])
async def test_handing_in_is_the_last_request_and_the_conversation_can_go_on(crew, engine, monkeypatch):
    await put_on(crew, engine, "builder", "reviewer", monkeypatch=monkeypatch)
    crew.cast.builder = in_order(
        lambda request: write(request, "alpha.txt", "a\n"), submit(), lambda r: run(r, "echo b > alpha.txt"), submit()
    )
    crew.cast.reviewer = lambda request: Call("submit_review", {"verdict": "approve"})
    await crew.start()
    card = await crew.to_card("alpha")
    await crew.idle()
    assert (len(crew.requests("builder")), len(crew.requests("reviewer"))) == (2, 1)
    assert await ModelCall.count() == len(crew.model.requests)
    assert {turn.outcome for turn in await Turn.objects()} == {"answered"}
    if engine != "opencode":  # it is slow to start, and Codex has the same supervisor
        await crew.answer(card, "changes", "Make it b.")
        await crew.ask("merge")
        again = crew.requests("builder")[2]
        assert "Submitted as" in "".join(entry.text for entry in again.entries)
        assert len(crew.requests("builder")) == 5, "the last one answers whoever asked for changes"


@pytest.mark.parametrize("engine", ["builtin", "claude", "codex"])
async def test_work_is_not_handed_in_along_with_an_edit_that_failed(crew, engine, monkeypatch):
    def failing_edit(request):
        if "Edit" in request.tools:
            path = write(request, "notes.txt", "").arguments["file_path"]
            return Call("Edit", {"file_path": path, "old_string": "absent", "new_string": "x"})
        return Call("edit_file", {"path": "notes.txt", "old": "absent", "new": "x"})

    hear = Codex.hear  # on a busy machine, a call overtakes its announcement
    monkeypatch.setattr(Codex, "hear", lambda self, method, news: method == "item/started" or hear(self, method, news))
    await put_on(crew, engine, "builder", monkeypatch=monkeypatch)
    crew.cast.builder = in_order(lambda r: [write(r, "alpha.txt", "a\n"), failing_edit(r), submit()], submit())
    await crew.start()
    await crew.to_card("alpha")
    assert "Nothing was handed in" in crew.requests("builder")[1].texts("result", "submit_work")[0]
    assert len(crew.requests("builder")) == 2


@pytest.mark.parametrize("engine", ["builtin", "claude", "codex"])
async def test_filing_takes_one_request_even_with_the_reply_on_the_first_of_two_issues(crew, engine, monkeypatch):
    await put_on(crew, engine, "ceo", monkeypatch=monkeypatch)
    both = [filing("alpha", assignee="builder", reply="Both are under way."), filing("beta", assignee="builder")]
    crew.cast.ceo = in_order(both, "Asked again.")
    crew.cast.builder = lambda request: Call("ask_human", {"question": "Red?"}) if len(request.entries) < 2 else "."
    await crew.start()
    await crew.say("alpha and beta")
    await crew.heard("Both are under way.", ("reply",))
    assert (await crew.issue(1)).assignee and (await crew.issue(2)).assignee and len(crew.requests("ceo")) == 1
    await crew.say("And now?")
    await crew.heard("Asked again.")
    assert not await crew.events("notice")


async def test_a_reply_is_not_sent_when_a_call_beside_it_failed_or_the_issue_was_there_already(crew):
    crew.cast.ceo = in_order(
        [filing("alpha", reply="Both are filed."), filing("beta", assignee="nobody-of-that-name")],
        filing("alpha", reply="Filed anew."),
        "Only alpha is filed.",
    )
    await crew.start()
    await crew.say("alpha and beta")
    await crew.idle()
    assert [event.text for event in await crew.events("reply")] == ["Only alpha is filed."]
    assert "`reply` has not been sent" in crew.results("ceo")[1] and "already open" in crew.results("ceo")[2]


@pytest.mark.parametrize("order", [1, -1])
async def test_a_reply_does_not_end_a_turn_that_has_asked_to_see_something(crew, order):
    calls = [filing("alpha", reply="Filed, and I will set the reminder."), Call("load_tools", {"subject": "watch"})]
    crew.cast.ceo = in_order(calls[::order], "Both are seen to.")
    await crew.start()
    await crew.say("alpha, and remind me each Monday")
    await crew.idle()
    assert [event.text for event in await crew.events("reply")] == ["Both are seen to."]
    assert "`reply` has not been sent" in crew.results("ceo")[1]


@pytest.mark.heavy
async def test_claude_code_is_told_that_its_reply_was_not_sent_beside_a_tool_of_its_own(crew, monkeypatch):
    def filing_and_reading(request):
        folder = request.system.partition("- shop: ")[2].split()[0]
        return [filing("alpha", reply="Filed."), scripts.read(request, f"{folder}/check.sh")]

    await put_on(crew, "claude", "ceo", monkeypatch=monkeypatch)
    crew.cast.ceo = in_order(filing_and_reading, "Filed, and it greps.")
    await crew.start()
    await crew.say("alpha. What does the check do?")
    await crew.heard("Filed, and it greps.", ("reply",))
    assert "`reply` has not been sent" in str(crew.requests("ceo")[1].body)


async def test_a_reply_is_held_back_until_the_plan_is_proposed_and_the_model_is_told(office):
    async with office.turn("ceo") as ceo:
        epic = await ceo("create_issue", title="Payments", description="all of it", epic=True, reply="Planned.")
        part = await ceo("create_issue", title="Cards", description="cards", parent=1, reply="Planned.")
        twin = await ceo("create_issue", title="Cards", description="cards", parent=1, reply="Planned.")
    assert all("`reply` has not been sent" in each for each in (epic, part, twin)) and "propose_plan" in part


@pytest.mark.heavy
async def test_a_reply_arrives_from_an_engine_that_cannot_be_ended_at_it(crew, monkeypatch):
    await put_on(crew, "opencode", "ceo", monkeypatch=monkeypatch)
    crew.cast.ceo = in_order(filing("alpha", reply="Filed, and it is UTF-8."), "That is all.")
    await crew.start()
    await crew.say("add alpha. Which encoding do we use?")
    assert "Filed, and it is UTF-8." in (await crew.heard("That is all.", ("reply",))).text


async def test_the_person_hears_of_an_issue_that_nobody_was_started_on(crew):
    crew.cast.ceo = in_order(filing("alpha", reply="A builder is on it."), "You are welcome.")
    await crew.start()
    await crew.say("alpha")
    await crew.heard("A builder is on it.")
    await crew.say("thanks")
    await crew.heard("You are welcome.")
    (notice,) = await crew.events("notice")
    assert notice.text == "Nobody has started on #1 Add alpha. /assign 1 builder starts #1."


async def test_an_issue_is_enough_to_spawn_an_agent_and_a_scout_without_one_needs_a_task(office):
    async with office.turn("ceo") as ceo:
        await ceo("create_issue", title="Add alpha", description="please add alpha")
        assert "Started builder-1" in await ceo("spawn_agent", role="builder", issue=1)
        assert "Say in `task`" in await ceo("spawn_agent", role="scout")
    assert not await office.crew.events("notice")


async def test_a_builder_that_a_person_wrote_to_answers_after_it_has_submitted(crew):
    await crew.start()
    await crew.to_card("alpha")
    await crew.idle()
    crew.cast.builder = in_order([Call("write_file", {"path": "b.txt", "content": "b"}), submit()], "Added, and yes.")
    await person_messages.say(crew.owner, crew.home, "add b.txt too. Is it UTF-8?", to="builder-1")
    assert (await crew.heard("Added, and yes.", ("reply",))).author == "builder-1"


async def test_a_call_after_the_submission_lets_the_turn_go_on(crew):
    late = Call("write_file", {"path": "late.txt", "content": "late"})
    crew.cast.builder = in_order(lambda request: [scripts.write(request, "alpha.txt", "a"), submit(), late], submit())
    await crew.start()
    await crew.say("please add alpha")
    assert await crew.ask("merge", "late.txt")
