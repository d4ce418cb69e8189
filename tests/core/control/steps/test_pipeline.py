"""From a request to the merge card."""

import os
import re
import shlex

import pytest

from core.base.store.database import fetch
from core.control.actions.admin import source_acts
from core.control.actions.agents import pause_acts
from core.control.actions.lifecycle import issue_cancel
from core.team.agents import agents
from core.team.messages import asks
from core.work.issues import record
from core.work.repositories import folders
from tests.fakes import scripts
from tests.fakes.model import Call, Failure
from tests.fakes.scripts import for_each_mail, in_order, run, submit, write
from tests.fakes.site import Site
from tests.waiting import eventually


def writes(path, content):
    return lambda request: write(request, path, content)


def verdict(kind, comment=""):
    return Call("submit_review", {"verdict": kind, "comment": comment})


def keeps_submitting_broken_work(request):
    if request.last.role == "user":
        return [write(request, "alpha.txt", f"BROKEN {len(request.entries)}"), submit()]
    return "Done."


async def test_the_card_says_what_changed_and_one_tap_lands_that_very_commit(crew):
    await crew.start()
    ask = await crew.to_card("alpha")
    assert [option.label for option in ask.card.options] == ["Merge", "Diff", "Request changes"]
    for fact in ("alpha.txt +1 −0", "Checks passed: sh check.sh", "Reviewer approved: Reads well.", "Adds alpha.txt."):
        assert fact in ask.card.text
    assert "+alpha" in crew.requests("reviewer")[0].last.text
    assert crew.repository.subjects() == ["First"]

    await crew.answer(ask, "merge")
    await crew.heard("Merged into main")
    await crew.idle()
    assert crew.repository.git("log", "-1", "--format=%H %an %s") == f"{ask.subject} Ann Example Add alpha"
    assert (crew.repository.read("alpha.txt"), crew.repository.git("status", "--porcelain")) == ("alpha\n", "")
    assert crew.repository.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert [agent.name for agent in await agents.active(crew.workspace)] == ["ceo"]
    assert not folders.workspace_of(crew.settings.home, await crew.issue(status="done")).exists()
    assert len(crew.requests("ceo")) == 3, "no model call is spent on forwarding"


async def test_with_no_check_command_the_card_never_says_passed(crew):
    await source_acts.configure_source(crew.owner, crew.source, check="")
    await crew.start()
    text = (await crew.to_card("alpha")).card.text
    assert "no checks" in text and "passed" not in text


async def test_failed_checks_go_back_twice_and_then_to_a_person(crew):
    crew.cast.builder = keeps_submitting_broken_work
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("stuck")
    await crew.heard("#1 Add alpha is stuck")
    await crew.idle()
    conversation = crew.requests("builder")[-1]
    assert (await record.as_text(await crew.issue())).count("Submitted ") == 3
    assert sum("a file is BROKEN" in text for text in conversation.texts("user")) == 2
    assert "a file is BROKEN" in ask.card.code
    assert crew.requests("reviewer") == [] and (await crew.issue()).status == "blocked"

    crew.cast.builder = in_order(writes("alpha.txt", "mended"), submit())
    await crew.answer(ask, "reply", "leave that word out")
    await crew.ask("merge")
    assert any("leave that word out" in text for text in crew.requests("builder")[-1].texts("user"))
    review = crew.requests("reviewer")[0].last.text
    assert "the checks failed on a clean checkout" in review and "a file is BROKEN" not in review


async def test_a_manager_cannot_restart_a_stuck_builder_unless_a_person_is_talking_to_it(crew):
    def meddles(request):
        if request.last.role == "user" and re.search("is stuck|tell it", request.last.text):
            return Call("send_mail", {"to": "builder-1", "body": "Try harder."})
        return scripts.ceo(request)

    crew.cast.ceo, crew.cast.builder = meddles, keeps_submitting_broken_work
    await crew.start()
    await crew.say("please add alpha")
    await crew.heard("is stuck")
    assert "waits for a person" in crew.results("ceo")[-1]
    crew.cast.builder = in_order(writes("alpha.txt", "mended"), submit())
    await crew.say("tell it to go on")
    await crew.ask("merge")
    assert [ask.kind for ask in await asks.open_in(crew.workspace)] == ["merge"]


