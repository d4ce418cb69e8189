"""A scout's review of somebody's pull request, from its filing for as long as the request is followed."""

from piccolo.columns import Boolean, Integer, Text, Timestamptz

from core.base.code_hosts.protocol import PullRequest
from core.base.jobs.queue import enqueue
from core.base.store.rows import Row, link, optional
from core.team.messages import asks
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.issues.issues import Issue

REVIEW_JOB = "pull_review"
LONGEST_REPORT = 6000
"""All that is posted has to fit on a card."""


class PullReview(Row):
    source = link(Source)
    number = Integer()
    issue = link(Issue)
    """That of the latest round. Each push gets one."""
    head = Text()
    author = Text()
    is_strangers = Boolean()
    """Whether it comes from a fork, or from somebody who may not push."""
    rounds = Integer()
    report = Text()
    may_run = Boolean()
    """Whether an approver has let a stranger's code run, at this head."""
    proof = Text()
    """What is said of its checks; empty while that is open."""
    allowed_by = link(Person, null=True)
    """Who has last had it posted. Later rounds are filed in their name."""
    may_post = Boolean()
    posted = Text()
    """A digest of the summary as it stands there."""
    is_over = Boolean()
    closed = optional(Timestamptz)
    """Since when the request is closed. It may yet be reopened."""
    trouble = Text()
    """Why it cannot go on for now."""

    rules = ("CREATE UNIQUE INDEX pull_review_once ON pull_review (source, number)",)

    @property
    def subject(self) -> str:
        """Of its cards, which are not the issue's, since that is closed by the report."""
        return f"{self.id} {self.issue} {self.head}"


async def begin_round(issue: Issue, pull: PullRequest, *, is_strangers: bool, is_for_a_push: bool) -> None:
    """A yes to posting lasts over pushes, except where a stranger's words could steer what is posted."""
    fresh = {"issue": issue.id, "head": pull.head, "author": pull.author, "is_strangers": is_strangers}
    sql = "SELECT * FROM pull_review WHERE source = $1 AND number = $2"
    if review := await PullReview.first(sql, issue.source, pull.number):
        await withdraw_cards(review, "it is being reviewed again.")
        may_post = review.may_post and is_for_a_push and not is_strangers
        rounds = 1 if review.is_over else review.rounds + 1
        await review.change(
            **fresh, rounds=rounds, report="", may_run=False, proof="", may_post=may_post, is_over=False
        )
    else:
        review = await PullReview.add(source=issue.source, number=pull.number, rounds=1, **fresh)
    await look_again(review)


async def look_again(review: PullReview) -> None:
    await enqueue(REVIEW_JOB, review.id)


async def note_report(issue: Issue, text: str) -> None:
    for review in await PullReview.query("SELECT * FROM pull_review WHERE issue = $1", issue.id):
        is_cut = len(text) > LONGEST_REPORT
        await review.change(report=f"{text[:LONGEST_REPORT]}\n\n(The rest is left out.)" if is_cut else text)
        await look_again(review)


async def end(review: PullReview, why: str) -> None:
    await withdraw_cards(review, why)
    await review.change(is_over=True)


async def withdraw_cards(review: PullReview, why: str, only: str = "") -> None:
    waiting = await asks.open_in((await Source.get(review.source)).workspace)
    kinds = (only,) if only else ("review", "stranger")
    await asks.withdraw([each for each in waiting if each.kind in kinds and each.subject == review.subject], why)


async def is_known(review: PullReview, trouble: str) -> bool:
    """Whether it holds up a review of that source already."""
    sql = "SELECT * FROM pull_review WHERE source = $1 AND trouble = $2 AND NOT is_over"
    return await PullReview.first(sql, review.source, trouble) is not None


async def followed() -> list[PullReview]:
    return await PullReview.query("SELECT * FROM pull_review WHERE NOT is_over")
