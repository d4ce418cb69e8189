"""Follows a pull request that a scout reviews: proves its head, posts the review, and has a new push reviewed."""

import hashlib
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from datetime import timedelta

from core.base.code_hosts.protocol import CodeHost, PullRequest
from core.base.code_hosts.rest_client import Away, Rejected
from core.base.sandbox.machine import Machine
from core.base.store.rows import now
from core.base.system.refusal import Refusal
from core.base.system.settings import Settings
from core.control.actions.delivery import pull_review_answers
from core.control.actions.issues import issue_from_host
from core.control.steps import code_host_outages
from core.control.steps.stale_guard import MovedOn
from core.team.permissions import rights
from core.team.workspace import events
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.team.workspace.threads import Thread
from core.team.workspace.workspaces import Workspace, changing
from core.work.delivery import public_text, pull_reviews, pulls, review_proofs, review_text
from core.work.delivery.pull_reviews import PullReview
from core.work.issues.issues import Issue
from core.work.proof import keys_in_words
from core.work.repositories import mirrors

MOST_ROUNDS = 10
"""Each calls a model, and anybody can push to a request of their own."""
MAY_BE_REOPENED = timedelta(days=7)
SELDOM = 8
"""How many times as long it waits while the request is closed, or something that a person must mend is in the way."""


async def follow_review(machine: Machine, review_id: int) -> float | None:
    """Returns when to look again."""
    settings, review = machine.settings, await PullReview.get(review_id)
    if review.is_over:
        return None
    issue, source = await Issue.get(review.issue), await Source.get(review.source)
    waiter = f"the review of {issue.link}"
    with suppress(MovedOn):
        try:
            if source.removed or issue.status == "cancelled":
                await _end(review, issue, "its issue was cancelled.")
            elif not (await Workspace.get(source.workspace)).paused:
                async with await pulls.host_of(settings, source) as host:
                    await _look(machine, host, review, issue, source)
            code_host_outages.end(issue.workspace, waiter)
            if review.trouble:
                await review.change(trouble="")
        except Away as away:
            await code_host_outages.note(issue.workspace, waiter, away, away.seconds)
            return away.seconds
        except Refusal as refusal:
            await _hold(review, issue, refusal)
    return settings.github_seconds * (SELDOM if review.closed or review.trouble else 1)


async def _hold(review: PullReview, issue: Issue, refusal: Refusal) -> None:
    """A token or an address can be mended, so only a request that is gone ends it."""
    if isinstance(refusal, Rejected) and refusal.status in (404, 410):
        await _end(review, issue, str(refusal), tell=True)
        return
    async with changing(issue.workspace):
        if not (review.trouble or await pull_reviews.is_known(review, str(refusal))):
            news = f"The review of {issue.link} has to wait, and goes on once this is mended. {refusal}"
            await events.emit(issue.thread, "notice", news)
        await review.change(trouble=str(refusal))


async def _look(machine: Machine, host: CodeHost, review: PullReview, issue: Issue, source: Source) -> None:
    pull = await host.pull(review.number)
    if (pull.state == "closed") != bool(review.closed):
        async with _unless_moved(review, issue):
            await review.change(closed=now() if pull.state == "closed" else None)
    if review.closed and now() - review.closed < MAY_BE_REOPENED:
        async with changing(issue.workspace):
            await pull_reviews.withdraw_cards(review, "the pull request has been closed.")
    elif pull.state != "open":
        await _end(review, issue, f"the pull request has been {pull.state}.")
    elif pull.head != review.head:
        await _review_again(machine.settings, host, review, issue, source)
    elif not review.proof and await _may_run(machine, review, issue, source):
        await _prove(machine, review, issue, pull)
    elif review.report and (review.may_post or source.reviews_by):
        await _post(machine.settings, host, review, issue, source, pull)
    elif review.report:
        login = await host.login()
        async with _unless_moved(review, issue):
            await pull_review_answers.ask_to_post(review, issue, login)


