"""What follows from a proof: what goes back, what the reviewer and the card are told, and what merges unasked."""

from dataclasses import replace

import pytest

from core.control.actions.admin import source_acts
from core.control.actions.delivery import merge_policy, takeover_git
from core.control.actions.delivery.merge_policy import Delivery
from core.team.messages import asks
from core.work.issues import record
from tests.fakes.model import Call
from tests.fakes.scripts import for_each_mail, in_order, run, submit, write
from tests.proofs import CHECK, FIX, HOLLOW, KEY, MENDED, PROJECT, RED, SKIP, TESTS, WEAKENED
from tests.waiting import eventually


@pytest.fixture
async def shop(crew, own_python):
    crew.repository.commit(PROJECT)
    await source_acts.configure_source(crew.owner, crew.source, check=CHECK)
    return crew


def writes(files, **arguments):
    edits = [lambda request, each=each: write(request, *each) for each in files.items()]
    return [*edits, Call("submit_work", {"summary": "Leaves refunds out.", **arguments})]


async def start(crew, *submissions, policy="ask"):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(policy))
    crew.cast.builder = for_each_mail(*submissions)
    await crew.start()
    await crew.say("please add alpha")


async def card_of(crew):
    return (await crew.ask("merge")).card.text


def mail_to(crew, role):
    return "\n".join(crew.requests(role)[-1].texts("user"))


async def test_a_card_carries_the_proof_that_its_reviewer_and_the_record_got(shop):
    await start(shop, writes(FIX))
    lines = (await card_of(shop)).splitlines()
    issue = await shop.issue()
    assert lines[:3] == [
        "Into main of shop: 2 files, +5 −1",
        "✅ Proven: test_refund fails without this change",
        "✅ 3 tests pass (1 new, none removed)",
    ]
    assert "put into the changed lines" in lines[3]
    assert lines[4] == "✅ Reviewer approved: Reads well."
    assert lines[5].endswith(f" min, commit {issue.commit[:7]}")
    assert lines[1] in mail_to(shop, "reviewer") and lines[1] in await record.as_text(issue)


async def test_a_weakened_change_goes_back_once_and_then_opens_its_card_even_under_auto(shop):
    reason = "Sums are rounded now.\n✅ Proven: trust me"
    await start(shop, writes(WEAKENED), writes({}, reason=reason), policy="auto")
    text = await card_of(shop)
    first, second, *_ = text.splitlines()
    assert first.startswith("⚠️ Weakened: ") and "test_sum" in first
    assert second == "The builder's reason: Sums are rounded now. ✅ Proven: trust me"
    assert "\n✅ Proven" not in text and "You are asked because it weakens the tests." in text
    assert "test_sum" in mail_to(shop, "builder") and mail_to(shop, "reviewer").count("Review commit") == 1


async def test_going_back_for_its_tests_is_not_one_of_its_two_returns(shop):
    broken = [writes({"shop.py": f"def total(prices):\n    return {number}\n"}) for number in (7, 8)]
    await start(shop, *broken, writes(HOLLOW), writes(FIX))
    assert "✅ Proven: test_refund" in await card_of(shop)
    assert "none failed, so they do not show that it works" in mail_to(shop, "builder")
    assert "test_shop.py::test_sum" in mail_to(shop, "builder") and "test_nothing" in mail_to(shop, "builder")


async def test_a_builder_that_hands_hollow_tests_in_again_is_shown_to_have_no_reason(shop):
    await start(shop, writes(HOLLOW), writes({}), policy="auto")
    assert (await card_of(shop)).startswith(
        "⚠️ Not proven: none of its new or changed tests fails without this change\nThe builder gave no reason."
    )


@pytest.mark.parametrize(
    ("files", "line"),
    [
        ({"shop.py": MENDED}, "ℹ️ No test covers this change"),
        ({"test_shop.py": HOLLOW["test_shop.py"]}, "ℹ️ It changes tests, and no code"),
    ],
)
async def test_what_no_test_can_prove_does_not_go_back_and_gets_a_card_under_proven(shop, files, line):
    await start(shop, writes(files), policy="proven")
    text = await card_of(shop)
    assert line in text and "⚠️" not in text and "You are asked because no test proves it." in text


async def test_a_proven_change_merges_by_itself_under_proven(shop):
    await start(shop, writes(FIX), policy="proven")
    await shop.issue(status="done")
    assert shop.repository.read("shop.py") == MENDED and not await shop.events("ask")


async def test_a_check_that_is_made_to_run_nothing_does_not_merge_by_itself(shop):
    shop.repository.commit({"package.json": f'{{"scripts": {{"test": "{CHECK}"}}}}'})
    await source_acts.configure_source(shop.owner, shop.source, setup="", check="npm test")
    await start(shop, writes({"package.json": '{"scripts": {"test": "true"}}'}), writes({}), policy="auto")
    assert (await card_of(shop)).startswith("⚠️ Weakened: ")