async def test_review_comments_go_back_to_the_builder_and_the_same_reviewer_reads_again(crew):
    crew.cast.reviewer = for_each_mail([verdict("request_changes", "Name it better.")], [verdict("approve")])
    crew.cast.builder = for_each_mail([writes("a.txt", "1"), submit()], [writes("a.txt", "2"), submit()])
    await crew.start()
    await crew.to_card("alpha")
    assert any("Name it better." in text for text in crew.requests("builder")[-1].texts("user"))
    assert [text.count("\n+2") for text in crew.requests("reviewer")[-1].texts("user")] == [0, 1]


async def test_request_changes_sends_the_persons_words_and_brings_a_new_card(crew):
    await crew.start()
    first = await crew.to_card("alpha")
    await crew.idle()
    crew.cast.builder = in_order(writes("more.txt", "more"), submit())
    await crew.answer(first, "request changes", "add more too")
    second = await crew.ask("merge")
    assert "add more too" in crew.requests("builder")[-1].texts("user")[-1]
    assert second.subject != first.subject and "2 files" in second.card.text


async def test_new_work_withdraws_the_card_for_the_old(crew):
    await crew.start()
    old = await crew.to_card("alpha")
    await crew.idle()
    crew.cast.ceo = in_order(Call("send_mail", {"to": "builder-1", "body": "Add more."}))
    crew.cast.builder = in_order(writes("more.txt", "more"), submit())
    await crew.say("more")
    await crew.ask("merge", "more.txt")
    assert (await asks.find(old.id)).outcome.startswith("Withdrawn: builder-1 is working on a follow-up.")


async def test_work_with_no_change_is_refused_and_the_builder_is_reminded_once(crew):
    crew.cast.builder = in_order(submit(), "Nothing to do.", "It is there already.")
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("stuck")
    assert "nothing to submit" in crew.results("builder")[0]
    assert sum("without calling submit_work" in text for text in crew.requests("builder")[-1].texts("user")) == 1
    assert (len(crew.requests("builder")), ask.card.code) == (3, "It is there already.")


async def test_a_reviewer_that_gives_no_verdict_never_counts_as_approving(crew):
    crew.cast.reviewer = lambda request: "LGTM, approved!"
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("stuck")
    assert len(crew.requests("reviewer")) == 2
    crew.cast.reviewer = in_order(verdict("approve"))
    await crew.answer(ask, "try again")
    await crew.ask("merge")


async def test_a_builder_that_waits_for_its_managers_answer_is_not_reminded_meanwhile(crew):
    def answers(request):
        asked = request.last.role == "user" and "Which name?" in request.last.text
        return Call("send_mail", {"to": "builder-1", "body": "Call it a."}) if asked else scripts.ceo(request)

    def asks_first(request):
        if any("Call it a." in text for text in request.texts("user")):
            return scripts.builder(request)
        return "Asked." if request.texts("result") else Call("send_mail", {"to": "ceo", "body": "Which name?"})

    crew.cast.ceo, crew.cast.builder = answers, asks_first
    await crew.start()
    await crew.to_card("alpha")
    assert not any("without calling" in text for text in crew.requests("builder")[-1].texts("user"))


async def test_conflict_markers_are_refused_naming_the_file(crew):
    marked = "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> theirs\n"
    crew.cast.builder = in_order(
        writes("docs/a.md", marked), submit(), writes("docs/a.md", "Title\n=======\n"), submit()
    )
    await crew.start()
    await crew.to_card("alpha")
    assert "Conflict markers are still in docs/a.md" in crew.results("builder")[1]


async def test_checks_see_the_commit_and_nothing_else_of_the_builders(crew):
    await source_acts.configure_source(
        crew.owner, crew.source, check="test ! -e a.txt || test -e built.log || test -e ~/mine"
    )
    crew.cast.builder = in_order(lambda request: run(request, "touch a.txt built.log ~/mine"), submit())
    await crew.start()
    await crew.say("please add alpha")
    await crew.ask("stuck")
    assert "the checks failed" in await record.as_text(await crew.issue())