async def _may_run(machine: Machine, review: PullReview, issue: Issue, source: Source) -> bool:
    if not review.is_strangers:
        return await rights.for_source_commands(machine, source, issue.thread)
    if not (machine.runner.sandboxed and source.commands):
        return False
    if not review.may_run:
        async with _unless_moved(review, issue):
            await pull_review_answers.ask_to_run(review, issue, source)
    return review.may_run


async def _prove(machine: Machine, review: PullReview, issue: Issue, pull: PullRequest) -> None:
    trouble = ""
    try:
        proof = await review_proofs.prove(machine, review, pull)
    except review_proofs.HasMoved:
        return
    except Refusal as refusal:
        proof, trouble = review_text.NOT_RUN, f"The checks of {issue.link} could not be run. {refusal}"
    async with changing(issue.workspace):
        if (await PullReview.get(review.id)).subject == review.subject:
            await review.change(proof=proof)
            await pull_reviews.withdraw_cards(review, "its checks have been run since.")
            await pull_reviews.look_again(review)
            if trouble:
                await events.emit(issue.thread, "notice", trouble)


async def _post(
    settings: Settings, host: CodeHost, review: PullReview, issue: Issue, source: Source, pull: PullRequest
) -> None:
    """It looks at what is there first, so that a kill doubles nothing."""
    digest = hashlib.sha256(ascii((review.subject, review.report, review.proof)).encode()).hexdigest()
    if digest == review.posted:
        return
    report, proof = [await public_text.for_a_host(issue, text) for text in (review.report, review.proof)]
    summary = review_text.summary(report, proof, review.head)
    await mirrors.last_seen(settings.home, source)
    if kinds := await keys_in_words.find(mirrors.mirror_of(settings.home, source), summary):
        await _end(review, issue, f"It holds what looks like a key ({kinds[0]}).", tell=True)
        return
    login = await host.login()
    said = {(each.path, each.text.strip()) for each in await host.remarks_on(pull.number) if each.author == login}
    with suppress(Rejected):  # the summary has it all
        placed = review_text.line_comments(report, await host.diff_of(pull))
        if fresh := [each for each in placed if (each.path, each.text) not in said]:
            await host.comment_on_lines(pull, review_text.HEADING, fresh)
    own = [each for each in await host.comments_on(pull.number, is_pull=True) if each.author == login]
    earlier = next((each for each in own if each.text.startswith(review_text.SUMMARY)), None)
    await host.comment(pull.number, summary, earlier)
    async with changing(issue.workspace):
        await review.change(posted=digest)
        if not review.may_post:
            await pull_reviews.withdraw_cards(review, "an owner has reviews posted unasked.", "review")
        news = f"The review on {issue.link} is {'updated' if earlier else 'posted'}."
        await events.emit(issue.thread, "progress", news, issue=issue.id)


async def _review_again(settings: Settings, host: CodeHost, review: PullReview, issue: Issue, source: Source) -> None:
    """Once the scout has ended, so that several pushes get one round."""
    by_hand = f"`/takeon {issue.link}` reviews it again."
    if not (person := source.reviews_by or review.allowed_by):
        await _end(review, issue, f"the pull request has new commits. {by_hand}")
    elif review.rounds >= MOST_ROUNDS:
        await _end(
            review, issue, f"It has new commits, and has been reviewed {MOST_ROUNDS} times. {by_hand}", tell=True
        )
    elif issue.is_closed:
        found = await issue_from_host.read(host, source, await host.item(review.number, is_pull=True), "review")
        thread = await Thread.get(issue.thread)
        await issue_from_host.file(await Person.get(person), thread, settings, replace(found, is_for_a_push=True))


async def _end(review: PullReview, issue: Issue, why: str, *, tell: bool = False) -> None:
    async with _unless_moved(review, issue):
        await pull_reviews.end(review, why)
        if tell:
            await events.emit(issue.thread, "notice", f"Nothing more is posted on {issue.link}. {why}")


@asynccontextmanager
async def _unless_moved(seen: PullReview, issue: Issue) -> AsyncIterator[None]:
    """Whatever has changed it has also asked for another look."""
    async with changing(issue.workspace):
        if (await PullReview.get(seen.id)).to_dict() != seen.to_dict():
            raise MovedOn
        yield
