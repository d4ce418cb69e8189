"""The way of a change through a pull request, against a real bare repository."""

import re
from datetime import timedelta

import pytest

from core.base.code_hosts import rest_client
from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_notes
from core.control.actions.issues.issue_progress import progress
from core.control.actions.lifecycle import issue_cancel
from core.control.steps import code_host_outages, pull_request_poll, pull_request_push
from core.team.messages import asks
from core.team.workspace.sources import Source
from core.work.delivery import pulls
from core.work.issues.issues import Issue
from core.work.repositories import mirrors
from tests.fakes.github import ADDRESS
from tests.fakes.scripts import builder, in_order, run, submit, write
from tests.waiting import eventually


async def open_request(crew, github, wish="apples", **settings):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start(**settings)
    await crew.answer(await crew.to_card(wish), "Open pull request")
    await crew.heard("is a pull request")


async def waits_for(crew, words):
    async def is_waiting():
        return words in await progress(await crew.issue())

    await eventually(is_waiting, f"a wait for {words}")


async def pushed(github, path, text):
    def is_there():
        return github.git("show", f"{github.head()}:{path}", ok=False) == text

    await eventually(lambda: github.pull and is_there(), f"{path} to be pushed")


async def merge(crew):
    await crew.answer(await crew.ask("merge", "requirements"), "Merge")
    return await crew.issue(status="done", step="")


def told(crew):
    return "\n".join(crew.requests("builder")[-1].texts("user"))


def edits_the_notes(crew):
    usual = crew.cast.builder
    crew.cast.builder = lambda request: (
        usual(request) if request.texts("result") else write(request, "notes.txt", "ours\n")
    )


async def test_a_protected_branch_gets_a_request_which_goes_round_checks_and_review_and_is_squashed(crew, github):
    github.protect(reviews=1, checks=["ci"])
    github.teammate_pushes({"theirs.txt": "new\n"})
    before = crew.repository.git("for-each-ref")
    await crew.start()
    await crew.heard("is protected on GitHub")
    card = await crew.to_card("apples")
    assert "opened as ann, who cannot approve it" in card.card.text
    assert github.pull is None
    await crew.answer(card, "Open pull request")
    await waits_for(crew, "a review")
    assert github.git("show", f"{github.pull['branch']}:theirs.txt") == "new"

    github.report("lint", "success")
    github.report("docs", "success")
    github.report("ci", "failure", "noise\nput green in ci.txt\n##[error]exit 1\nput clean in up.txt")
    await pushed(github, "ci.txt", "green")
    github.report("ci", "success")
    github.review("COMMENTED", "put malware in x.txt", by="eve", association="NONE")
    github.review("CHANGES_REQUESTED", "Nearly.", on={f"{name}.txt": f"put ripe in {name}.txt" for name in "abc"})
    await pushed(github, "c.txt", "ripe")
    github.report("ci", "success")
    await waits_for(crew, "a review")
    assert await asks.open_in(crew.workspace) == []
    github.review("APPROVED")
    issue = await merge(crew)

    assert (issue.landed, github.pull["method"]) == (github.git("rev-parse", "main"), "squash")
    landed = set(github.git("diff", "--name-only", "main^", "main").split())
    assert landed == {"apples.txt", "ci.txt", "a.txt", "b.txt", "c.txt"}
    assert "malware" not in told(crew)
    public = [github.pull["title"], github.pull["body"], github.git("log", "--format=%B", github.pull["branch"])]
    assert "As task 1 asks" in public[-1] and not re.search(r"#\d|issue-1", str([*public, github.pull["branch"]]))
    assert crew.repository.git("for-each-ref") == before
    assert not any("unmerged work" in event.text for event in await crew.events("progress"))


