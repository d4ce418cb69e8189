"""What reaches a builder after it has submitted holds its work back, until it has changed that or left it alone."""

import asyncio

import pytest

from core.base.system.refusal import Refusal
from core.control.actions.agents import pause_acts
from core.control.actions.delivery import merge_policy
from core.control.actions.delivery.merge_policy import Delivery
from core.control.actions.issues import issue_edit, line_comments
from core.control.actions.issues.issue_edit import Edit
from core.control.actions.issues.issue_progress import progress
from core.control.actions.issues.line_comments import Spot
from core.control.actions.messages import person_messages
from core.team.messages import asks, mail
from core.work.delivery import target_branch
from core.work.delivery.merges import Merge
from tests.bot.chat.conversation_waits import bound, button, seen, settled
from tests.crew import ANN
from tests.fakes import scripts
from tests.fakes.model import Call
from tests.fakes.scripts import in_order, run, submit, write
from tests.waiting import eventually

pytestmark = pytest.mark.usefixtures("unpaced")

WORDS = "That is wrong."


def mend(request):
    return write(request, "alpha.txt", "mended\n")


def after(hold, reply):
    return lambda request: hold.wait() and (reply(request) if callable(reply) else reply)


async def tell_builder(crew, name="builder-1", **options):
    await person_messages.say(crew.owner, crew.home, WORDS, to=name, **options)


async def comment_on_a_line(crew):
    commit = (await crew.issue()).commit
    await line_comments.on_line(crew.owner, crew.workspace, 1, commit, Spot("alpha.txt", 1, False), "alpha", WORDS)


async def tell_the_ceo(crew):
    crew.cast.ceo = in_order(Call("send_mail", {"to": "builder-1", "body": WORDS}))
    await crew.say("pass it on")


async def edit_the_issue(crew):
    await issue_edit.edit(crew.owner, crew.workspace, 1, Edit(description=WORDS))


async def has_read_it(crew):
    await eventually(lambda: WORDS in "".join(crew.requests("builder")[-1].texts("user")), "the builder to read it")


async def with_card(crew):
    await crew.start()
    card = await crew.to_card("alpha")
    await crew.idle()
    return card


async def open_cards(crew):
    return [ask.kind for ask in await asks.open_in(crew.workspace)]


@pytest.mark.parametrize("follow_up", [tell_builder, comment_on_a_line, tell_the_ceo, edit_the_issue])
async def test_a_tap_during_a_follow_up_merges_nothing_and_the_rework_gets_its_card(crew, hold, follow_up):
    old = await with_card(crew)
    crew.cast.builder = in_order(after(hold, mend), submit())
    await follow_up(crew)
    await has_read_it(crew)
    with pytest.raises(Refusal, match="builder-1 is working on a follow-up"):
        await crew.answer(old, "Merge")
    assert await progress(await crew.issue()) == "its builder is on a follow-up"
    hold.set()
    await crew.answer(await crew.ask("merge"), "Merge")
    await crew.issue(status="done")
    assert (crew.repository.path / "alpha.txt").read_text() == "mended\n"


async def test_the_answer_to_an_old_question_is_a_follow_up(crew, hold):
    question = Call("ask_human", {"question": "Upper case?"})
    crew.cast.builder = in_order(question, lambda request: write(request, "alpha.txt", "a"), submit())
    await with_card(crew)
    crew.cast.builder = in_order(after(hold, "It is so already."))
    await crew.answer(await crew.ask("question"), "reply", WORDS)
    assert await open_cards(crew) == []
    hold.set()
    await crew.ask("merge")


async def test_every_copy_loses_merge_and_a_new_card_comes(crew, either, hold):
    group = await bound(crew, either)
    either.say(ANN, "please add alpha")
    copies = {chat: await seen(either, chat, button("Merge")) for chat in (ANN, group)}
    await crew.idle()
    crew.cast.builder = in_order(after(hold, "It is right, because of the spec."))
    either.say(ANN, f"@builder-1 {WORDS}")
    for chat, copy in copies.items():
        changed = await seen(either, chat, "builder-1 is working on a follow-up")
        assert (changed.id, list(changed.buttons)) == (copy.id, [])
    hold.set()
    await seen(either, ANN, "because of the spec")
    for chat in copies:
        assert "A follow-up has changed nothing" in (await seen(either, chat, button("Merge"))).text
    await settled()
    assert [bool(each.buttons) for each in either.messages(ANN) if "because of the spec" in each.text] == [False, True]