async def test_checks_import_the_changed_package_before_any_other_copy(crew):
    crew.repository.commit({"src/colorsys/__init__.py": "OURS = False\n"})  # named like a module that Python has
    await source_acts.configure_source(
        crew.owner, crew.source, check="python3 -c 'import colorsys; assert colorsys.OURS'"
    )
    crew.cast.builder = in_order(writes("src/colorsys/__init__.py", "OURS = True\n"), submit())
    await crew.start()
    assert "Checks passed" in (await crew.to_card("alpha")).card.text


async def test_set_up_downloads_checks_do_not_and_what_it_leaves_is_not_committed(crew, local_registry):
    fetches = f"git ls-remote {local_registry.url}/git/shout/.git"
    setup = f"{fetches} && mkdir 'deps [1]' && touch 'deps [1]/x' && echo more >> README.md"
    await source_acts.configure_source(crew.owner, crew.source, setup=setup, check=f"test -e deps*/x && ! {fetches}")
    await crew.start()
    assert "1 file," in (await crew.to_card("alpha")).card.text


async def test_a_failed_set_up_is_an_ask_and_is_told_to_the_builder_only_if_a_person_says_so(crew):
    await source_acts.configure_source(crew.owner, crew.source, setup="echo no such package; false")
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("base")
    assert "no such package" in ask.card.code and not crew.requests("builder")
    await crew.answer(ask, "mend")
    assert "no such package" in (await eventually(lambda: crew.requests("builder")))[0].last.text


async def test_a_hanging_check_is_ended_and_counts_as_failed(crew):
    await source_acts.configure_source(crew.owner, crew.source, check="test ! -e alpha.txt || sleep 600")
    await crew.start(check_seconds="1")
    await crew.say("please add alpha")
    assert "after its limit of 1 s" in (await crew.ask("stuck")).card.code


async def test_with_no_sandbox_the_sources_commands_are_approved_once(crew):
    crew.has_sandbox = False
    await crew.start()
    await crew.say("please add alpha and please add beta")
    await crew.issue(1, step="checking")
    await crew.issue(2, step="checking")
    ask = await crew.ask("commands")
    assert "full rights" in ask.card.text and "sh check.sh" in ask.card.code
    await crew.answer(ask, "allow")
    for wish, number in (("alpha", 1), ("beta", 2)):
        await crew.answer(await crew.ask("merge", wish), "merge")
        await crew.issue(number, status="done")
    assert len(await fetch("SELECT FROM ask WHERE kind = 'commands'")) == 1

    await source_acts.configure_source(crew.owner, crew.source, check="true")
    await crew.say("please add gamma")
    await crew.answer(await crew.ask("commands"), "deny")
    assert "did not allow" in (await crew.ask("stuck")).card.text


async def test_with_no_sandbox_an_agents_command_is_an_ask_that_says_so(crew):
    crew.has_sandbox = False
    crew.cast.builder = in_order(lambda request: run(request, "true"))
    await crew.start()
    await crew.say("please add alpha")
    assert "full rights" in (await crew.ask("permission")).card.text


async def test_cancelling_keeps_unmerged_work_on_a_branch_and_says_where(crew):
    crew.cast.builder = in_order(writes("half.txt", "half done"))
    await crew.start()
    await crew.say("please add alpha")
    await crew.ask("stuck")
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    await crew.heard("unmerged work of #1 is kept")
    notes = await record.notes_on(await crew.issue(status="cancelled", step=""))
    (note,) = (note for note in notes if "unmerged work of #1 is kept" in note.text)
    crew.repository.git(*shlex.split(note.text.splitlines()[-1])[1:])
    assert crew.repository.git("show", "pocketcrew/issue-1:half.txt") == "half done"
    assert await asks.open_in(crew.workspace) == []


async def test_a_research_issue_ends_with_the_scouts_report(crew):
    crew.cast.ceo = in_order(
        Call("create_issue", {"title": "Why is it slow?", "description": "Find out."}),
        Call("spawn_agent", {"role": "Scout", "task": "Look.", "issue": "#1"}),
    )
    await crew.start()
    await crew.say("why is it slow?")
    issue = await crew.issue(status="done")
    await crew.idle()
    assert any("The answer is 42." in text for text in crew.requests("ceo")[-1].texts("user"))
    assert "scout-1: The answer is 42." in await record.as_text(issue)
    assert (await crew.agent("scout-1")).retired


