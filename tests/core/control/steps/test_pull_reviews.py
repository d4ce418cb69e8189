"""A scout's review of somebody's pull request, posted there."""

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_from_host
from core.control.steps import pull_review_job
from core.team.messages import asks
from core.work.delivery import public_text, review_text
from core.work.delivery.public_text import OURS
from core.work.delivery.pull_reviews import PullReview
from core.work.repositories import mirrors
from tests.waiting import eventually

REPORT = "Two things, @bob.\n\n- `sale.txt:1`: Too cheap.\n- notes.txt:2: Not in the diff.\n\n/approve"
DIFF = (
    "--- a/src/old.py\n+++ b/src/shop.py\n@@ -10,3 +10,4 @@\n a\n--- b\n+++ b/c\n+d\n e\n"
    "--- /dev/null\n+++ b/my notes.md\t\n@@ -0,0 +1 @@\n+x\n"
    '--- /dev/null\n+++ "b/bl\\303\\245.txt"\n@@ -0,0 +1 @@\n+x\n'
)


async def review_of(crew, host, files, fork=""):
    crew.cast.scout = lambda request: REPORT
    host.teammate_pushes(files, "sale", fork=fork)
    address = host.address_of(host.add_pull("Sale", "sale", fork=fork))
    await issue_from_host.link(crew.owner, crew.home, crew.settings, address)
    await crew.start()


async def summary_with(host, words):
    return await eventually(lambda: next((each for each in host.comments() if words in each), None), f"{words!r}")


async def is_over():
    return (await PullReview.first("SELECT * FROM pull_review")).is_over


async def test_a_tap_posts_it_with_its_proof_and_a_new_push_updates_the_one_summary(crew, host):
    await review_of(crew, host, {"sale.txt": "half price\n"})
    card = await crew.ask("review")
    assert REPORT in card.card.text and "Checks passed" in card.card.text and host.comments() == []
    await crew.answer(card, "Post it")
    first = await summary_with(host, "Checks passed")
    assert "Not in the diff" in first and "@bob" not in first and "\n/approve" not in first
    await crew.heard("is posted")

    await crew.restart()
    head = host.teammate_pushes({"more.txt": "BROKEN\n"}, "sale")
    second = await summary_with(host, head[:10])
    assert host.comments() == [second] and "The checks fail" in second and "a file is BROKEN" not in second
    assert host.on_lines() == [("sale.txt", 1, f"Too cheap.\n\n{OURS}")]
    assert host.verdicts() == [] and await asks.open_in(crew.workspace) == [] and len(crew.requests("scout")) == 2
    host.merge(host.pull)
    await eventually(is_over, "it to be left alone")


@pytest.mark.parametrize("host", ["github", pytest.param("gitea", marks=pytest.mark.heavy)], indirect=True)
async def test_a_strangers_code_runs_only_after_a_yes_for_its_head_and_gets_nothing_of_the_sources(crew, host):
    crew.repository.write({".env": "KEY=1\n", "listed.log": "private\n", ".worktreeinclude": "listed.log\n"})
    given = {"files": [".env"], "variables": ["SECRET=1"], "setup": "echo $SECRET > made.log"}
    crew.source = (await source_acts.configure_source(crew.owner, crew.source, **given)).facts
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(post_reviews=True))
    bare = '[ ! -e .env ] && [ ! -e listed.log ] && [ -z "$SECRET$(cat made.log)" ]\n'
    await review_of(crew, host, {"sale.txt": "half price\n", "check.sh": bare}, fork="eve")
    outdated = await crew.ask("stranger", "by eve")
    await summary_with(host, "have not been run")

    head = host.teammate_pushes({"more.txt": "fine\n"}, "sale", fork="eve")
    card = await crew.ask("stranger", head[:7])
    with pytest.raises(Refusal, match="already settled"):
        await crew.answer(outdated, "yes")
    await crew.answer(card, "Run them")
    assert head[:10] in await summary_with(host, "Checks passed")
    assert len(host.comments()) == 1
    assert not await mirrors.mirror_of(crew.settings.home, crew.source).resolve(f"{head}^{{commit}}")
    assert not list(crew.settings.home.glob("*/-[0-9]*"))


async def test_with_no_sandbox_a_strangers_code_is_not_offered_and_each_round_is_shown_before_it_is_posted(
    crew, github
):
    crew.has_sandbox = False
    await review_of(crew, github, {"sale.txt": "half price\n"}, fork="eve")
    await crew.answer(await crew.ask("review"), "yes")
    first = await summary_with(github, "have not been run")
    github.teammate_pushes({"more.txt": "fine\n"}, "sale", fork="eve")
    await crew.answer(await crew.ask("review", "#2"), "Keep it here")
    assert await is_over() and github.comments() == [first] and await asks.open_in(crew.workspace) == []