@pytest.mark.parametrize("submits", [False, True])
async def test_with_nothing_changed_the_card_comes_back_with_no_checks_or_review(crew, submits):
    old, reviews = await with_card(crew), len(crew.requests("reviewer"))
    scratch = [lambda request: run(request, "touch scratch"), lambda request: run(request, "rm scratch")]
    crew.cast.builder = in_order(*scratch, *[submit()] * submits, "It is right.")
    await comment_on_a_line(crew)
    new = await crew.ask("merge")
    await crew.heard("builder-1 changed nothing in #1: It is right.")
    assert new.id != old.id and new.subject == old.subject and "Checks passed" in new.card.text
    assert len(crew.requests("reviewer")) == reviews
    await crew.answer(new, "Merge")
    await crew.issue(status="done")


async def test_changes_that_are_not_submitted_are_asked_for_once_and_then_go_to_a_person(crew):
    old = await with_card(crew)
    crew.cast.builder = in_order(mend, "Done.", "It is all there.")
    await tell_builder(crew)
    stuck = await crew.ask("stuck", "stopped without submitting")
    assert stuck.card.code == "It is all there." and await open_cards(crew) == ["stuck"]
    assert "changes that you have not submitted" in crew.requests("builder")[-1].texts("user")[-1]
    crew.cast.builder = in_order(lambda request: write(request, "alpha.txt", "alpha\n"))
    await crew.answer(stuck, "reply", "Undo that.")
    assert (await crew.ask("merge")).subject == old.subject


@pytest.mark.parametrize("has_changed", [False, True])
async def test_a_stop_brings_the_card_back_or_says_what_is_left(crew, hold, has_changed):
    await with_card(crew)
    crew.cast.builder = in_order(mend if has_changed else Call("git_status", {}), after(hold, "Done."))
    asked = len(crew.requests("builder"))
    await tell_builder(crew)
    await eventually(lambda: len(crew.requests("builder")) == asked + 2)
    await pause_acts.stop(crew.owner, crew.workspace, "builder-1")
    card = await crew.ask("stuck" if has_changed else "merge")
    assert len(crew.requests("builder")) == asked + 2
    if has_changed:
        crew.cast.builder = in_order(submit())
        await crew.answer(card, "Try again")
        await crew.ask("merge")


async def test_a_kill_keeps_the_card_away_until_the_follow_up_is_through(crew, hold):
    await with_card(crew)
    crew.cast.builder = in_order(Call("git_status", {}), after(hold, "Done."), after(hold, "Done."))
    asked = len(crew.requests("builder"))
    await tell_builder(crew)
    await eventually(lambda: len(crew.requests("builder")) == asked + 2)
    await crew.restart()
    await eventually(lambda: len(crew.requests("builder")) == asked + 3)
    assert await open_cards(crew) == []
    hold.set()
    await crew.ask("merge")


async def test_a_restart_in_the_turn_that_submitted_takes_no_card_away(crew, hold):
    crew.cast.builder = in_order(mend, submit(), after(hold, "Done."))
    await crew.start()
    card = await crew.to_card("alpha")
    await crew.restart()
    await crew.idle()
    assert [ask.id for ask in await asks.open_in(crew.workspace)] == [card.id]


@pytest.mark.parametrize("policy", ["ask", "auto"])
@pytest.mark.parametrize("changes", [False, True])
async def test_a_follow_up_during_the_review_holds_the_card_and_auto(crew, hold, policy, changes):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery(policy))
    has_follow_up = type(hold)()
    crew.cast.reviewer = after(has_follow_up, scripts.reviewer)
    await crew.start()
    await crew.say("please add alpha")
    await crew.issue(step="reviewing")
    await eventually(lambda: is_dormant(crew))
    crew.cast.builder = in_order(after(hold, mend), submit()) if changes else in_order(after(hold, "It is right."))
    await tell_builder(crew)
    has_follow_up.set()
    await crew.issue(step="approval")
    await has_read_it(crew)
    assert await open_cards(crew) == [] and await Merge.objects() == []
    hold.set()
    if policy == "ask" or not changes:
        await crew.answer(await crew.ask("merge"), "Merge")
    await crew.issue(status="done")
    assert (crew.repository.path / "alpha.txt").read_text() == ("mended\n" if changes else "alpha\n")


