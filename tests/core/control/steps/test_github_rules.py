"""What depends on the kind of token, on the user's rights and on a repository's rulesets."""

import pytest

from core.base.code_hosts.protocol import remarks_of_writers, report_of
from core.work.delivery import pulls

NO_FORCE = {"type": "non_fast_forward"}


def pull_request_rule(*methods):
    return {"type": "pull_request", "parameters": {"allowed_merge_methods": list(methods)}}


@pytest.fixture
async def api(crew, github):
    async with await pulls.host_of(crew.settings, crew.source) as connection:
        yield connection


async def test_only_a_branch_that_takes_no_push_from_one_who_could_push_calls_for_pull_requests(github, api):
    async def calls_for_them():
        return await api.forbids_pushes("main") and await api.may_push()

    github.rules = [NO_FORCE]
    assert not await calls_for_them()
    github.rules = [NO_FORCE, NO_FORCE, pull_request_rule("squash")]
    assert await calls_for_them()
    github.rules = []
    github.protect(reviews=1)
    assert await calls_for_them()
    github.may_push = False
    assert not await calls_for_them()


async def test_a_rulesets_merge_methods_are_kept_to(github, api):
    for rule, method in [
        (pull_request_rule("merge", "rebase"), "merge"),
        ({"type": "required_linear_history"}, "rebase"),
    ]:
        github.rules.append(rule)
        github.teammate_pushes({f"{method}.txt": "new\n"}, method)
        await api.merge(await api.pull(github.add_pull("A change", method)))
        assert github.pull["method"] == method


async def test_a_fine_grained_token_gets_the_jobs_of_actions_with_their_logs(github, api):
    github.is_fine_grained, commit = True, github.git("rev-parse", "main")
    for name, conclusion in {"lint": "success", "tests": "failure", "docs": None}.items():
        github.report(name, conclusion, f"{name} says so", commit)
    found = await api.checks_of(await api.pull(github.add_pull("A change", "main")))
    assert {each.name: each.state for each in found} == {"lint": "over", "tests": "failed", "docs": "pending"}
    assert "tests says so" in await report_of(api, found[1])


async def test_a_private_members_review_counts_and_a_strangers_does_not(github, api):
    number, github.writers = github.add_pull("A change", "main"), {"carol"}
    for name in ("carol", "eve"):
        github.review("CHANGES_REQUESTED", "Not so.", by=name, association="CONTRIBUTOR")
    assert [each.author for each in await remarks_of_writers(api, number)] == ["carol"]
