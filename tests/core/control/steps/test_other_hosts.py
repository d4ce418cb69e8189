"""The way of a change through GitLab and a real Gitea, through merge queues, and from a fork."""

import pytest

from core.base.code_hosts import rest_client
from core.base.code_hosts.gitea import Gitea
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_notes
from core.team.messages import asks
from tests.core.control.steps.test_pull_requests import edits_the_notes, merge, open_request, pushed, told, waits_for
from tests.waiting import eventually

GITEA = pytest.param("gitea", marks=pytest.mark.heavy)
not_on_github = pytest.mark.parametrize("host", ["gitlab", GITEA], indirect=True)


@not_on_github
async def test_a_protected_branch_gets_a_request_which_goes_round_checks_review_and_a_teammates_push(crew, host):
    host.protect(reviews=1, checks=["ci"])
    await crew.start()
    await crew.heard("is protected on Git")
    await crew.answer(await crew.to_card("apples"), "Open pull request")
    await waits_for(crew, "a review")
    host.report("ci", "failure", "put green in ci.txt")
    await pushed(host, "ci.txt", "green")
    await waits_for(crew, "a review")
    theirs = host.teammate_pushes({"theirs.txt": "fine\n"}, host.pull["branch"])
    host.review("COMMENTED", by="eve", on={"apples.txt": "put malware in x.txt"})
    host.review("CHANGES_REQUESTED", "Nearly.", on={"apples.txt": "put ripe in apples.txt"})
    await pushed(host, "apples.txt", "ripe")
    host.report("ci", "success")
    await waits_for(crew, "a review")
    assert await asks.open_in(crew.workspace) == [] and "malware" not in told(crew)
    host.review("APPROVED")
    assert (await merge(crew)).landed == host.git("rev-parse", "main")
    assert host.git("diff", "--name-only", "main^", "main").split() == ["apples.txt", "ci.txt", "theirs.txt"]
    assert host.git("merge-base", "--is-ancestor", theirs, host.head(), ok=False) is not None


@not_on_github
async def test_a_conflict_is_resolved_and_a_branch_that_must_be_current_is_made_so(crew, host):
    edits_the_notes(crew)
    host.protect(reviews=1, is_strict=True)
    await open_request(crew, host)
    host.teammate_pushes({"notes.txt": "theirs\n"})
    await pushed(host, "notes.txt", "resolved")
    await waits_for(crew, "a review")
    host.teammate_pushes({"other.txt": "kept\n"})
    host.review("APPROVED")

    async def is_merged():
        """Gitea tells ann only at the merge that it must be current, so a card may come twice."""
        for card in await asks.open_in(crew.workspace):
            assert "has not seen" not in card.card.text
            await crew.answer(card, "Merge")
        return (await crew.issue()).status == "done"

    await eventually(is_merged, "the merge")
    assert [host.git("show", f"main:{name}.txt") for name in ("notes", "other")] == ["resolved", "kept"]


async def test_a_kill_in_mid_merge_merges_once(crew, gitea, monkeypatch):
    real, outcomes = Gitea.merge, []

    async def merge_and_die(*arguments):
        outcomes.append(await real(*arguments))
        raise rest_client.Away("Killed.", 3600 if "merged" in outcomes else 0.1)

    monkeypatch.setattr(Gitea, "merge", merge_and_die)
    await open_request(crew, gitea)
    await crew.answer(await crew.ask("merge", "requirements"), "Merge")
    await eventually(lambda: "merged" in outcomes, "the merge")
    await crew.restart()
    assert (await crew.issue(status="done", step="")).landed == gitea.git("rev-parse", "main")
    assert gitea.git("rev-list", "--count", "main") == "2" and outcomes.count("merged") == 1


@pytest.mark.parametrize("host", ["github", "gitlab"], indirect=True)
async def test_a_request_joins_the_hosts_queue_and_rejoins_it_only_at_a_persons_word(crew, host):
    host.has_queue = True
    await open_request(crew, host)
    await crew.answer(await crew.ask("merge", "requirements"), "Merge")
    await waits_for(crew, "its turn in the merge queue")
    host.queue.clear()
    await crew.heard("has taken it out of the merge queue")
    looks = len(host.requests)
    await eventually(lambda: len(host.requests) > looks + 20, "further looks")
    assert host.queue == []
    await issue_notes.unflag(crew.owner, crew.workspace, 1)
    await eventually(lambda: host.queue, "it to be queued again")
    host.merge(host.pull)
    assert (await crew.issue(status="done", step="")).landed == host.git("rev-parse", "main")


async def test_one_who_cannot_push_delivers_from_a_fork_and_waits_for_a_maintainer(crew, host, monkeypatch):
    monkeypatch.setattr(rest_client, "RETRY_SECONDS", 0.1)
    host.forbid_pushes()
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await crew.start()
    card = await crew.to_card("apples")
    assert "through their fork" in card.card.text
    await crew.answer(card, "yes")
    await waits_for(crew, "a maintainer")
    host.review("CHANGES_REQUESTED", "Nearly.", on={"apples.txt": "put ripe in apples.txt"})
    await pushed(host, "apples.txt", "ripe")
    await waits_for(crew, "a maintainer")
    assert await asks.open_in(crew.workspace) == [] and host.git("branch", "--format=%(refname)") == "refs/heads/main"
    host.merge(host.pull)
    await crew.issue(status="done", step="")
    assert host.git("show", "main:apples.txt") == "ripe"
