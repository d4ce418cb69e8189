"""One tap approves the proven changes that its card names, and no other."""

import pytest

from core.base.store.database import fetch
from core.base.system.refusal import Refusal
from core.control.actions import ask_effects
from core.control.actions.admin import source_acts
from core.control.actions.agents import pause_acts
from core.control.actions.delivery import merge_all
from core.control.steps import merge_card
from core.team.messages import asks
from core.team.workspace.people import Membership, Person
from core.team.workspace.workspaces import changing
from core.work.delivery import merges
from core.work.delivery.changes import FileChange
from core.work.issues import issue_moves, issues
from core.work.proof.proofs import Proof, WithoutTheChange
from tests.bot.chat.conversation_waits import button, seen
from tests.crew import ANN
from tests.fakes import scripts
from tests.proofs import CHECK, PROJECT

PROVEN = WithoutTheChange("fails", ("test_it",), "test_it", 1)


async def card_for(crew, title, *, path="shop.py", reservation="", without=PROVEN, **found):
    """As the step "approval" raises it, with no change behind it."""
    async with changing(crew.workspace):
        issue = await issues.add(await crew.agent("ceo"), crew.home.id, title, "", crew.source)
        commit = f"{issue.number:07}".ljust(40, "a")
        proof = Proof(commit, check="pytest", passed=3, without=without, **found)
        await fetch("UPDATE issue SET step = 'reviewing' WHERE id = $1", issue.id)
        await issue_moves.move(issue, "approval", commit=commit, proof=proof.dump(), reservation=reservation)
        card = await merge_card.merge_card(issue, crew.source, [FileChange(path, 1, 1)])
        return await asks.raise_ask(crew.workspace, crew.home.id, "merge", card, subject=commit, issue=issue.id)


async def queued(crew):
    return [int(merge.commit[:7]) for merge in await merges.queue_of(crew.source.id)]


async def test_it_names_the_proven_and_leaves_out_whatever_wants_a_look_or_came_later(crew):
    first = await card_for(crew, "Add alpha")
    apart = [
        await card_for(crew, "Unproven", without=WithoutTheChange("no_test")),
        await card_for(crew, "Doubted", reservation="Slow."),
        await card_for(crew, "Red", old_failures=("test_old",)),
        await card_for(crew, "Flaky", warnings=("⚠️ The checks passed only on the second try.",)),
        await card_for(crew, "Workflow", path=".github/ci.yml"),
    ]
    last, later = await card_for(crew, "Add beta"), await card_for(crew, "Add gamma")
    assert not any(merge_all.ALL in ask.card.options for ask in (first, *apart))
    assert last.card.text.endswith("if their cards still wait:\n• #1 Add alpha (shop, 0000001)")
    await pause_acts.pause(crew.owner, crew.workspace)
    decided = await crew.answer(last, "Merge all proven")
    assert decided.outcome == f"Approved by {crew.owner.name}, together with #1"
    assert await queued(crew) == [1, 7]
    assert await asks.open_in(crew.workspace) == [*apart, later]
    await crew.heard("#1, #7 land when you resume")


async def test_what_was_left_out_of_many_is_still_on_the_card_after_the_merge(crew):
    held, *_, last = [await card_for(crew, f"Add {number}") for number in range(24)]
    async with changing(crew.workspace):
        await asks.withdraw([held], "there is new work.")
    decided = await crew.answer(last, "all")
    async with changing(crew.workspace):
        await asks.add_outcome(decided, "Merged.")
    assert decided.outcome.endswith("Left out, as changed since: #1\nMerged.")


async def test_a_change_that_has_moved_on_is_left_out_even_with_a_new_card(crew):
    renewed, held, merged, _, last = [await card_for(crew, f"Add {letter}") for letter in "abcde"]
    await crew.answer(merged, "merge")
    async with changing(crew.workspace):
        await asks.withdraw([renewed], "there is new work.")
        await asks.raise_ask(crew.workspace, crew.home.id, "merge", renewed.card, subject="b" * 40, issue=renewed.issue)
        await (await issues.Issue.get(held.issue)).change(follow_up="wish")
    decided = await crew.answer(last, "all")
    assert decided.outcome.endswith("together with #4. Left out, as changed since: #1, #2")
    assert await queued(crew) == [3, 4, 5]
    with pytest.raises(Refusal, match="already settled"):
        await crew.answer(last, "all")


async def test_a_member_approves_none_and_a_plain_merge_only_its_own(crew):
    _, last = await card_for(crew, "Add alpha"), await card_for(crew, "Add beta")
    member = await Person.add(name="Bob")
    await Membership.add(person=member.id, workspace=crew.workspace, role="member")
    with pytest.raises(Refusal, match="approver"):
        await ask_effects.decide(member, last, merge_all.ALL)
    assert await queued(crew) == []
    await crew.answer(last, "merge")
    assert await queued(crew) == [2]


async def test_twenty_are_approved_in_chat_from_the_card_that_attention_brings(crew, either, unpaced):
    await pause_acts.pause(crew.owner, crew.workspace)
    for number in range(1, 21):
        await card_for(crew, f"Add feature {number}, which has a title as long as those of real issues often are")
    await crew.start()
    either.say(ANN, "/attention")
    await seen(either, ANN, "After them comes one that can merge 20 proven")
    card = await seen(either, ANN, lambda message: button(merge_all.ALL.label)(message) and "• #19 " in message.text)
    either.press(ANN, card, merge_all.ALL.label)
    await seen(either, ANN, "together with #1, #2, #3")
    assert await queued(crew) == list(range(1, 21))


@pytest.mark.heavy
async def test_really_proven_changes_land_after_one_tap(crew, own_python):
    def builder(request):
        wish = scripts.wish_of(request)
        test = f"import pathlib\n\n\ndef test_it():\n    assert pathlib.Path('{wish}.txt').exists()\n"
        files = {f"{wish}.txt": wish, f"test_{wish}.py": test}
        calls = [*(scripts.write(request, *each) for each in files.items()), scripts.submit()]
        return "Done." if request.texts("result") else calls

    crew.repository.commit(PROJECT)
    await source_acts.configure_source(crew.owner, crew.source, check=CHECK)
    crew.cast.builder = builder
    await crew.start()
    await crew.say("please add alpha, please add beta")
    await crew.answer(await crew.ask("merge", merge_all.ALL.label), "all")
    for number in (1, 2):
        await crew.issue(number, status="done")
