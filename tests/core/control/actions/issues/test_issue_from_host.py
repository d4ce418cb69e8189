"""Issues and pull requests that come in by their address or by a label."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_from_host
from core.control.steps import code_host_outages
from core.control.triggers import code_host_poll as triggers
from core.work.issues import issues
from tests.fakes.github import ADDRESS
from tests.fakes.model import Call
from tests.fakes.scripts import in_order
from tests.waiting import eventually


async def test_a_pasted_issue_is_built_and_its_request_closes_it(crew, github):
    url = f"{ADDRESS}/issues/{github.add_issue('Fruit', 'We want fruit.')}"
    github.items[40]["comments"] += [
        {"id": 1, "user": None, "body": text} for text in ("+1", "+1", "please add apples")
    ]
    crew.cast.ceo = in_order(Call("link_github", {"address": f"{url}#issuecomment-7"}))
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start()
    await crew.say(url)
    await crew.answer(await crew.ask("merge", "apples.txt"), "yes")
    await crew.heard("is a pull request")
    assert github.pull["body"].endswith(f"Closes {url}")
    assert not (await issue_from_host.link(crew.owner, crew.home, crew.settings, url)).facts.is_new


async def test_a_label_takes_on_each_issue_once_a_few_at_a_time_and_always_with_a_card(crew, github, monkeypatch):
    monkeypatch.setattr(triggers, "MOST_OPEN", 1)
    github.add_issue("Not for us", "please add nuts", labels=["bug"])
    for wish in ("apples", "pears"):
        github.add_issue(f"Add {wish}", f"please add {wish}", labels=["crew"])
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("auto", label="crew"))
    await crew.start()
    card = await crew.ask("merge", "by approvers alone")
    assert len(await issues.latest_in(crew.workspace)) == 1
    await crew.answer(card, "Merge")
    await crew.answer(await crew.ask("merge", "Add pears"), "Merge")
    await crew.issue(2, status="done")
    looks = len(github.requests)
    await eventually(lambda: len(github.requests) > looks + 2, "more looks")
    assert [each.title for each in await issues.latest_in(crew.workspace)] == ["Add apples", "Add pears"]


async def test_a_label_that_cannot_be_watched_is_told_of(crew, github):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(label="crew"))
    await crew.start(github_token="ghp_expired")
    assert "Bad credentials" in (await crew.heard("cannot be taken on")).text


async def test_a_labelled_item_that_cannot_be_read_is_told_once_and_holds_up_no_other(crew, github, monkeypatch):
    monkeypatch.setattr(triggers, "MOST_OPEN", 1)
    monkeypatch.setattr(triggers, "UNREADABLE_SECONDS", 0)
    huge = github.add_pull("Vendor everything", "main", labels=["crew"], is_huge=True)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(label="crew"))
    await crew.start()
    await eventually(lambda: github.requests.count(f"GET /repos/acme/shop/pulls/{huge}") > 1, "a second try")
    github.add_issue("Add apples", "please add apples", labels=["crew"])
    await crew.heard("is now #1 Add apples")
    (notice,) = await crew.events("notice")
    assert f"{ADDRESS}/pull/{huge}: GitHub says: Sorry, the diff exceeded" in notice.text


async def test_each_long_outage_is_told_once(crew, github, monkeypatch):
    monkeypatch.setattr(code_host_outages, "TOLD_AFTER_SECONDS", 0.25)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("ask", label="crew"))
    await crew.start()
    for failures, notices in ((2, 0), (6, 1), (6, 2)):
        github.faults += ["outage"] * failures
        looks = len(github.requests) + failures + 2
        await eventually(lambda looks=looks: len(github.requests) >= looks, "GitHub to be back")
        assert len(await crew.events("notice")) == notices
    assert "fault (502). That has held up the labelled issues of shop" in (await crew.events("notice"))[0].text


async def test_a_pull_request_is_reviewed_from_its_diff(crew, github):
    github.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    number = github.add_pull("Sale", "sale")
    await crew.start()
    await issue_from_host.link(crew.owner, crew.home, crew.settings, f"github.com/Acme/Shop/pull/{number}/files")
    await crew.issue(status="done", title="Review: Sale")
    assert "+half price" in "".join(crew.requests("scout")[0].texts("user"))


async def test_the_checks_of_a_teammates_request_are_mended_on_its_branch(crew, github):
    theirs = github.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    url = f"{ADDRESS}/pull/{github.add_pull('Sale', 'sale')}"
    with pytest.raises(Refusal, match="None of its checks has failed"):
        await issue_from_host.link(crew.owner, crew.home, crew.settings, url, "fix")
    github.report("ci", "failure", "please add fixture")
    await crew.start()
    await issue_from_host.link(crew.owner, crew.home, crew.settings, url, "fix")
    await crew.answer(await crew.ask("merge", "fixture.txt"), "Push")
    card = await crew.ask("merge", "requirements")
    assert github.git("rev-parse", "sale^") == theirs and "2 files" in card.card.text
    await crew.answer(card, "Merge")
    await crew.issue(status="done")
    assert github.git("show", "main:sale.txt") == "half price"


@pytest.mark.parametrize(
    ("address", "want", "cause"),
    [
        ("the second one", None, "Give the address"),
        ("https://github.com/other/shop/issues/40", None, "No source of this workspace is github.com/other/shop"),
        ("https://gitlab.com/acme/shop/issues/40", None, "No source"),
        (f"{ADDRESS}/issues/99", None, "Not Found"),
        (f"{ADDRESS}/issues/40", "fix", "That is an issue"),
        (f"{ADDRESS}/pull/41", "fix", "not a fork's"),
    ],
)
async def test_what_cannot_be_linked_says_why(crew, github, address, want, cause):
    github.add_issue("Fruit")
    github.add_pull("Sale", "main", fork="eve")
    with pytest.raises(Refusal, match=cause):
        await issue_from_host.link(crew.owner, crew.home, crew.settings, address, want)
    assert await issues.latest_in(crew.workspace) == []