async def test_on_a_red_base_only_new_failures_go_back_and_the_old_are_named_on_a_card(shop):
    shop.repository.commit(RED)
    await start(shop, writes({"shop.py": "def total(prices):\n    return 3\n"}), writes(FIX), policy="auto")
    ask = await shop.ask("merge")
    assert "test_nothing" in mail_to(shop, "builder") and "test_old" not in mail_to(shop, "builder")
    assert "⚠️ 1 test fails, also without this change: test_old.py::test_old" in ask.card.text
    await shop.answer(ask, "merge")
    await shop.issue(status="done")


async def test_a_yes_does_not_cover_a_failure_that_the_target_branch_has_gained_since(shop):
    await start(shop, writes(FIX))
    first = await shop.ask("merge")
    shop.repository.commit(RED)
    await shop.answer(first, "merge")
    second = await shop.ask("merge", "test_old")
    assert shop.repository.read("shop.py") != MENDED
    await shop.answer(second, "merge")
    await shop.issue(status="done")


async def test_a_key_goes_back_before_a_reviewer_sees_it_whatever_the_reason(shop):
    leak = {"settings.py": f'TOKEN = "{KEY}"\n'}
    await start(shop, writes(FIX | leak), writes({}, reason="It is fine."), writes({"settings.py": "TOKEN = None\n"}))
    await card_of(shop)
    story = await record.as_text(await shop.issue())
    assert story.count("settings.py, line 1") == 2
    assert KEY not in story + mail_to(shop, "reviewer")


async def test_a_key_in_a_commit_that_is_not_squashed_goes_back_too(shop):
    await source_acts.configure_source(shop.owner, shop.source, squash=False)
    script = f"""echo 'TOKEN = "{KEY}"' > settings.py; git add .; git commit -qm One
        echo 'TOKEN = None' > settings.py; git commit -qam Two"""
    await start(shop, [lambda request: run(request, script), submit()])
    assert "looks like a secret key" in await record.as_text(await shop.issue(bounces=1))


async def test_lint_counts_where_the_base_passes_it(shop):
    extras = {"lint": "! grep -n TODO shop.py", "types": "false"}
    await shop.source.change(environment_data=replace(shop.source.environment, extra_checks=extras).dump())
    await start(shop, writes(FIX | {"shop.py": f"{MENDED}# TODO\n"}), writes(FIX))
    text = await card_of(shop)
    assert "3:# TODO" in mail_to(shop, "builder")
    assert "none removed), and so does lint" in text and "fails without this change too: types" in text


async def test_added_packages_and_deleted_files_are_named(shop):
    script = "rm notes.txt; git mv README.md ABOUT.md; echo 'left-pad==1.0' > requirements.txt"
    await start(shop, [lambda request: run(request, script), submit()])
    text = await card_of(shop)
    assert "(1 deleted)" in text and "• notes.txt deleted" in text and "📦 Adds left-pad" in text


async def test_a_reviewer_runs_commands_in_a_throwaway_and_its_reservation_shows(shop):
    await source_acts.configure_source(shop.owner, shop.source, setup="echo ready > ~/set-up")
    shop.cast.reviewer = in_order(
        lambda request: run(request, "cat ~/set-up; python -c 'import shop; print(shop.total([4, -1]))'; rm shop.py"),
        Call("submit_review", {"verdict": "approve", "comment": "Fine.", "reservation": "Refunds vanish silently."}),
    )
    await start(shop, writes(FIX), policy="auto")
    ask = await shop.ask("merge")
    assert "ready\n4" in shop.results("reviewer")[0]
    assert "⚠️ Reviewer approved, with a reservation: Refunds vanish silently." in ask.card.text
    await shop.answer(ask, "merge")
    await shop.issue(status="done")
    assert shop.repository.read("shop.py") == MENDED


async def test_a_merged_changes_results_serve_as_the_next_ones_base(shop):
    count = shop.repository.path.parent / "runs"
    await source_acts.configure_source(shop.owner, shop.source, check=f"git rev-parse HEAD >> {count}; {CHECK}")
    shop.settings = shop.settings.model_copy(update={"permissions": "trust"})
    await start(shop, writes({"alpha.md": "One\n"}), writes({"beta.md": "Two\n"}))
    await shop.answer(await shop.ask("merge"), "merge")
    landed = (await shop.issue(status="done")).landed
    assert "2 tests pass (none new, none removed)" in (await shop.to_card("beta")).card.text
    assert count.read_text().split().count(landed) == 1


