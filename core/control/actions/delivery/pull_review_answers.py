"""The two cards of a review of somebody's pull request: whether to post it, and whether a stranger's code may run."""

from core.base.system.refusal import Refusal
from core.base.system.text_length import one_line
from core.team.messages import asks
from core.team.messages.asks import Ask
from core.team.messages.cards import Card, Option
from core.team.workspace.people import Person
from core.team.workspace.sources import Source
from core.work.delivery import pull_reviews, review_text
from core.work.delivery.pull_reviews import PullReview
from core.work.issues.issues import Issue

POST = (Option("post", "Post it", "Posting allowed"), Option("keep", "Keep it here", "Kept here"))
RUN = (Option("run", "Run them", "Allowed"), Option("skip", "Do not run", "Not run"))


async def ask_to_post(review: PullReview, issue: Issue, login: str) -> None:
    later = (
        "After a new push you are asked again." if review.is_strangers else "A new push is reviewed, and updates it."
    )
    text = (
        f"It goes to {issue.link} as {login}, with comments on the lines, and approves nothing. {later}\n\n"
        f"{review.proof or review_text.NOT_RUN}\n\nScout: {review.report}"
    )
    card = Card(f"Post {issue.label}?", POST, text)
    await asks.raise_ask(issue.workspace, issue.thread, "review", card, subject=review.subject)


async def ask_to_run(review: PullReview, issue: Issue, source: Source) -> None:
    text = (
        f"{issue.link} is by {one_line(review.author, 60) or 'somebody'}, from outside the repository. Its checks run "
        f"that code, at commit {review.head[:7]}, in the sandbox, with none of {source.name}'s copied files, variables "
        "or ports. The review goes on without them too."
    )
    card = Card(f"Run a stranger's code for {issue.label}?", RUN, text)
    await asks.raise_ask(issue.workspace, issue.thread, "stranger", card, subject=review.subject)


async def post_decided(ask: Ask, person: Person) -> None:
    review = await _review_of(ask)
    if ask.is_yes:
        await review.change(may_post=True, allowed_by=person.id)
        await pull_reviews.look_again(review)
    else:
        await pull_reviews.end(review, "the review is not posted.")


async def run_decided(ask: Ask, person: Person) -> None:
    review = await _review_of(ask)
    await review.change(may_run=ask.is_yes, proof="" if ask.is_yes else review_text.NOT_RUN)
    await pull_reviews.look_again(review)


async def _review_of(ask: Ask) -> PullReview:
    review = await PullReview.get(int(ask.subject.split()[0]))
    if review.is_over or review.subject != ask.subject:
        raise Refusal("That review is out of date, so nothing was done.")
    return review