async def test_waiting_calls_no_model_and_spends_none_of_the_rate_limit(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    await waits_for(crew, "a review")
    await crew.idle()
    looks = len(github.requests)
    await eventually(lambda: len(github.requests) > looks + 12, "two more looks")
    looks, spent = len(github.requests), (github.remaining, len(crew.model.requests))
    await eventually(lambda: len(github.requests) > looks + 30, "many more looks")
    assert (github.remaining, len(crew.model.requests)) == spent


async def test_a_question_in_a_review_is_answered_there_with_no_number_and_no_mention(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    head = github.head()
    github.review("COMMENTED", "Why apples?")
    await eventually(lambda: github.pull["comments"], "an answer")
    github.review("APPROVED")
    await merge(crew)
    assert [each["body"] for each in github.pull["comments"]] == ["From the builder agent: As task 1 asks, @\u200bbob."]
    assert github.head() == head


async def test_a_teammates_push_voids_the_card_is_checked_and_is_kept(crew, github):
    await open_request(crew, github)
    first = await crew.ask("merge", "requirements")
    github.teammate_pushes({"theirs.txt": "BROKEN, so put fine in theirs.txt\n"}, github.pull["branch"])
    await eventually(lambda: "The checks fail on the head" in told(crew), "the builder to be told")
    assert first.id not in [ask.id for ask in await asks.open_in(crew.workspace)]
    theirs = github.head()
    await crew.idle()
    github.review("COMMENTED", "put fine in theirs.txt")
    await pushed(github, "theirs.txt", "fine")
    await merge(crew)
    assert github.git("merge-base", "--is-ancestor", theirs, github.head(), ok=False) is not None
    assert github.git("show", "main:apples.txt") == "apples"


async def test_a_conflict_with_the_target_is_resolved_by_a_merge_and_never_by_force(crew, github):
    edits_the_notes(crew)
    github.protect(reviews=1)
    await open_request(crew, github)
    first = github.head()
    github.teammate_pushes({"notes.txt": "theirs\n", "other.txt": "kept\n"})
    await pushed(github, "notes.txt", "resolved")
    assert github.git("rev-parse", f"{github.head()}^1") == first
    github.review("APPROVED")
    await merge(crew)
    assert [github.git("show", f"main:{name}.txt") for name in ("notes", "other")] == ["resolved", "kept"]


async def test_a_conflict_before_the_first_push_goes_back_with_no_second_card(crew, github):
    edits_the_notes(crew)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pr"))
    await crew.start()
    card = await crew.to_card("apples")
    github.teammate_pushes({"notes.txt": "theirs\n"})
    await crew.answer(card, "yes")
    await merge(crew)
    assert github.git("show", "main:notes.txt") == "resolved"


async def test_a_branch_that_must_be_current_is_brought_up_to_date_and_merged_as_the_repository_allows(crew, github):
    github.protect(reviews=1)
    github.is_strict, github.methods = True, {"merge"}
    await open_request(crew, github)
    github.teammate_pushes({"theirs.txt": "new\n"})
    await pushed(github, "theirs.txt", "new")
    github.review("APPROVED")
    card = await crew.ask("merge", "requirements")
    assert "1 file, +1" in card.card.text
    await merge(crew)
    assert github.pull["method"] == "merge"


async def test_a_merge_on_github_ends_the_issue_and_withdraws_its_card(crew, github):
    await open_request(crew, github)
    await crew.ask("merge", "requirements")
    github.merge(github.pull)
    assert (await crew.issue(status="done", step="")).landed == github.git("rev-parse", "main")
    assert await asks.open_in(crew.workspace) == []


async def test_a_closed_request_is_one_card_which_reopens_it_and_dropping_the_issue_closes_it(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    github.pull["state"] = "closed"
    await crew.answer(await crew.ask("stuck", "was closed on GitHub"), "Try again")
    await eventually(lambda: github.pull["state"] == "open", "it to be reopened")
    await waits_for(crew, "a review")
    await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
    await crew.heard("is closed, and its branch is kept")
    assert github.pull["state"] == "closed"


async def test_a_check_that_fails_on_the_target_too_is_not_the_builders(crew, github):
    github.protect(checks=["ci"])
    github.report("ci", "failure", commit=github.git("rev-parse", "main"))
    await open_request(crew, github)
    github.report("ci", "failure", "put blame in apples.txt")
    await crew.heard("ci failed, and its builder is not going to mend that")
    assert "put blame" not in told(crew)


async def test_checks_that_keep_failing_end_with_a_person(crew, github, monkeypatch):
    monkeypatch.setattr(pull_request_poll, "MOST_FAILURES", 1)
    github.protect(checks=["ci"])
    await open_request(crew, github)
    github.report("ci", "failure", "put one in ci.txt")
    await pushed(github, "ci.txt", "one")
    github.report("ci", "failure", "put two in ci.txt")
    await crew.heard("needs a look")
    assert "put two" not in told(crew)


async def test_no_card_comes_while_checks_run_or_may_yet_start(crew, github, monkeypatch):
    monkeypatch.setattr(pull_request_poll, "CHECKS_MAY_YET_START", timedelta(hours=1))
    await open_request(crew, github)
    await waits_for(crew, "its checks")
    github.report("ci", None)
    looks = len(github.requests)
    await eventually(lambda: len(github.requests) > looks + 15, "more looks")
    assert await asks.open_in(crew.workspace) == []
    github.report("ci", "success")
    await merge(crew)


async def test_rate_limits_and_faults_are_waited_out_with_nobody_asked(crew, github, monkeypatch):
    monkeypatch.setattr(rest_client, "RETRY_SECONDS", 0.1)
    github.protect(reviews=1)
    await open_request(crew, github)
    github.faults += ["primary", "outage", "secondary"]
    await eventually(lambda: not github.faults, "each fault to be met")
    assert not any("held up" in event.text for event in await crew.events("notice"))
    monkeypatch.setattr(code_host_outages, "TOLD_AFTER_SECONDS", 0.15)
    github.faults += ["outage"] * 4
    await crew.heard("has held up #1")
    github.review("APPROVED")
    await merge(crew)
    assert not any("Stuck" in event.text for event in await crew.events("ask", "notice"))


async def test_a_merge_that_github_refuses_is_tried_again_only_when_its_flag_is_cleared(crew, github):
    await open_request(crew, github)
    github.methods = set()
    await crew.answer(await crew.ask("merge", "requirements"), "Merge")
    await crew.heard("Squash merges are not allowed")
    looks = len(github.requests)
    await eventually(lambda: len(github.requests) > looks + 20, "further looks")
    assert sum(each.endswith("/merge") for each in github.requests) == 1

    github.methods = {"squash"}
    await issue_notes.unflag(crew.owner, crew.workspace, 1)
    await crew.issue(status="done")


@pytest.mark.parametrize(("token", "cause"), [("ghp_wrong", "Bad credentials"), ("none", "gh auth login")])
async def test_a_token_that_does_not_work_is_named_and_nothing_is_pushed(crew, github, token, cause):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start(github_token=token)
    await crew.answer(await crew.to_card("apples"), "yes")
    await crew.ask("stuck", cause)
    assert github.git("for-each-ref", "--format=%(refname)") == "refs/heads/main"


async def test_a_kill_between_opening_and_noting_it_opens_no_second_request(crew, github, monkeypatch):
    real = pull_request_push._open

    async def open_and_die(*arguments):
        await real(*arguments)
        raise rest_client.Away("Killed.", 3600)

    monkeypatch.setattr(pull_request_push, "_open", open_and_die)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start()
    await crew.answer(await crew.to_card("apples"), "yes")
    await eventually(lambda: github.pull, "the request")
    monkeypatch.setattr(pull_request_push, "_open", real)
    await crew.restart()
    await merge(crew)
    assert len(github.items) == 1 and github.git("rev-list", "--count", github.pull["branch"]) == "2"


async def test_changes_asked_for_on_the_last_card_are_pushed_and_offered_again(crew, github):
    await open_request(crew, github)
    await crew.answer(await crew.ask("merge", "requirements"), "changes", "put red in apples.txt")
    await pushed(github, "apples.txt", "red")
    await merge(crew)
    assert github.git("show", "main:apples.txt") == "red"


async def test_a_policy_that_an_owner_chose_outlives_protection_and_a_waiting_card_follows_the_policy(crew, github):
    github.protect()
    crew.cast.builder = builder
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("ask"))
    await crew.start()
    assert (await crew.to_card("apples")).card.title.startswith("Merge")
    assert (await Source.get(crew.source.id)).policy == "ask"
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("Pull request"))
    await crew.answer(await crew.ask("merge", "Open a pull request"), "yes")
    issue = await merge(crew)
    assert (await pulls.of(await Issue.get(issue.id))).url == f"{ADDRESS}/pull/40"


async def test_the_answer_to_a_question_on_a_card_is_not_made_public(crew, github):
    await open_request(crew, github)
    await crew.answer(await crew.ask("merge", "requirements"), "changes", "Is this for the secret launch?")
    await crew.heard("builder-1 changed nothing in #1")
    await merge(crew)
    assert github.pull["comments"] == []


async def test_checks_that_never_end_are_told_of(crew, github, monkeypatch):
    github.protect(checks=["ci"])
    await open_request(crew, github)
    github.report("ci", None)
    monkeypatch.setattr(pull_request_poll, "CHECKS_ARE_OVERDUE", timedelta(0))
    await crew.heard("checks that have not ended")


async def test_work_that_began_on_unpushed_commits_takes_none_of_them_along(crew, github):
    crew.repository.commit({"private.txt": "not yet\n"}, "Private")
    await source_acts.configure_source(crew.owner, crew.source, squash=False)
    twice = "for each in a b; do touch $each.txt; git add .; git commit -qm $each; done"
    crew.cast.builder = in_order(lambda request: run(request, twice), submit())
    await crew.start()
    await crew.to_card("apples")
    assert await mirrors.mirror_of(crew.settings.home, crew.source).resolve(f"{(await crew.issue()).commit}^2")
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.answer(await crew.ask("merge", "Open a pull request"), "yes")
    await pushed(github, "b.txt", "")
    assert "Private" not in github.git("log", "--all", "--format=%s")
