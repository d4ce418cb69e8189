"""Approved changes are checked together, and each still lands once, on a commit that has passed."""

import asyncio

import pytest

from core.control.actions.admin import source_acts
from core.control.actions.agents import pause_acts
from core.control.actions.delivery import merge_policy, takeover_acts, undo_acts
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.lifecycle import issue_cancel
from core.control.steps import merge_finish, merge_queue, merge_waits
from core.team.messages import asks
from core.work.delivery import merges, pushes, target_branch
from core.work.proof import blame, checks
from tests.fakes import scripts
from tests.fakes.scripts import run, submit
from tests.proofs import CHECK, PROJECT, RED
from tests.waiting import eventually

WISHES = ("alpha", "beta", "gamma", "delta")


@pytest.fixture
def tried(monkeypatch):
    """Each run of the checks in the merge queue, as its commit and whether it passed."""
    runs, attempt = [], checks.attempt

    async def noted(context, commit, *arguments):
        result = await attempt(context, commit, *arguments)
        if context.folder.name.startswith("merges"):
            runs.append((commit, not result.failed))
        return result

    monkeypatch.setattr(checks, "attempt", noted)
    return runs


def builds(crew, **commands):
    """For the wishes that are named, the builder runs that command. Nobody mends what comes back."""

    def builder(request):
        if "was not merged" in "".join(request.texts("user")):
            return "Done."
        command = commands.get(scripts.wish_of(request))
        if not command:
            return scripts.builder(request)
        return "Done." if request.texts("result") else [run(request, command), submit()]

    crew.cast.builder = builder


async def cards_for(crew, wishes=WISHES):
    await crew.start()
    await crew.say(", ".join(f"please add {wish}" for wish in wishes))
    return [await crew.ask("merge", f"Add {wish}") for wish in wishes]


async def approve(crew, cards, theirs=None):
    """At one moment, and on a branch that has moved, so that all of them are one batch."""
    await pause_acts.pause(crew.owner, crew.workspace)
    for card in cards:
        await crew.answer(card, "merge")
    if theirs != {}:
        crew.repository.commit(theirs or {"theirs.txt": "x"})
    await pause_acts.resume(crew.owner, crew.workspace)


async def until_empty(crew):
    async def is_empty():
        return not await merges.queue_of(crew.source.id)

    await eventually(is_empty, "the queue to be empty")


def landed(crew):
    return [subject.removeprefix("Add ") for subject in crew.repository.subjects()[::-1] if subject.startswith("Add")]


def moves(crew):
    """The commits that we have moved the branch to."""
    entries = crew.repository.git("reflog", "--format=%H %gs", "main").splitlines()[::-1]
    return [entry.split()[0] for entry in entries if " merge" in entry]


def during_the_first_check(monkeypatch, act):
    screen, acts = blame.screen, [act]

    async def interrupted(*arguments):
        if acts:
            await acts.pop()()
        return await screen(*arguments)

    monkeypatch.setattr(blame, "screen", interrupted)


async def test_they_take_one_check_land_as_their_own_commits_and_one_can_be_undone(crew, tried):
    await approve(crew, await cards_for(crew))
    issues = [await crew.issue(number, status="done") for number in (1, 2, 3, 4)]
    assert landed(crew) == list(WISHES)
    assert [issue.landed for issue in issues] == crew.repository.git("rev-list", "--reverse", "-4", "main").split()
    assert tried == [(issues[-1].landed, True)] and moves(crew) == [issues[-1].landed]
    undo = (await undo_acts.undo(crew.owner, crew.home, 2)).facts
    await crew.answer(await crew.ask("merge", "Revert"), "merge")
    await crew.issue(undo.number, status="done")
    assert [(crew.repository.path / f"{wish}.txt").exists() for wish in WISHES] == [True, False, True, True]


async def test_of_two_that_fail_only_together_the_later_goes_back_and_a_conflict_waits_its_turn(crew, tried):
    crew.repository.commit({"check.sh": "! { test -e alpha.txt && test -e gamma.txt; }"})
    builds(crew, beta="echo beta > notes.txt", delta="echo delta > notes.txt")
    await approve(crew, await cards_for(crew, (*WISHES, "omega")))
    await until_empty(crew)
    assert landed(crew) == ["alpha", "beta", "omega"]
    assert {(commit, True) for commit in moves(crew)} <= set(tried)
    await crew.heard("#3 was not merged: the checks fail on top of the latest main")
    await crew.heard("#4 was not merged: it conflicts with main in notes.txt")


