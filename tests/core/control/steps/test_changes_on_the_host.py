"""What people do on a real Gitea while a request is under way: they rename, close, reopen and force."""

import pytest

from core.base.system.refusal import Refusal
from core.base.system.settings import with_values
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_from_host
from core.team.messages import asks
from core.work.delivery import pulls
from core.work.issues.issues import Issue
from tests.core.control.steps.test_pull_requests import merge, open_request, pushed
from tests.core.control.steps.test_pull_reviews import REPORT, review_of, summary_with
from tests.waiting import eventually

pytestmark = pytest.mark.heavy


async def offered(crew, gitea):
    await open_request(crew, gitea)
    return await crew.ask("merge", "requirements")


async def test_after_a_rename_of_the_repository_it_merges_knows_the_new_address_and_takes_nothing_on_twice(crew, gitea):
    crew.cast.scout = lambda request: REPORT
    gitea.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    number = gitea.add_pull("Sale", "sale", labels=["crew"])
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request", label="crew"))
    await crew.start()
    review = await crew.ask("review")
    await crew.answer(await crew.to_card("apples"), "yes")
    card = await crew.ask("merge", "requirements")
    gitea.rename()
    await crew.issue(1, link=gitea.address_of(number))
    await crew.answer(review, "Post it")
    await crew.heard("is posted")
    await crew.answer(card, "Merge")
    await crew.issue(2, status="done")
    assert await Issue.count() == 2 and gitea.git("show", "main:apples.txt") == "apples"
    address = gitea.address_of(gitea.add_issue("Pears"))
    filed = await issue_from_host.link(crew.owner, crew.home, crew.settings, address, assignee="nobody")
    assert filed.facts.issue.link == address


async def test_one_that_is_pointed_at_another_branch_is_not_merged_and_is_never_said_to_be_in_ours(crew, gitea):
    gitea.teammate_pushes({"release.txt": "1\n"}, "release")
    card = await offered(crew, gitea)
    gitea.change_pull(base="release")
    await crew.heard("it now goes into release")
    with pytest.raises(Refusal, match="goes into release"):
        await crew.answer(card, "Merge")
    gitea.change_pull(base="main")
    await crew.ask("merge", "requirements")
    assert not (await crew.issue()).flag
    gitea.change_pull(base="release")
    gitea.merge(gitea.pull)
    await crew.heard("Merged into release")


async def test_it_follows_a_rename_of_its_own_branch_and_one_of_the_target_both_there_and_here(crew, gitea):
    await offered(crew, gitea)
    gitea.call("acme", "PATCH", f"branches/{gitea.pull['branch']}", name="apples")
    gitea.call("acme", "PATCH", "branches/main", name="trunk")
    await crew.heard("If main was renamed, rename yours too")
    crew.repository.git("branch", "-m", "main", "trunk")
    await crew.ask("merge", "Into trunk")
    gitea.review("CHANGES_REQUESTED", "put ripe in apples.txt")
    await pushed(gitea, "apples.txt", "ripe")
    await merge(crew)
    assert gitea.git("show", "trunk:apples.txt") == "ripe"
    assert set(gitea.git("branch", "--format=%(refname:short)").split()) == {"apples", "trunk"}


async def test_a_reopening_there_withdraws_the_card_and_one_from_here_brings_back_a_deleted_branch(crew, gitea):
    await offered(crew, gitea)
    branch, head = gitea.pull["branch"], gitea.head()
    gitea.change_pull(state="closed")
    await crew.ask("stuck", "was closed")
    await crew.restart()
    gitea.change_pull(state="open")
    await crew.ask("merge", "requirements")
    assert [each.kind for each in await asks.open_in(crew.workspace)] == ["merge"]
    gitea.call("bob", "DELETE", f"branches/{branch}")
    await crew.answer(await crew.ask("stuck", "was closed"), "Try again")
    await merge(crew)
    assert gitea.git("rev-parse", branch) == head and gitea.git("show", "main:apples.txt") == "apples"


async def test_a_force_push_that_leaves_nothing_gets_no_card_and_others_commits_are_on_every_later_one(crew, gitea):
    await offered(crew, gitea)
    gitea.force_pushes({}, branch := gitea.pull["branch"])
    await crew.heard("has left nothing in it")
    assert await asks.open_in(crew.workspace) == []
    gitea.force_pushes({"pears.txt": "pears\n"}, branch)
    assert pulls.NOT_REVIEWED in (await crew.ask("merge", "pears.txt")).card.text and not (await crew.issue()).flag
    gitea.review("CHANGES_REQUESTED", "put ripe in plums.txt")
    assert pulls.NOT_REVIEWED in (await crew.ask("merge", "plums.txt")).card.text


async def test_a_review_outlasts_a_closing_a_force_push_and_a_wrong_token(crew, gitea):
    await review_of(crew, gitea, {"sale.txt": "half price\n"})
    first = await crew.ask("review")
    gitea.change_pull(state="closed")

    async def has_no_card():
        return not await asks.open_in(crew.workspace)

    await eventually(has_no_card)
    gitea.change_pull(state="open")
    card = await crew.ask("review")
    await crew.restart(gitea_token="expired")
    await crew.answer(card, "Post it")
    await crew.heard("POCKETCREW_GITEA_TOKEN")
    await crew.restart(gitea_token=gitea.gitea.token)
    await crew.heard("is posted")
    head = gitea.force_pushes({"sale.txt": "full price\n"}, "sale")
    assert [await summary_with(gitea, head[:10])] == gitea.comments() and card.id != first.id
    assert len(await crew.events("notice")) == 1


async def test_an_address_on_a_server_that_is_not_set_names_the_setting(crew, gitea):
    unset = with_values(crew.settings, {"gitea_url": ""})
    with pytest.raises(Refusal, match="POCKETCREW_GITEA_URL"):
        await issue_from_host.link(crew.owner, crew.home, unset, f"{gitea.address}/pulls/1")