async def test_a_huge_record_reaches_the_builder_whole(crew):
    description = "please add alpha " + "x" * 200_000
    crew.cast.ceo = in_order(
        Call("create_issue", {"title": "Add alpha", "description": description}),
        Call("spawn_agent", {"role": "builder", "task": "Build it.", "issue": 1}),
    )
    await crew.start()
    await crew.say("go")
    await crew.ask("merge")
    assert description in crew.requests("builder")[0].last.text


async def test_a_repository_that_has_gone_makes_the_issue_stuck_until_it_is_back(crew):
    moved = crew.repository.path.rename(crew.repository.path.with_name("elsewhere"))
    await crew.start()
    await crew.say("please add alpha")
    ask = await crew.ask("stuck")
    assert "no longer at" in ask.card.text
    moved.rename(crew.repository.path)
    await crew.answer(ask, "try again")
    await crew.ask("merge")


async def test_stopping_during_set_up_and_trying_again_starts_the_builder(crew):
    with Site() as site:
        setup = f"until {site.command('/go')} | grep now; do sleep 0.05; done"
        await source_acts.configure_source(crew.owner, crew.source, setup=setup, hosts=[site.host])
        await crew.start()
        await crew.say("please add alpha")
        await crew.heard("Heard")
        await pause_acts.stop(crew.owner, crew.workspace)
        await crew.answer(await crew.ask("stuck"), "try again")
        site.pages["/go"] = "now"
        await crew.ask("merge")


async def test_a_builder_whose_manager_failed_and_never_answered_is_reminded(crew):
    def fails_once(request):
        raise Failure(500, "Oops")

    def asks_first(request):
        if any("without calling" in text for text in request.texts("user")):
            return scripts.builder(request)
        return "Asked." if request.texts("result") else Call("send_mail", {"to": "ceo", "body": "Which name?"})

    troubled = in_order(Call("read_issues", {}), fails_once)
    crew.cast.ceo = lambda request: (troubled if "Which name?" in str(request.entries) else scripts.ceo)(request)
    crew.cast.builder = asks_first
    await crew.start()
    assert "alpha.txt" in (await crew.to_card("alpha")).card.text


async def test_a_manager_cannot_cancel_a_stuck_issue_by_itself(crew):
    def gives_up(request):
        is_told = request.last.role == "user" and "is stuck" in request.last.text
        return Call("cancel_issue", {"issue": 1, "reason": "Start afresh."}) if is_told else scripts.ceo(request)

    crew.cast.ceo, crew.cast.builder = gives_up, in_order()
    await crew.start()
    await crew.say("please add alpha")
    await crew.heard("is stuck")
    assert "waits for a person" in crew.results("ceo")[-1] and (await crew.issue()).status == "blocked"


@pytest.mark.parametrize("aside", ["git stash -u", "git switch -c side; git add .; git commit -m x; git switch -"])
async def test_a_clone_with_commits_on_the_side_is_not_deleted(crew, aside):
    crew.cast.builder = in_order(lambda request: run(request, f"echo x > half.txt; {aside}"))
    await crew.start()
    await crew.say("please add alpha")
    await crew.answer(await crew.ask("stuck"), "drop it")
    await crew.heard("clone of #1 is kept in")
    assert folders.checkout(crew.settings.home, await crew.issue(step=""), crew.source, "builder").is_dir()


async def test_a_file_name_that_is_not_utf8_gets_its_card_and_lands(crew):
    crew.cast.builder = in_order(lambda request: run(request, r"echo x > $(printf 'caf\351')"), submit())
    await crew.start()
    await crew.answer(await crew.to_card("alpha"), "merge")
    await crew.issue(status="done")
    assert (crew.repository.path / os.fsdecode(b"caf\xe9")).exists()


async def test_a_step_that_breaks_makes_the_issue_stuck_and_says_why(crew):
    (crew.settings.home / "issues").write_text("a file where the folder should be")
    await crew.start()
    await crew.say("please add alpha")
    assert "Not a directory" in (await crew.ask("stuck")).card.text