async def test_a_change_is_not_sent_back_for_a_conflict_with_one_that_never_lands(crew):
    builds(crew, alpha="echo alpha > notes.txt", beta="echo beta > notes.txt")
    await approve(crew, await cards_for(crew, WISHES[:3]), {"check.sh": "! grep -q alpha notes.txt"})
    await until_empty(crew)
    assert landed(crew) == ["beta", "gamma"]


@pytest.mark.heavy
async def test_on_a_red_base_nobody_is_blamed_and_all_land_together_once_it_is_mended(crew, tried):
    await approve(crew, await cards_for(crew, WISHES[:3]), {"old.txt": "BROKEN"})
    for number in (1, 2, 3):
        await crew.issue(number, broken_base=crew.repository.git("rev-parse", "main"))
    assert [ask.kind for ask in await asks.open_in(crew.workspace)] == ["base"]
    tried.clear()
    crew.repository.commit({"old.txt": "fine"})
    await until_empty(crew)
    assert (landed(crew), len(tried)) == (list(WISHES[:3]), 1)
    assert await asks.open_in(crew.workspace) == []


@pytest.mark.heavy
async def test_tests_that_every_card_named_as_failing_on_the_base_do_not_break_a_batch_up(crew, own_python):
    crew.repository.commit(PROJECT | RED)
    await source_acts.configure_source(crew.owner, crew.source, check=CHECK)
    await approve(crew, await cards_for(crew, WISHES[:2]))
    await until_empty(crew)
    assert (landed(crew), len(moves(crew))) == (["alpha", "beta"], 1)


async def test_a_batch_that_fails_by_chance_blames_nobody_and_costs_one_card(crew, monkeypatch):
    screen, chances = blame.screen, [checks.Result("`check`", "By chance.")]

    async def flaky(*arguments):
        return chances.pop() if chances else await screen(*arguments)

    monkeypatch.setattr(blame, "screen", flaky)
    await approve(crew, await cards_for(crew, WISHES[:3]))
    again = await crew.ask("merge", "second try")
    assert landed(crew) == ["alpha", "beta"]
    await crew.answer(again, "merge")
    assert (await crew.issue(3, status="done")).returned_by == []


@pytest.mark.heavy
@pytest.mark.parametrize("event", ["cancel", "take", "follow_up", "commit", "new_check"])
async def test_what_happens_during_the_check_is_heeded(crew, office, monkeypatch, tried, event):
    async def act():
        if event == "cancel":
            await issue_cancel.cancel_as_person(crew.owner, crew.workspace, 1)
        elif event == "take":
            await takeover_acts.hold(crew.owner, crew.workspace, 1)
        elif event == "follow_up":
            await office.command("/comment 1 Wait, name it otherwise.")
        elif event == "commit":
            crew.repository.commit({"later.txt": "x"}, "Later")
        else:
            await source_acts.configure_source(crew.owner, crew.source, check="true")

    during_the_first_check(monkeypatch, act)
    await approve(crew, await cards_for(crew, WISHES[:3]))
    await until_empty(crew)
    is_withdrawn = event in ("cancel", "take", "follow_up")
    assert landed(crew) == (["beta", "gamma"] if is_withdrawn else list(WISHES[:3]))
    assert (crew.repository.path / "alpha.txt").exists() != is_withdrawn
    assert len(tried) == 2 and [(commit, True) for commit in moves(crew)] == tried[1:]


async def test_a_file_in_the_way_of_one_holds_that_one_and_it_is_not_tried_until_the_file_goes(
    crew, monkeypatch, tried
):
    monkeypatch.setattr(merge_queue, "LOOK_SECONDS", 0.02)
    monkeypatch.setattr(merge_waits, "LONGEST_SECONDS", 10**6)
    cards = await cards_for(crew, WISHES[:3])
    crew.repository.write({"beta.txt": "mine"})
    await approve(crew, cards)
    await crew.issue(3, status="done")
    assert (landed(crew), len(tried), crew.repository.read("beta.txt")) == (["alpha", "gamma"], 1, "mine")
    looks, due = [], merge_waits.Waits.due
    monkeypatch.setattr(merge_waits.Waits, "due", lambda *given: looks.append(due(*given)) or looks[-1])
    await eventually(lambda: [] in looks)
    looks.clear()
    await eventually(lambda: len(looks) > 20)
    assert not any(looks)
    (crew.repository.path / "beta.txt").unlink()
    await crew.issue(2, status="done")