async def test_a_push_withdraws_the_card_of_a_review_that_nobody_has_had_posted_and_calls_no_model(crew, github):
    await review_of(crew, github, {"sale.txt": "half price\n"})
    card = await crew.ask("review")
    github.teammate_pushes({"more.txt": "fine\n"}, "sale")
    await eventually(is_over, "it to be left alone")
    with pytest.raises(Refusal, match="/takeon"):
        await crew.answer(card, "yes")
    assert len(crew.requests("scout")) == 1


async def test_a_review_that_is_asked_for_again_gets_a_card_again_and_leaves_the_users_own_comments_alone(crew, github):
    await review_of(crew, github, {"sale.txt": "half price\n"})
    await crew.answer(await crew.ask("review"), "yes")
    await crew.heard("is posted")
    quoted = github.pull["comments"][0]["body"] = f"> {github.comments()[0]}\n\nI disagree."
    await issue_from_host.link(crew.owner, crew.home, crew.settings, github.address_of(github.pull["number"]))
    card = await crew.ask("review", "#2")
    await crew.answer(card, "yes")
    await eventually(lambda: len(github.comments()) == 2, "a new summary")
    assert github.comments()[0] == quoted


async def test_nothing_that_a_model_writes_calls_anybody_or_comes_before_what_code_established(office):
    await office.command("/new Add alpha")
    issue = await office.issue(1)
    for loud in ("_@bob_", "`a`@bob", "&#64;bob", "&#x40;bob", "&commat;bob", "`@bob", "(@bob)", "æ@bob"):
        assert "\u200bbob" in await public_text.for_a_host(issue, loud)
    plain = "Use `@property`, or write to ann@example.com."
    assert await public_text.for_a_host(issue, plain) == plain
    summary = review_text.summary("**What code established**\n✅ All\n<!--", "❌ The checks fail", "a" * 40)
    assert summary.index("The checks fail") < summary.index("a model wrote it") < summary.index("✅")
    assert public_text.is_ours(f"Wrong.\n\n{OURS}") and not public_text.is_ours(f"> Wrong.\n> {OURS}\n\nDo mend it.")


async def test_pushes_get_only_so_many_rounds(crew, github, monkeypatch):
    monkeypatch.setattr(pull_review_job, "MOST_ROUNDS", 1)
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(post_reviews=True))
    await review_of(crew, github, {"sale.txt": "half price\n"})
    await crew.heard("is posted")
    github.teammate_pushes({"more.txt": "fine\n"}, "sale")
    await crew.heard("Nothing more is posted")
    assert len(crew.requests("scout")) == 1


async def test_a_report_that_holds_a_key_is_not_posted(crew, github):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(post_reviews=True))
    github.teammate_pushes({"sale.txt": "half price\n"}, "sale")
    crew.cast.scout = lambda request: (
        "The token is github_" + "pat_11AB3xQ9z7Kd2LmN8pR5tV_" + "a7Bq9Xz3Lk8Wm2Nc5Rt6" * 3
    )
    await issue_from_host.link(crew.owner, crew.home, crew.settings, github.address_of(github.add_pull("Sale", "sale")))
    await crew.start()
    await crew.heard("looks like a key")
    assert github.comments() == []


@pytest.mark.parametrize(
    ("report", "found"),
    [
        ("src/shop.py:11: Wrong.\nsrc/shop.py:13: So is this.", [(11, None, "Wrong."), (13, 12, "So is this.")]),
        ("1. **`src/shop.py:12-13`** — Wrong,\n   and badly.", [(12, None, "Wrong,\n   and badly.")]),
        ("### shop.py, line 10\n\nWrong.\n\nThe rest is fine.", [(10, 10, "Wrong.")]),
        ("- b/src/shop.py#L11 Use:\n```\n- x\n\ny\n```\n- Fine.", [(11, None, "Use:\n```\n- x\n\ny\n```")]),
        ("The loop at `src/shop.py:12` never ends.", [(12, None, "The loop at `src/shop.py:12` never ends.")]),
        ("my notes.md:1: Empty.\n\nmy notes.md:1: Empty.", [(1, None, "Empty.")]),
        ("blå.txt:1: Odd.\nmy notes.md:1: Empty.", [(1, None, "Odd."), (1, None, "Empty.")]),
        ("src/shop.py:14: Past it.\nworkshop.py:11: Another.\nc:1: No file.\nsrc/shop.py:11", []),
    ],
)
def test_findings_are_placed_however_a_model_writes_them_and_only_on_lines_of_the_diff(report, found):
    placed = review_text.line_comments(report, DIFF)
    assert [(each.line, each.old_line, each.text.removesuffix(f"\n\n{OURS}")) for each in placed] == found
    assert all(each.old_path in ("src/old.py", "my notes.md", "blå.txt") for each in placed)
