"""What depends on the kind of token, on the user's rights and on a repository's rulesets."""

import pytest

from core.base.github import branch_rules, client, pull_requests
from tests.fakes.github import NAME

NO_FORCE = {"type": "non_fast_forward"}


def pull_request_rule(*methods):
    return {"type": "pull_request", "parameters": {"allowed_merge_methods": list(methods)}}


@pytest.fixture
async def api(crew, github):
    async with client.connected(crew.settings, NAME) as connection:
        yield connection


async def test_only_a_branch_that_takes_no_push_from_one_who_could_push_calls_for_pull_requests(github, api):
    async def calls_for_them():
        return await branch_rules.calls_for_pull_requests(api, "main")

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
    github.rules = [pull_request_rule("merge", "rebase")]
    assert await branch_rules.merge_method(api, "main") == "merge"
    github.rules.append({"type": "required_linear_history"})
    assert await branch_rules.merge_method(api, "main") == "rebase"


async def test_a_fine_grained_token_gets_the_jobs_of_actions_with_their_logs(github, api):
    github.is_fine_grained, commit = True, github.git("rev-parse", "main")
    for name, conclusion in {"lint": "success", "tests": "failure", "docs": None}.items():
        github.report(name, conclusion, f"{name} says so", commit)
    found = await pull_requests.checks_on(api, commit)
    assert {each.name: each.state for each in found} == {"lint": "over", "tests": "failed", "docs": "pending"}
    assert "tests says so" in await pull_requests.report_of(api, found[1])


async def test_a_private_members_review_counts_and_a_strangers_does_not(github, api):
    number, github.private_members = github.add_pull("A change", "main"), {"carol"}
    for name in ("carol", "eve"):
        github.review("CHANGES_REQUESTED", "Not so.", by=name, association="CONTRIBUTOR")
    assert [each.text for each in await pull_requests.remarks_on(api, number)] == ["carol asks for changes: Not so."]