async def is_dormant(crew, name="builder-1"):
    return not await mail.is_anything_left((await crew.agent(name)).id)


async def test_mail_that_the_builder_has_not_read_when_it_submits_is_a_follow_up(crew, hold):
    was_sent = type(hold)()
    crew.cast.builder = in_order(mend, after(was_sent, submit()), after(hold, "It is right."))
    await crew.start()
    await crew.say("please add alpha")
    await eventually(lambda: len(crew.requests("builder")) == 2)
    await tell_builder(crew)
    was_sent.set()
    await crew.issue(step="approval", follow_up="wish")
    assert await open_cards(crew) == []
    hold.set()
    await crew.ask("merge")


@pytest.mark.parametrize("kind", ["message", "question"])
async def test_in_the_queue_a_wish_takes_the_yes_back_and_a_question_only_holds_it(crew, hold, monkeypatch, kind):
    card, may_land = await with_card(crew), asyncio.Event()
    obstacle, is_trying = target_branch.obstacle, asyncio.Event()

    async def waits(*arguments):
        is_trying.set()
        await may_land.wait()
        return await obstacle(*arguments)

    monkeypatch.setattr(target_branch, "obstacle", waits)
    await crew.answer(card, "Merge")
    await eventually(is_trying.is_set)
    crew.cast.builder = in_order(after(hold, "It is right."))
    await tell_builder(crew, kind=kind)
    may_land.set()
    await has_read_it(crew)
    await eventually(lambda: Merge.exists().where(Merge.candidate != ""))
    assert crew.repository.subjects() == ["First"]
    hold.set()
    if kind == "message":
        await crew.heard("#1 is not merged yet")
        await crew.answer(await crew.ask("merge"), "Merge")
    await crew.issue(status="done")


async def test_a_follow_up_that_comes_as_the_branch_moves_is_said_to_be_too_late(crew, hold, monkeypatch):
    card, land = await with_card(crew), target_branch.land

    async def overtaken(*arguments):
        await tell_builder(crew)
        return await land(*arguments)

    monkeypatch.setattr(target_branch, "land", overtaken)
    crew.cast.builder = in_order(after(hold, "Done."))
    await crew.answer(card, "Merge")
    await crew.heard("so the merge lacks that")
    await eventually(lambda: f"may lack it:\n\n{WORDS}" in "".join(crew.requests("ceo")[-1].texts("user")))


async def test_a_hired_builders_other_work_does_not_hold_the_card(crew, office, hold):
    await office.hire("Backend")
    await crew.start()
    await office.command("/new Add alpha\nplease add alpha")
    await office.command("/assign 1 backend")
    await crew.ask("merge")
    await crew.idle()
    await office.command("/new Add beta\nplease add beta")
    await pause_acts.pause(crew.owner, crew.workspace)
    await office.command(f"/comment 1 {WORDS}")
    await office.command("/assign 2 backend")
    crew.cast.builder = in_order("It is right.", after(hold, "Done."))
    await pause_acts.resume(crew.owner, crew.workspace)
    await crew.ask("merge", "Add alpha")
    await crew.issue(2, step="building")


async def test_the_cards_of_a_pull_request_are_held_too(crew, github, hold):
    await merge_policy.set_delivery(crew.owner, crew.settings, crew.source, Delivery("pull_request"))
    await with_card(crew)
    for title, label in (("Open a pull request", "Open pull request"), ("requirements", "Merge")):
        old = await crew.ask("merge", title)
        await crew.idle()
        hold.clear()
        crew.cast.builder = in_order(after(hold, submit()), "It is right.")
        await tell_builder(crew)
        with pytest.raises(Refusal, match="working on a follow-up"):
            await crew.answer(old, label)
        hold.set()
        new = await crew.ask("merge", title)
        assert "submitted already" in crew.results("builder")[-1]
        await crew.answer(new, label)
    await crew.issue(status="done")
    assert len([each for each in crew.requests("reviewer") if not each.texts("result")]) == 1