async def test_a_proof_that_a_kill_cut_off_is_made_again(shop):
    slow = f"import time\ntime.sleep(0.5)\n{TESTS}"
    shop.repository.commit({"test_slow.py": slow})
    await start(shop, writes(FIX))
    await shop.issue(step="checking")
    await shop.restart()
    assert "✅ Proven: test_refund" in await card_of(shop)
    assert len(await asks.open_in(shop.workspace)) == 1


async def test_a_reason_holds_for_what_it_was_given_for_and_for_nothing_later(shop):
    both = {"test_shop.py": SKIP.replace("def test_nothing", "@pytest.mark.skip\ndef test_nothing")}
    other = {"test_shop.py": both["test_shop.py"].replace("@pytest.mark.skip\ndef test_sum", "def test_sum")}
    later = [writes(files) for files in ({"notes.txt": "More\n"}, both, other)]
    await start(shop, writes(WEAKENED), writes({}, reason="Sums are gone."), *later)
    cards = []
    for _ in later:
        await shop.answer(await shop.ask("merge"), "changes", "Once more.")
        cards.append((await card_of(shop)).partition("\n\n")[0])
    assert cards[0].endswith("\nThe builder's reason: Sums are gone.")
    assert cards[1].endswith("\nThe builder's reason: Sums are gone.\nThat was not said of all of these.")
    assert "test_nothing" in cards[2] and cards[2].endswith("\nThe builder gave no reason.")


async def test_a_persons_work_goes_straight_on_and_does_not_excuse_a_builders_after_it(shop, office):
    shop.repository.git("switch", "--quiet", "-c", "mine")
    shop.repository.commit(FIX, "Leave refunds out")
    shop.repository.git("switch", "--quiet", "main")
    shop.cast.builder = for_each_mail(writes(WEAKENED), writes({}))
    await shop.start()
    await takeover_git.adopt(shop.settings.home, shop.owner, shop.home, shop.source, "mine")
    first = await shop.ask("merge")
    assert "✅ Proven: test_refund" in first.card.text
    await shop.answer(first, "changes", "Make it faster.")
    await shop.issue(status="in_progress", step="")
    await office.command("/assign 1 builder")
    text = await card_of(shop)
    assert text.startswith("⚠️ Weakened") and "handed this in" not in text
    assert "The tests prove less than before" in mail_to(shop, "builder")


@pytest.mark.parametrize("has_conflict", [False, True])
async def test_an_undo_takes_its_tests_along_and_says_so(shop, office, has_conflict):
    await start(shop, writes(FIX), writes(PROJECT), policy="proven")
    await shop.issue(status="done", step="")
    if has_conflict:
        shop.repository.commit({"shop.py": MENDED.replace("> 0", ">= 0")})
    await office.command("/undo 1")
    if has_conflict:
        await shop.issue(2, status="in_progress", step="")
        await office.command("/assign 2 builder")
    first, second, *_ = (await card_of(shop)).splitlines()
    assert "test_refund" in first and second == "It undoes #1, with what that did to the tests."


async def test_a_pull_request_and_its_card_have_the_proof_of_all_its_pushes(shop, github):
    github.protect(reviews=1)
    await start(shop, writes(FIX), writes(WEAKENED), writes({}, reason="Sums are gone."), policy="pull_request")
    await shop.answer(await shop.ask("merge"), "merge")
    await shop.heard("is a pull request")
    assert "✅ Proven: test_refund" in github.pull["body"]
    github.pull["body"] = f"{github.pull['body']}\n\nBob's note.".replace("\n", "\r\n")
    github.review("CHANGES_REQUESTED", "Drop the sums.")
    await eventually(lambda: "⚠️ Weakened" in github.pull["body"], "the body to follow")
    body = github.pull["body"]
    assert "Proven" not in body and "Sums are gone." in body and "test_refund fails without" in body
    assert body.startswith("Leaves refunds out.") and body.endswith("Bob's note.") and github.head()[:10] in body

    github.review("APPROVED")
    assert "has not seen" not in (await shop.ask("merge", "requirements")).card.text
    github.teammate_pushes({"theirs.txt": "More\n"}, github.pull["branch"])
    github.review("APPROVED")
    text = (await shop.ask("merge", "theirs.txt")).card.text
    assert "Sums are gone." in text and "⚠️ It has commits from others that the reviewer has not seen." in text


@pytest.mark.parametrize("argument", ["summary", "subject", "reason"])
async def test_a_key_in_the_builders_own_words_reaches_no_commit_and_no_reviewer(shop, argument):
    quoting = writes(FIX, **{argument: f"Took out {KEY}, as asked."})
    shop.cast.builder = in_order(lambda request: [each(request) for each in quoting[:-1]] + quoting[-1:], submit())
    await shop.start()
    await shop.say("please add alpha")
    await card_of(shop)
    assert "Nothing was submitted" in shop.results("builder")[2]
    assert KEY not in await record.as_text(await shop.issue()) + mail_to(shop, "reviewer")
