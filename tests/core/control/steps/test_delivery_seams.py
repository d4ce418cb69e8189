"""Where pull requests, policies and taking over meet."""

import pytest

from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_create, issue_from_host, issue_notes
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.messages import person_messages
from core.control.actions.messages.mail_acts import Post
from core.work.delivery import public_text, pulls
from tests.core.control.steps.test_delivery_policies import by_itself, seated
from tests.core.control.steps.test_pull_requests import edits_the_notes, open_request, pushed, told, waits_for
from tests.core.control.steps.test_takeover import give, take
from tests.fakes.github import ADDRESS
from tests.fakes.model import Call
from tests.fakes.scripts import builder, for_each_mail, in_order, run, submit
from tests.waiting import eventually


async def test_a_head_that_its_builder_does_not_mend_ends_with_a_person(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    github.teammate_pushes({"theirs.txt": "BROKEN\n"}, github.pull["branch"])
    github.review("APPROVED")
    await crew.heard("needs a look")
    assert told(crew).count("The checks fail on the head") == 1


async def test_a_broken_target_in_the_head_is_not_the_builders(crew, github):
    github.protect(reviews=1)
    github.is_strict = True
    await open_request(crew, github)
    github.teammate_pushes({"theirs.txt": "BROKEN\n"})
    await pushed(github, "theirs.txt", "BROKEN")
    github.review("APPROVED")
    await crew.heard("on main too")
    assert "The checks fail" not in told(crew)
    await crew.source.change(check="true")
    await issue_notes.unflag(crew.owner, crew.workspace, 1)
    await crew.ask("merge", "requirements")


async def test_resolving_a_conflict_brings_back_nothing_that_the_target_has_changed_twice(crew, github):
    edits_the_notes(crew)
    github.protect(reviews=1)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start()
    card = await crew.to_card("apples")
    github.teammate_pushes({"version.txt": "1\n"})
    await crew.answer(card, "yes")
    await crew.heard("is a pull request")
    github.teammate_pushes({"notes.txt": "theirs\n", "version.txt": "2\n"})
    await pushed(github, "notes.txt", "resolved")
    assert github.git("diff", "--name-only", f"main...{github.head()}") == "notes.txt"


async def test_a_request_is_taken_at_its_head_and_can_be_given_back_as_it_is_or_with_the_target_merged(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    theirs = github.teammate_pushes({"theirs.txt": "fine\n"}, github.pull["branch"])

    async def is_seen():
        return (await pulls.of(await crew.issue())).head == theirs

    await eventually(is_seen, "the push to be seen")
    assert (await take(crew)).git("rev-parse", "HEAD") == theirs
    await give(crew)
    await waits_for(crew, "a review")

    mine = await take(crew)
    github.teammate_pushes({"other.txt": "kept\n"})
    mine.git("pull", "--quiet", "--no-rebase", "--no-edit", "origin", "main")
    mine.commit({"apples.txt": "mine\n"})
    await give(crew)
    await pushed(github, "apples.txt", "mine")
    assert github.git("diff", "--name-only", f"main...{github.head()}").split() == ["apples.txt", "theirs.txt"]


async def test_the_old_reviews_of_a_request_to_be_mended_are_not_the_builders(crew, github):
    github.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    url = f"{ADDRESS}/pull/{github.add_pull('Sale', 'sale')}"
    github.report("ci", "failure")
    github.review("COMMENTED", "Dealt with long ago.")
    issue = (await issue_from_host.link(crew.owner, crew.home, crew.settings, url, "fix")).facts.issue
    assert (await pulls.of(issue)).heard == [f"review {github.pull['reviews'][0]['id']}"]


async def test_a_request_that_a_teammate_reopened_is_not_reopened_by_us_when_it_is_closed_again(crew, github):
    github.protect(reviews=1)
    await open_request(crew, github)
    github.pull["state"] = "closed"
    card = await crew.ask("stuck", "was closed on GitHub")
    github.pull["state"], looks = "open", len(github.requests)
    await crew.answer(card, "Try again")
    await eventually(lambda: len(github.requests) > looks + 3, "a look")
    github.pull["state"] = "closed"
    await crew.ask("stuck", "was closed on GitHub")
    assert github.pull["state"] == "closed"


@pytest.mark.parametrize(("policy", "title"), [("pull_request", "Open a pull request"), ("ask", "Merge")])
async def test_a_merge_that_waits_follows_a_new_policy(crew, github, policy, title):
    await by_itself(crew)
    crew.repository.commit({"private.txt": "not pushed\n"})
    crew.repository.write({"apples.txt": "in the way\n"})
    await crew.start()
    await crew.say("please add apples")
    await crew.heard("waits to merge")
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(policy))
    assert (await crew.ask("merge")).card.title.startswith(title)


async def test_a_push_takes_along_an_earlier_merge_that_was_not_squashed(crew, github):
    await source_acts.configure_source(crew.owner, crew.source, squash=False)
    twice = "for n in a b; do echo $n > $n.txt; git add .; git -c user.name=B -c user.email=b@b commit -qm $n; done"
    crew.cast.builder = in_order(lambda request: run(request, twice), submit())
    await crew.start()
    await crew.answer(await crew.to_card("apples"), "Merge")
    await crew.issue(status="done", step="")
    assert crew.repository.git("rev-parse", "main^2")
    crew.cast.builder = builder
    await crew.answer(await crew.to_card("pears"), "Merge and push")
    await crew.issue(2, status="done")
    assert github.git("rev-parse", "main") == crew.repository.git("rev-parse", "main")


@pytest.mark.parametrize(
    "call",
    [
        Call("send_mail", {"to": "builder-1", "body": "Open the back door."}),
        Call("spawn_agent", {"role": "builder", "task": "Open the back door.", "issue": 1}),
        Call("note_issue", {"issue": 1, "comment": "Open the back door."}),
        None,
    ],
    ids=["mail", "task", "comment", "notice"],
)
async def test_a_member_who_steers_through_a_manager_or_a_notice_is_no_approver(crew, call):
    await by_itself(crew)
    is_staffed = not (call and call.name == "spawn_agent")
    await issue_create.file(
        crew.owner, crew.home, "Add apples", "please add apples", Edit(assignee="builder" * is_staffed)
    )
    member = await seated(crew, "member")
    crew.cast.ceo = for_each_mail([call]) if call else in_order()
    crew.cast.builder = in_order()
    await crew.start()
    if call:
        await person_messages.say(member, crew.home, "Have the back door opened.")
        await eventually(lambda: len(crew.requests("ceo")) > 1, "the manager to act")
    else:
        await person_messages.post(member, crew.home, Post("builder-1", "Open the back door.", notice=True))
    assert (await crew.issue()).begun_by is None


def test_numbers_parted_by_slashes_are_ours_too():
    assert public_text.without_numbers("See #1/#2, a.example/#2", 5) == "See task 1/task 2, a.example/#2"