async def test_a_lock_of_the_users_git_holds_a_batch_whole_and_costs_no_second_check(crew, tried):
    cards = await cards_for(crew, WISHES[:2])
    crew.repository.commit({"theirs.txt": "x"})
    (lock := crew.repository.path / ".git/index.lock").touch()
    await approve(crew, cards, {})
    await crew.heard("#2 waits to merge")
    lock.unlink()
    await until_empty(crew)
    assert (landed(crew), len(tried)) == (["alpha", "beta"], 1)


async def test_an_edit_that_only_git_itself_sees_holds_up_no_other_change(crew):
    builds(crew, alpha="echo alpha > notes.txt")
    cards = await cards_for(crew, WISHES[:2])
    crew.repository.git("update-index", "--assume-unchanged", "notes.txt")
    crew.repository.write({"notes.txt": "mine"})
    await approve(crew, cards)
    await crew.issue(2, status="done")
    assert (landed(crew), crew.repository.read("notes.txt")) == (["beta"], "mine")


async def test_changes_that_are_not_squashed_keep_their_own_commits(crew, tried):
    await source_acts.configure_source(crew.owner, crew.source, squash=False)
    twice = "for n in 1 2; do echo $n > {0}$n; git add .; git commit -qm {0}$n; done"
    builds(crew, alpha=twice.format("a"), beta=twice.format("b"))
    await approve(crew, await cards_for(crew, WISHES[:2]))
    await until_empty(crew)
    assert {"a1", "a2", "b1", "b2"} <= set(crew.repository.subjects()) and len(tried) == 1
    first_parents = crew.repository.git("log", "--first-parent", "--format=%s").splitlines()
    assert first_parents == ["Add beta", "Add alpha", "The user's own", "First"]


async def test_a_batch_is_pushed_once_without_what_was_only_to_be_merged_even_across_a_stop(crew, github, monkeypatch):
    push, pushed = pushes.push, []

    async def pushes_and_hangs(*arguments):
        await push(*arguments)
        pushed.append(arguments)
        await asyncio.Future()

    monkeypatch.setattr(pushes, "push", pushes_and_hangs)
    *cards, last = await cards_for(crew, WISHES[:3])
    github.teammate_pushes({"theirs.txt": "x"})
    await pause_acts.pause(crew.owner, crew.workspace)
    for card in cards:
        await crew.answer(card, "Merge and push")
    await crew.answer(last, "Merge")
    await pause_acts.resume(crew.owner, crew.workspace)
    await eventually(lambda: pushed)
    await crew.restart()
    await until_empty(crew)
    assert landed(crew) == list(WISHES[:3])
    assert github.git("rev-parse", "main") == crew.repository.git("rev-parse", "main^")


@pytest.mark.heavy
async def test_a_stop_at_each_boundary_lands_each_once_and_never_an_unchecked_commit(crew, monkeypatch, tried):
    """One batch meets them all, one after another."""
    has_hung = asyncio.Event()

    def hang_once(module, name, *, after):
        real = getattr(module, name)

        async def hangs(*arguments, **named):
            monkeypatch.setattr(module, name, real)
            if after:
                await real(*arguments, **named)
            has_hung.set()
            await asyncio.Future()

        monkeypatch.setattr(module, name, hangs)

    cards = await cards_for(crew, WISHES[:3])
    hang_once(blame, "screen", after=True)
    await approve(crew, cards)
    later = [(target_branch, "land", False), (target_branch, "land", True), (merge_finish, "finish", True)]
    for module, name, after in [*later, (merge_queue, "_act_on", True), (None, "", False)]:
        await eventually(has_hung.is_set)
        await crew.stop()
        has_hung.clear()
        if module:
            hang_once(module, name, after=after)
        await crew.start()
    await until_empty(crew)
    issues = [await crew.issue(number, status="done") for number in (1, 2, 3)]
    assert [issue.landed for issue in issues] == crew.repository.git("rev-list", "--reverse", "-3", "main").split()
    assert landed(crew) == list(WISHES[:3]) and [(commit, True) for commit in moves(crew)] == tried[-1:]


async def test_a_path_that_is_protected_after_a_change_was_queued_unasked_gets_it_a_card(crew):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("auto"))
    crew.repository.write({"alpha.txt": "mine"})
    await crew.start()
    await crew.say("please add alpha")
    await crew.heard("in the way")
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(protected="alpha.txt"))
    await crew.ask("merge", "protected path")
