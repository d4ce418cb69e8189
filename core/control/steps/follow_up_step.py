"""Waits while a builder has a follow-up. Then the work goes on as it was submitted, unless the clone has changed."""

from core.base.jobs.queue import enqueue
from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.control.actions.lifecycle import rework, stuck_issues
from core.control.steps.stale_guard import unless_moved
from core.team.agents.agents import Agent
from core.team.automation import watchdogs
from core.team.messages import asks, follow_ups, mail
from core.team.turns import leases
from core.team.turns.leases import Turn
from core.team.workspace import events
from core.work.checkouts import worker_loans
from core.work.checkouts.clones import Clone
from core.work.delivery import card_history, changes, merges, pulls
from core.work.issues import issue_moves, record
from core.work.issues.issues import Issue

LANDING_SECONDS = 1
LONGEST_ANSWER = 700
UNCHANGED = "⚠️ A follow-up has changed nothing in it."
NOT_SUBMITTED = (
    "Your clone has changes that you have not submitted, so nothing can be merged. Call submit_work, or undo them "
    "and end your turn."
)


async def follow(clone: Clone) -> float | None:
    """Returns when to look again. The end of the builder's turn nudges this too."""
    async with unless_moved(clone.issue) as issue:
        if (merge := await merges.pending_for(issue)) and merge.state == "landing":
            await enqueue(merges.MERGE_JOB, issue.source)
            return LANDING_SECONDS
        await _take_back_approval(issue)
    if issue.step != clone.issue.step or await _is_in_hand(issue):
        return None
    async with worker_loans.up_to_date(clone):  # a turn that starts now waits for this before it touches the clone
        turn = await leases.latest(issue.builder)
        if await _is_in_hand(issue):
            return None
        has_changed = await _has_changed(clone)
    async with unless_moved(issue) as issue:
        latest = await leases.latest(issue.builder)
        if await _is_in_hand(issue) or not issue.follow_up:
            return None
        if latest and turn and latest.id != turn.id and latest.issue == issue.id:
            return 0
        last_words = _last_words(issue, latest)
        if has_changed:
            await _have_it_submitted(issue, last_words)
        else:
            await _go_on(issue, latest, last_words)
    return None


async def _take_back_approval(issue: Issue) -> None:
    """Whoever approved had not heard the wish, and it may be to wait."""
    builder, pull = await Agent.get(issue.builder), await pulls.of(issue)
    if issue.follow_up != "reply":
        await follow_ups.withdraw_card(builder, issue.id)
    if issue.follow_up != "wish":
        return
    if issue.step == "merging":
        await merges.void(issue)
        await issue_moves.move(issue, "approval")
    elif pull and pull.merge_on:
        await pull.change(merge_on="")
    else:
        return
    news = f"#{issue.number} is not merged yet: {builder.name} is working on a follow-up."
    await record.add(issue, news)
    await events.emit(issue.thread, "notice", news, issue=issue.id)


async def _is_in_hand(issue: Issue) -> bool:
    """Whether its builder has more to read, to do or to wait for there. What it does on other issues does not count."""
    if not issue.has_builder:
        return False
    builder = await Agent.get(issue.builder)
    # Mail first: it is only ever marked as read by a turn that is running.
    if any(each.wakes and each.issue == issue.id for each in await mail.waiting(builder.id)):
        return True
    if (turn := await leases.running(builder.id)) and turn.issue == issue.id:
        return True
    if any((ask.issue or builder.issue) == issue.id for ask in await asks.open_for(builder)):
        return True
    return builder.issue == issue.id and await mail.awaits_an_answer(builder.id)


async def _has_changed(clone: Clone) -> bool:
    if not clone.folder.exists():
        return False
    try:
        return not await changes.is_submitted(clone, await clone.collect())
    except Refusal:  # it holds what cannot be submitted, which the builder is told when it tries
        return True


def _last_words(issue: Issue, turn: Turn | None) -> str:
    return one_line(turn.answer, LONGEST_ANSWER) if turn and turn.issue == issue.id else ""


async def _go_on(issue: Issue, turn: Turn | None, last_words: str) -> None:
    if issue.follow_up == "reply":
        await record.add(issue, f"{card_history.ANSWERED} {issue.commit[:10]}.")
        await _say_that_it_stands(issue, turn)
    else:
        await record.add(issue, f"The follow-up changed nothing, so {issue.commit[:10]} stands.")
    if issue.follow_up == "wish":
        await issue.change(card_lines=list(dict.fromkeys([*issue.card_lines, UNCHANGED])))
        if last_words and turn and not turn.person:  # a person who wrote to it has had its answer
            name = (await Agent.get(issue.builder)).name
            await events.emit(issue.thread, "progress", f"{name} changed nothing in #{issue.number}: {last_words}")
    await issue_moves.resume(issue, follow_up="")


async def _say_that_it_stands(issue: Issue, turn: Turn | None) -> None:
    """To whoever was answered, since a builder may say "Done" and have done nothing."""
    if not (turn and turn.person and turn.issue == issue.id):
        return
    asked_in = [each.thread for each in await mail.handled_in(turn.id) if each.person]
    news = f"No file has changed: #{issue.number} is as its card shows."
    for thread in dict.fromkeys(asked_in):
        await events.emit(thread, "progress", news, issue=issue.id, turn=turn.id)


async def _have_it_submitted(issue: Issue, last_words: str) -> None:
    """Its builder is reminded once, and then a person is asked."""
    await follow_ups.withdraw_card(await Agent.get(issue.builder), issue.id)
    if not issue.has_builder:
        await merges.void(issue)
        await rework.tell_builder(issue, "The last builder left changes in the clone that it had not submitted.")
        return
    builder = await Agent.get(issue.builder)
    if await watchdogs.is_awaited_by(builder.id):
        return
    unread = [each.kind for each in await mail.waiting(builder.id) if each.issue == issue.id]
    was_stopped = unread[-1:] == ["stop"]
    if issue.reminded or was_stopped:
        reason = f"{builder.name} changed files after a follow-up, and stopped without submitting them."
        await stuck_issues.get_stuck(issue, reason, last_words, tell_manager=not was_stopped)
    else:
        await issue.change(reminded=True)
        await mail.send(builder, "note", NOT_SUBMITTED, thread=issue.thread, issue=issue.id)
